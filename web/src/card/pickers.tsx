import { Bot, UserRoundX } from 'lucide-react';
import { CardPowersDocument, type SeenFragment } from '../api/generated';
import { request } from '../api/request';
import { movesOf, moveTitle, type Move } from '../process/names';
import { useWorkspace, workspaceNow } from '../shell/workspace';
import { openDialog } from '../ui/Dialog';
import { Avatar, PriorityMark, StatusIcon } from '../ui/marks';
import { Picker } from '../ui/Picker';
import { attempt } from '../ui/toast';
import { anyAgent, hasAgents } from './anyAgent';
import { assignCards, prioritiseCards } from './edits';
import { priorities, statuses } from './enums';
import { moveCards } from './moves';
import { byRuntime } from './options';

export function pickAmongMoves(cards: SeenFragment[], moves: Move[]): void {
  const choices = moves.map((move) => ({
    name: moveTitle(move) + (move.force ? ' (force)' : ''),
    icon: <StatusIcon status={move.status} />,
    run: () => moveCards(cards, move),
  }));
  openDialog(<Picker title="Move to" choices={choices} empty="No such move is open to you." />);
}

/** Offers one card its legal moves. Several are offered their board's columns, and the server names those in the way. */
export function pickMove(cards: SeenFragment[]): void {
  const [first] = cards;
  if (first && cards.length === 1) {
    const asked = request(CardPowersDocument, { id: first.id });
    attempt(asked.then(({ card }) => pickAmongMoves(cards, card ? movesOf(card) : [])));
    return;
  }
  const home = workspaceNow()?.boards.find(({ slug }) => cards.every(({ board }) => board.slug === slug));
  const columns =
    home?.columns.map(({ name, status }) => ({ status, column: name })) ?? statuses.map((status) => ({ status }));
  const moves = columns.map((column) => ({ ...column, within: cards.every(({ status }) => status === column.status) }));
  pickAmongMoves(
    cards,
    [false, true].flatMap((force) => moves.map((move) => ({ ...move, force }))),
  );
}

function AssigneePicker({ cards }: { cards: SeenFragment[] }) {
  const assign = (name: string | null) => () => assignCards(cards, name);
  const { members } = useWorkspace();
  const choices = byRuntime(members).flatMap(({ group, names }) =>
    names.map((name) => ({ name, group, icon: <Avatar name={name} />, run: assign(name) })),
  );
  const any = hasAgents(members) ? [{ name: 'Any agent', icon: <Bot />, run: assign(anyAgent) }] : [];
  const nobody = { name: 'Nobody', icon: <UserRoundX />, run: assign(null) };
  return <Picker title="Assign to" choices={[...choices, ...any, nobody]} />;
}

export const pickAssignee = (cards: SeenFragment[]) => openDialog(<AssigneePicker cards={cards} />);

export function pickPriority(cards: SeenFragment[]): void {
  const choices = priorities.map(({ priority, name }) => ({
    name: `${priority} ${name}`,
    icon: <PriorityMark priority={priority} />,
    run: () => prioritiseCards(cards, priority),
  }));
  openDialog(<Picker title="Set priority" choices={choices} />);
}
