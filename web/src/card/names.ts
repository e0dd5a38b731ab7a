import { plural, quoted } from '../text/format';

/** Some cards, within a sentence. */
export const nameCards = ([first, ...rest]: { title: string }[]) =>
  first && rest.length === 0 ? quoted(first.title) : plural(rest.length + 1, 'card');
