import type { CardPowersQuery, CardStatus, TileFragment } from '../api/generated';
import { sortOf } from './columns';

export type Powers = NonNullable<CardPowersQuery['card']>;

/** The cards of one status in one lane. */
export interface Cell {
  lane: string;
  status: CardStatus;
  cards: TileFragment[];
}

/** Where a card is held: over a column and, in its own, at an index among the other cards. */
export interface Target {
  status: CardStatus;
  index: number;
}

export const moveFor = (powers: Powers, status: CardStatus) =>
  powers.moves.filter((move) => move.status === status).sort((a, b) => Number(a.force) - Number(b.force))[0];

/** Whether dropping in a column does something, by what the server said this person may do. */
export function accepts(card: TileFragment, powers: Powers, status: CardStatus): boolean {
  if (status !== card.status) return moveFor(powers, status) !== undefined;
  return sortOf(status) === 'DISPATCH' && powers.verbs.includes('update');
}

/**
 * The neighbour that a card goes beside when it is dropped at `index` in its own cell, and the priority
 * and position to show meanwhile. Between two priorities, it keeps its own if it can. Null: it stays put.
 */
export function placeAt(card: TileFragment, cell: TileFragment[], index: number) {
  if (cell[index]?.id === card.id) return null;
  const others = cell.filter(({ id }) => id !== card.id);
  const [above, below] = [others[index - 1], others[index]];
  const side =
    above && (!below || (above.priority === card.priority && below.priority !== card.priority)) ? 'after' : 'before';
  const neighbour = side === 'after' ? above : below;
  if (!neighbour) return null;
  const between = above && below && above.priority === below.priority;
  const position = between ? (above.position + below.position) / 2 : neighbour.position + (side === 'after' ? 1 : -1);
  return { side, neighbour: neighbour.id, look: { priority: neighbour.priority, position } } as const;
}
