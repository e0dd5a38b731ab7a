import type { ReactNode } from 'react';
import {
  CardDocument,
  CardsUpdateDocument,
  GoalDocument,
  MyWorkDocument,
  StuckDocument,
  type CardsUpdateInput,
  type SeenFragment,
  type TileFragment,
  type WrittenFragment,
} from '../api/generated';
import { refresh } from '../api/queries';
import { request } from '../api/request';
import { Signal } from '../api/signal';
import { attempt } from '../ui/toast';
import { anyAgent, nameInWords } from './anyAgent';
import { asSeen } from './asSeen';
import { nameCards } from './names';
import { offerUndo } from './undo';

/** How cards are expected to look once the writes under way have been answered, by id. */
export const expected = new Signal<ReadonlyMap<string, Partial<TileFragment>>>(new Map());

/** The card that a write last answered with. The board shows it without waiting for the feed. */
export const answered = new Signal<TileFragment | null>(null);

type Write = Promise<{ answer: { card: WrittenFragment } | { cards: WrittenFragment[] } }>;

export interface Effect {
  /** How the cards are shown until the write is answered. */
  look?: Partial<TileFragment>;
  /** What to say once it is. */
  said?: (cards: WrittenFragment[]) => ReactNode;
}

/**
 * Every write to cards goes through here. It shows their new look at once, and offers Undo if the server does. A
 * refusal puts the cards back, and rejects.
 */
export async function editCards(ids: string[], write: Write, { look = {}, said }: Effect = {}): Promise<void> {
  const mine = new Map<string, Partial<TileFragment>>(ids.map((id) => [id, look]));
  expected.set(new Map([...expected.get(), ...mine]));
  // A later write to the same card has put its own look there.
  const replaceLooks = (lookOf: (id: string) => Partial<TileFragment> | undefined) => {
    const next = new Map(expected.get());
    for (const id of ids.filter((each) => next.get(each) === mine.get(each))) {
      const replacement = lookOf(id);
      if (replacement) {
        mine.set(id, replacement);
        next.set(id, replacement);
      } else next.delete(id);
    }
    expected.set(next);
  };
  try {
    const data = await write;
    const cards = 'card' in data.answer ? [data.answer.card] : data.answer.cards;
    for (const card of cards) answered.set(card);
    replaceLooks((id) => cards.find((card) => card.id === id));
    offerUndo(data, cards, said?.(cards));
    await refresh(CardDocument, GoalDocument, MyWorkDocument, StuckDocument);
  } finally {
    replaceLooks(() => undefined);
  }
}

export const editCard = (id: string, write: Write, effect?: Effect) => editCards([id], write, effect);

/** Makes one change to several cards, all or none. A refusal names those that stood in the way. */
export function editTogether(cards: SeenFragment[], change: Omit<CardsUpdateInput, 'cards'>, effect: Effect) {
  const ids = cards.map(({ id }) => id);
  const send = (expectedVersions: number[]) =>
    request(CardsUpdateDocument, { input: { ...change, cards: ids, expectedVersions } });
  return editCards(ids, asSeen(cards, send), effect);
}

export const assignCards = (cards: SeenFragment[], name: string | null) =>
  attempt(
    editTogether(cards, name === null ? { clear: ['assignee'] } : { assignee: name }, {
      look: { assignee: name === null || name === anyAgent ? null : { name }, anyAgent: name === anyAgent },
      said: () => `Gave ${nameCards(cards)} to ${nameInWords(name)}.`,
    }),
  );

export const prioritiseCards = (cards: SeenFragment[], priority: number) =>
  attempt(
    editTogether(cards, { priority }, { look: { priority }, said: () => `Set ${nameCards(cards)} to P${priority}.` }),
  );
