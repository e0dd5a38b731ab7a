import { settleMs } from './Shield';

// A button that has just come, moved or changed its words takes no tap for a moment: the finger was on its way to
// whatever had been there. This holds for every row of a list, and for each group that is marked `data-steady`.

const groups = () => document.querySelectorAll<HTMLElement>('.rows > li, [data-steady]');

const known = new WeakMap<Element, string>();
const timers = new WeakMap<Element, ReturnType<typeof setTimeout>>();

function lookOf(group: HTMLElement): string {
  const buttons = [...group.querySelectorAll('button')].map((button) => {
    const { top, left } = button.getBoundingClientRect();
    // A shift of a few pixels leaves the same button under the finger.
    return [Math.round(top / 8), Math.round(left / 8), button.textContent, button.disabled];
  });
  return JSON.stringify([group.dataset.steady, buttons]);
}

function holdMoved() {
  const looks = [...groups()].map((group) => [group, lookOf(group)] as const);
  for (const [group, look] of looks) {
    if (known.get(group) === look) continue;
    known.set(group, look);
    group.dataset.moved = '';
    clearTimeout(timers.get(group));
    timers.set(
      group,
      setTimeout(() => delete group.dataset.moved, settleMs),
    );
  }
}

/** What the person moves, by scrolling or typing, is no surprise. */
function acceptPlaces() {
  for (const group of groups()) if (known.has(group)) known.set(group, lookOf(group));
}

/** Presses a button for a key, unless it would take no tap. */
export function pressSteadily(button: HTMLElement | null | undefined): void {
  if (!button?.closest('[data-moved]')) button?.click();
}

/** Returns the function that stops it. */
export function keepButtonsSteady(): () => void {
  const changes = new MutationObserver(holdMoved);
  const attributeFilter = ['open', 'disabled', 'hidden', 'data-steady'];
  changes.observe(document.body, { subtree: true, childList: true, characterData: true, attributeFilter });
  const listening = new AbortController();
  for (const type of ['scroll', 'resize', 'input'])
    addEventListener(type, acceptPlaces, { capture: true, passive: true, signal: listening.signal });
  return () => {
    changes.disconnect();
    listening.abort();
  };
}
