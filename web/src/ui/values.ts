import { slugOf } from '../text/format';
import { isSame, type Draft, type Fields, type Value } from './drafts';

/** What a form holds at first. A field that is left out is empty. */
export type Start = Record<string, Value | number | null | undefined>;

export const fieldsOf = (start: Start): Fields =>
  Object.fromEntries(
    Object.entries(start).map(([name, value]) => [name, typeof value === 'number' ? String(value) : (value ?? '')]),
  );

/** What was typed in a form. A blank field reads as null, which the API takes as "not given". */
export class Values {
  constructor(
    readonly draft: Draft,
    /** The name under which the draft is kept, if it is. */
    readonly name = '',
  ) {}

  changed(name: string): boolean {
    return !isSame(this.draft.typed[name], this.draft.base[name]);
  }

  /** The field exactly as typed. */
  raw(name: string): string {
    const value = this.draft.typed[name];
    return typeof value === 'string' ? value : '';
  }

  text(name: string): string {
    return this.raw(name).trim();
  }

  optional(name: string): string | null {
    return this.text(name) || null;
  }

  number(name: string): number | null {
    return this.text(name) ? Number(this.text(name)) : null;
  }

  /** A `datetime-local` field, as an instant. */
  time(name: string): string | null {
    return this.text(name) ? new Date(this.text(name)).toISOString() : null;
  }

  checked(name: string): boolean {
    return this.draft.typed[name] === true;
  }

  /** The values of the ticked boxes of one name. */
  all(name: string): string[] {
    const value = this.draft.typed[name];
    return Array.isArray(value) ? value : [];
  }

  choice<T extends string>(name: string, choices: readonly T[]): T | null {
    return choices.find((choice) => choice === this.text(name)) ?? null;
  }

  list(name: string, separator: ',' | '\n'): string[] {
    return this.text(name)
      .split(separator)
      .map((item) => item.trim())
      .filter(Boolean);
  }

  /** What was typed in `NameFields`. */
  named(kind: string): { name: string; slug: string } {
    return { name: this.text('name'), slug: this.optional('slug') ?? slugOf(this.text('name'), kind) };
  }

  /** Those of the fields that are blank, for an input's `clear`. */
  blank(...names: string[]): string[] {
    return names.filter((name) => !this.text(name));
  }
}
