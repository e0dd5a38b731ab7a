import {
  Archive,
  ArrowRightLeft,
  Braces,
  Bookmark,
  Columns3,
  Keyboard,
  Plus,
  SignalHigh,
  Settings2,
  SunMoon,
  Undo2,
  UserRound,
} from 'lucide-react';
import type { ReactNode } from 'react';
import { navigate } from 'wouter/use-browser-location';
import type { SeenFragment } from '../api/generated';
import { savedViews } from '../board/savedViews';
import { cardPath } from '../card/CardLink';
import { useCardSearch } from '../card/CardPicker';
import { openNewCard } from '../card/NewCard';
import { pickAssignee, pickMove, pickPriority } from '../card/pickers';
import { archiveCards } from '../card/moves';
import { targetCards } from '../card/targets';
import { undoLast } from '../card/undo';
import { plural } from '../text/format';
import { openDialog } from '../ui/Dialog';
import { Picker, type Choice } from '../ui/Picker';
import { useKeys } from '../ui/useKeys';
import { pages } from './pages';
import { Keys, Shortcuts } from './Shortcuts';
import { setTheme, themes } from './theme';
import { useWorkspace } from './workspace';

interface Command {
  name: string;
  group: string;
  icon: ReactNode;
  keys?: string;
  run: () => void;
}

const cardCommands = [
  { name: 'Move…', keys: 'm', icon: <ArrowRightLeft />, run: pickMove },
  { name: 'Assign…', keys: 'a', icon: <UserRound />, run: pickAssignee },
  { name: 'Set priority…', keys: 'p', icon: <SignalHigh />, run: pickPriority },
  { name: 'Archive', keys: 'e', icon: <Archive />, run: archiveCards },
];

const settings = {
  'Board settings: columns, labels, flows': '/settings',
  Caps: '/caps',
  'Recurring cards': '/recurring',
  'Teams and channels': '/team/channels',
  'Boards: new board, leases, failure limits': '/team/boards',
  Tokens: '/team/tokens',
  'Account: password, devices, sign out': '/account',
};

const commands: Command[] = [
  { name: 'New card', group: 'Create', keys: 'c', icon: <Plus />, run: openNewCard },
  ...pages.map(({ name, key, path, Icon }) => ({
    name: `Go to ${name}`,
    group: 'Pages',
    keys: `g ${key}`,
    icon: <Icon />,
    run: () => navigate(path),
  })),
  ...Object.entries(settings).map(([name, path]) => ({
    name: `Go to ${name}`,
    group: 'Settings',
    icon: <Settings2 />,
    run: () => navigate(path),
  })),
  { name: 'Undo', group: 'Edit', icon: <Undo2 />, run: undoLast },
  { name: 'Open GraphiQL', group: 'Pages', icon: <Braces />, run: () => location.assign('/graphiql') },
  ...themes.map((name) => ({
    name: `Use the ${name} theme`,
    group: 'Settings',
    icon: <SunMoon />,
    run: () => setTheme(name),
  })),
  {
    name: 'Keyboard shortcuts',
    group: 'Settings',
    keys: '?',
    icon: <Keyboard />,
    run: () => openDialog(<Shortcuts />),
  },
];

function Palette({ cards }: { cards: SeenFragment[] }) {
  const workspace = useWorkspace();
  const { found, setSearch, searching } = useCardSearch((card) => navigate(cardPath(card.id, location.search)));
  const all: Command[] = [
    ...(cards.length === 0 ? [] : cardCommands).map((command) => ({
      ...command,
      group: plural(cards.length, 'card'),
      run: () => command.run(cards),
    })),
    ...commands,
    ...savedViews(workspace).map(({ name, search }) => ({
      name: `Show ${name}`,
      group: 'Views',
      icon: <Bookmark />,
      run: () => navigate(`/?${search}`),
    })),
    ...workspace.boards.map(({ slug, name }) => ({
      id: `board:${slug}`,
      name: `Switch to ${name}`,
      group: 'Boards',
      icon: <Columns3 />,
      run: () => navigate(`/?board=${slug}`),
    })),
  ];
  const choices = all.map((command): Choice => ({
    ...command,
    hint: command.keys && <Keys keys={command.keys.toUpperCase()} />,
  }));
  return (
    <Picker
      title="Search cards or run a command"
      choices={[...choices, ...found]}
      onSearch={setSearch}
      empty={searching ? 'Searching…' : undefined}
    />
  );
}

export const openPalette = () => openDialog(<Palette cards={targetCards()} />);

export function useCommandKeys() {
  const bindings: Record<string, () => unknown> = { 'mod+k': openPalette, 'mod+z': undoLast };
  for (const { keys, run } of commands) if (keys) bindings[keys] = run;
  for (const { keys, run } of cardCommands) {
    bindings[keys] = () => {
      const cards = targetCards();
      if (cards.length > 0) run(cards);
    };
  }
  useKeys(bindings);
}
