import { toast } from './toast';

// Someone else's write can take a text box away while a person types in it. Their next letters must not be shortcuts.

export const isTextField = (target: EventTarget | null): target is Element =>
  target instanceof Element && target.matches('input:not([type=checkbox]), textarea, select');

/** The box that the person is typing in, until they leave it or send it by their own act. A dialog closes by such an act. */
let box: Element | null = null;
let told = false;

function typesIn(target: EventTarget | null) {
  if (!isTextField(target)) return;
  box = target.closest('dialog, select') ? null : target;
  told = false;
}

addEventListener('pointerdown', () => (box = null), true);
addEventListener('popstate', () => (box = null));
addEventListener('focusin', ({ target }) => typesIn(target), true);
addEventListener('input', ({ target }) => typesIn(target), true);
addEventListener(
  'keydown',
  ({ key, target }) => {
    if (key === 'Escape' || key === 'Tab' || (key === 'Enter' && target === box)) box = null;
  },
  true,
);

/** Whether a key was meant for a box that has gone. That lasts until a click, Escape or Tab, and the person is told once. */
export function isLostTyping(): boolean {
  if (box === null || box.getClientRects().length > 0) return false;
  if (!told) toast('The box that you were typing in has gone, and its text is kept. Press Escape to use keys again.');
  told = true;
  return true;
}
