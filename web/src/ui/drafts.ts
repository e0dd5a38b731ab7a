import { useSyncExternalStore } from 'react';
import { Signal } from '../api/signal';
import type { DraftKind } from './formKinds';

// The one store of drafts. A draft outlives its form and a reload of the tab, until it is sent or discarded.

export type Value = string | boolean | string[];
export type Fields = Record<string, Value | undefined>;

/** A whole form, for one subject. */
export interface Draft {
  /** What the form held before anything was typed. */
  base: Fields;
  typed: Fields;
  /** What someone else has saved meanwhile, in the fields that were changed here too. */
  theirs?: Fields;
}

const prefix = 'form:';
const ownerKey = 'drafts-of';

export const draftName = (kind: DraftKind, subject: string) => `${prefix}${kind}:${subject}`;

/** The draft that was written last, and the form that wrote it, if one did. */
export const draftWritten = new Signal<{ name: string; writer?: unknown }>({ name: '' });

/** An empty text, an unticked box and an empty list are all the same as no value. */
const spelt = (value: Value | undefined) => (value && String(value) ? JSON.stringify(value) : '');

export const isSame = (one: Value | undefined, other: Value | undefined) => spelt(one) === spelt(other);

export const changedFields = ({ base, typed }: Draft) =>
  Object.keys({ ...base, ...typed }).filter((name) => !isSame(base[name], typed[name]));

export const readDraft = (name: string) => JSON.parse(sessionStorage.getItem(name) ?? 'null') as Draft | null;

/** A form that is as it began has no draft. */
export function writeDraft(name: string, draft: Draft | null, writer?: unknown): void {
  if (draft && changedFields(draft).length > 0) sessionStorage.setItem(name, JSON.stringify(draft));
  else sessionStorage.removeItem(name);
  draftWritten.set({ name, writer });
}

/** A draft on top of what the form holds now. A field that was changed here keeps its base, so that a clash is noticed. */
export function resumeDraft(draft: Draft | null, now: Fields): Draft {
  const resumed = { base: { ...now }, typed: { ...now }, theirs: draft?.theirs };
  for (const name of draft ? changedFields(draft) : []) {
    resumed.base[name] = draft?.base[name];
    resumed.typed[name] = draft?.typed[name];
  }
  return resumed;
}

/** The subjects for which a kind of form has a draft. */
export function draftSubjects(kind: DraftKind): string[] {
  const start = draftName(kind, '');
  return Object.keys(sessionStorage)
    .flatMap((key) => (key.startsWith(start) ? key.slice(start.length) : []))
    .sort();
}

export function useDraftSubjects(kind: DraftKind): string[] {
  return JSON.parse(
    useSyncExternalStore(draftWritten.subscribe, () => JSON.stringify(draftSubjects(kind))),
  ) as string[];
}

/** Keeps the drafts for someone who signs in again, and from anyone else. */
export function claimDrafts(member: string): void {
  if (sessionStorage.getItem(ownerKey) !== member) sessionStorage.clear();
  sessionStorage.setItem(ownerKey, member);
}
