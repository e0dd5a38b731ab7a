import { useLayoutEffect } from 'react';
import type { HasChangeFragment } from '../api/generated';
import { Signal, useSignal } from '../api/signal';
import { subjectOf } from './states';

/** One card's change, at one commit. */
export interface ChangeAt {
  card: string;
  head: string;
}

/** The change that a decision on a card is about: its own, or that of the card which it reviews. */
export function judgedChange(card: HasChangeFragment): ChangeAt | undefined {
  const { id, change } = subjectOf(card) ?? card;
  return change ? { card: id, head: change.head } : undefined;
}

/** The diffs that are on screen. Nothing approves any other. */
export const drawnChanges = new Signal<readonly ChangeAt[]>([]);

export const isDrawn = ({ card, head }: ChangeAt, drawn: readonly ChangeAt[]) =>
  drawn.some((other) => other.card === card && other.head === head);

/** Whether there is a change whose diff is not on screen, or not yet. */
export function useUnread(change: ChangeAt | undefined): boolean {
  const drawn = useSignal(drawnChanges);
  return change !== undefined && !isDrawn(change, drawn);
}

/** For the component that draws a diff. */
export function useMarkAsDrawn(card: string, head: string): void {
  useLayoutEffect(() => {
    const mine = { card, head };
    drawnChanges.set([...drawnChanges.get(), mine]);
    return () => drawnChanges.set(drawnChanges.get().filter((other) => other !== mine));
  }, [card, head]);
}
