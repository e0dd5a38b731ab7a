import type { CardSort, CardStatus, CountFragment, TileFragment } from '../api/generated';
import { label } from '../text/format';

export const pageSize = 20;

/** What the page knows of a board. */
export interface Loaded {
  cards: ReadonlyMap<string, TileFragment>;
  /** For each column that has unread pages: the last card read, as it was then, and where to go on. */
  ends: Partial<Record<CardStatus, { last: TileFragment; after: string }>>;
  /** How many cards each column shows, where that is more than one page. */
  limits: Partial<Record<CardStatus, number>>;
  counts: CountFragment[];
}

export interface Column {
  status: CardStatus;
  cards: TileFragment[];
  count: string;
  hasMore: boolean;
}

export function sortOf(status: CardStatus): CardSort {
  if (status === 'DONE') return 'COMPLETED_DESC';
  return status === 'ARCHIVED' ? 'UPDATED' : 'DISPATCH';
}

/** Microseconds, which `Date.parse` would drop, tell apart the cards that one burst finished. */
function instant(time: string | null): number {
  const fraction = /\.\d+/.exec(time ?? '')?.[0] ?? '';
  return time ? Date.parse(time.replace(fraction, '')) * 1000 + Number(fraction) * 1e6 : 0;
}

/** The server's order for a column. */
function compare(sort: CardSort, a: TileFragment, b: TileFragment): number {
  const byId = Number(a.id > b.id) - Number(a.id < b.id);
  if (sort === 'COMPLETED_DESC') return instant(b.completedAt) - instant(a.completedAt) || -byId;
  if (sort === 'UPDATED') return instant(b.updatedAt) - instant(a.updatedAt) || -byId;
  return a.priority - b.priority || a.position - b.position || byId;
}

/**
 * Lays out one column. A card that sorts after the last page read stays out of sight until the pages
 * before it have been read, so that a column is always an unbroken beginning of the server's list.
 */
export function columnOf(loaded: Loaded, status: CardStatus, cards: TileFragment[]): Column {
  const sort = sortOf(status);
  const end = loaded.ends[status];
  const known = cards
    .filter((card) => card.status === status && (!end || compare(sort, card, end.last) <= 0))
    .sort((a, b) => compare(sort, a, b));
  const limit = loaded.limits[status] ?? pageSize;
  const counted = end && loaded.counts.find((count) => count.status === status);
  return {
    status,
    cards: known.slice(0, limit),
    count: (counted?.count ?? known.length).toLocaleString('en') + (counted?.more ? '+' : ''),
    hasMore: end !== undefined || known.length > limit,
  };
}

export const laneKinds = ['assignee', 'project', 'kind'];

/** The name of a card's swimlane. Empty if it has none of what the lanes go by. */
export function laneOf(card: TileFragment, by: string): string {
  if (by === 'assignee') return card.assignee?.name ?? '';
  if (by === 'project') return card.project?.name ?? '';
  return by === 'kind' ? label(card.kind) : '';
}

/** The lanes that hold a card, by name, and the nameless one last. */
export function lanesOf(columns: Column[], by: string): string[] {
  const names = new Set(columns.flatMap(({ cards }) => cards.map((card) => laneOf(card, by))));
  return [...names].sort((a, b) => Number(a === '') - Number(b === '') || a.localeCompare(b));
}
