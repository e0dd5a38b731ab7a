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
  'A goal’s changes, in the inbox': [
    ['J K', 'Next, previous'],
    ['R', 'Write notes'],
    ['Shift A', 'Approve'],
  ],
  'The selected, focused or open card': [
    ['M', 'Move'],
    ['A', 'Assign'],
    ['P', 'Set priority'],
    ['E', 'Archive'],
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
  return (
    <InfoDialog title="Keyboard shortcuts">
      <div className="shortcuts">
        {Object.entries(sections).map(([title, shortcuts]) => (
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
