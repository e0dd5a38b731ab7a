import type { CardPowersQuery, TileFragment } from '../api/generated';
import { movesOf } from '../process/names';
import { isQueue, type Slot } from './columns';

export type Powers = NonNullable<CardPowersQuery['card']>;

/** The cards of one column in one lane. */
export interface Cell extends Slot {
  lane: string;
  /** What it is called, for a screen reader. */
  label: string;
  count: string;
  cards: TileFragment[];
}

/** Where a card is held: over a column, at an index among its other cards. */
export interface Target {
  key: string;
  index: number;
}

/** A card in the hand: the column that it came from, and whether it is only placed on this board. */
export interface Held {
  home: Slot;
  placed: boolean;
}

/** A placed card has its home board's columns, so for it a column here stands for a status. */
export const moveFor = ({ placed }: Held, powers: Powers, { name, key }: Slot) =>
  movesOf(powers)
    .filter((move) => (placed ? move.status === key && !move.within : move.column === name))
    .sort((a, b) => Number(a.force) - Number(b.force))[0];

/** Whether dropping in a column does something, by what the server said this person may do. */
export function accepts(held: Held, powers: Powers, slot: Slot): boolean {
  if (slot.key !== held.home.key) return moveFor(held, powers, slot) !== undefined;
  return isOrdered(powers, slot);
}

/** Whether a card can be given a place in a column. */
export const isOrdered = (powers: Powers, slot: Slot) => isQueue(slot.status) && powers.verbs.includes('update');

/**
 * The neighbour that a card goes beside when it is dropped at `index` in a cell, and the priority
 * and sort key to show meanwhile. Between two priorities, it keeps its own if it can. Null: it stays put.
 */
export function placeAt(card: TileFragment, cell: TileFragment[], index: number) {
  if (cell[index]?.id === card.id) return null;
  const others = cell.filter(({ id }) => id !== card.id);
  const [above, below] = [others[index - 1], others[index]];
  const side =
    above && (!below || (above.priority === card.priority && below.priority !== card.priority)) ? 'after' : 'before';
  const neighbour = side === 'after' ? above : below;
  if (!neighbour) return null;
  const sortKey = keyBetween(above?.sortKey ?? '', below?.sortKey ?? '');
  return { side, neighbour: neighbour.id, look: { priority: neighbour.priority, sortKey } } as const;
}

/** A text that sorts after one key and before the next. */
function keyBetween(above: string, below: string): string {
  const next = below.startsWith(above) ? below.charCodeAt(above.length) : NaN;
  return above + (next ? String.fromCharCode(next - 1) : '~');
}
