import { useSyncExternalStore } from 'react';
import { Signal } from '../api/signal';

// Typed text outlives its component and a reload of the tab, until it is sent or discarded.

const prefix = 'draft:';
const ownerKey = 'drafts-of';

export const draftsChanged = new Signal(0);

export const readDraft = (name: string) => sessionStorage.getItem(prefix + name) ?? '';

export function writeDraft(name: string, text: string): void {
  if (text) sessionStorage.setItem(prefix + name, text);
  else sessionStorage.removeItem(prefix + name);
  draftsChanged.set(draftsChanged.get() + 1);
}

export const draftNames = () =>
  Object.keys(sessionStorage).flatMap((key) => (key.startsWith(prefix) ? key.slice(prefix.length) : []));

/** Takes what was sent out of a draft, and leaves what has been typed since. */
export function dropSent(name: string, sent: string): void {
  const now = readDraft(name);
  if (now.startsWith(sent)) writeDraft(name, now.slice(sent.length).trimStart());
}

/** Keeps the drafts for someone who signs in again, and from anyone else. */
export function claimDrafts(member: string): void {
  if (sessionStorage.getItem(ownerKey) !== member) sessionStorage.clear();
  sessionStorage.setItem(ownerKey, member);
}

export function useDraft(name: string): [string, (text: string) => void] {
  return [useSyncExternalStore(draftsChanged.subscribe, () => readDraft(name)), (text) => writeDraft(name, text)];
}
