import { readDraft, writeDraft } from './drafts';

type Field = HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement;

const isKept = (element: unknown): element is Field =>
  element instanceof Element &&
  element.matches(
    ':is(input, textarea, select)[name]:not([type=password], [type=checkbox], [autocomplete=one-time-code])',
  );

/**
 * Puts back what was typed in a form that was left, and keeps what is typed from now on. A form is known by its title,
 * its page and the name of the thing that it edits. Returns the function that discards the draft.
 */
export function keepDraft(form: HTMLFormElement, title: string): () => void {
  const subject = form.querySelector<HTMLInputElement>('input[name=name]')?.defaultValue ?? '';
  const name = `form:${title}:${title.startsWith('New') ? '' : location.pathname}:${subject}`;
  const typed = JSON.parse(readDraft(name) || '{}') as Record<string, string>;
  for (const [key, value] of Object.entries(typed)) {
    const field = form.elements.namedItem(key);
    if (!isKept(field)) continue;
    field.value = value;
    field.closest('details')?.setAttribute('open', '');
    field.dispatchEvent(new Event('change', { bubbles: true }));
  }
  form.addEventListener('input', ({ target }) => {
    if (isKept(target)) writeDraft(name, JSON.stringify(Object.assign(typed, { [target.name]: target.value })));
  });
  return () => writeDraft(name, '');
}
