import { useHasGoals } from '../goal/useGoal';
import { InfoDialog } from '../ui/Dialog';
import { pages } from './pages';

export const modifier = /Mac|iPhone|iPad/.test(navigator.userAgent) ? '⌘' : 'Ctrl';

const sections: Record<string, [keys: string, effect: string][]> = {
  Anywhere: [
    [`${modifier} K`, 'Search and commands'],
    ['C', 'New card'],
    [`${modifier} Enter`, 'Send a form or comment'],
    [`${modifier} Z`, 'Undo'],
    ['Esc', 'Close, cancel or deselect'],
    ['?', 'This list'],
  ],
  'Go to': pages.map(({ key, name }) => [`G ${key.toUpperCase()}`, name]),
  'On the board': [
    ['← ↓ ↑ →', 'Go to a card (or H J K L)'],
    ['Enter', 'Open it'],
    ['Space', 'Pick it up, and drop it'],
    ['X', 'Select it'],
    ['/', 'Filter by text'],
  ],
  'The selected, focused or open card': [
    ['M', 'Move'],
    ['A', 'Assign'],
    ['P', 'Set priority'],
    ['E', 'Archive'],
  ],
};

const goalSections: typeof sections = {
  'A goal’s changes, in the inbox': [
    ['J K', 'Next, previous'],
    ['R', 'Write notes'],
    ['Shift A', 'Approve'],
  ],
};

export function Keys({ keys }: { keys: string }) {
  return (
    <span className="keys">
      {keys.split(' ').map((key) => (
        <kbd key={key}>{key}</kbd>
      ))}
    </span>
  );
}

export function Shortcuts() {
  const shown = { ...sections, ...(useHasGoals() && goalSections) };
  return (
    <InfoDialog title="Keyboard shortcuts">
      <div className="shortcuts">
        {Object.entries(shown).map(([title, shortcuts]) => (
          <section key={title}>
            <h3>{title}</h3>
            <ul>
              {shortcuts.map(([keys, effect]) => (
                <li key={keys}>
                  {effect}
                  <Keys keys={keys} />
                </li>
              ))}
            </ul>
          </section>
        ))}
      </div>
    </InfoDialog>
  );
}
