import type { CardStatus, ColumnEntryFragment, CountFragment, TileFragment } from '../api/generated';
import { columnTitle } from '../process/names';

export const pageSize = 20;
/** Lanes share out a column's cards, so with them it is read in larger pages. */
export const lanePageSize = 200;

/** One of a board's columns, apart from its cards. */
export interface Slot {
  /** The status for its entry column, and for any other the status and the name. */
  key: string;
  name: string;
  title: string;
  status: CardStatus;
  /** Whether its status has other columns too, so that a read has to name it. */
  split: boolean;
  hidden: boolean;
}

export const slotsOf = (columns: ColumnEntryFragment[]): Slot[] =>
  columns.map(({ name, status, entry, hidden }) => ({
    key: entry ? status : `${status}/${name}`,
    name,
    title: columnTitle({ name, status }),
    status,
    split: columns.some((other) => other.status === status && other.name !== name),
    hidden,
  }));

/** The key of the column in which a card shows. One that is placed here from another board is in the entry column. */
export function slotKeyOf(card: TileFragment, board: string, slots: Slot[]): string {
  const key = `${card.status}/${card.columnName ?? ''}`;
  return card.board.slug === board && slots.some((slot) => slot.key === key) ? key : card.status;
}

/** What the page knows of a board. Its columns go by their keys. */
export interface Loaded {
  cards: ReadonlyMap<string, TileFragment>;
  /** For each column that has unread pages: the last card read, as it was then, and where to go on. */
  ends: Partial<Record<string, { last: TileFragment; after: string }>>;
  /** How many cards each column shows, where that is more than one page. */
  limits: Partial<Record<string, number>>;
  counts: Partial<Record<string, CountFragment>>;
  /** Set while only the first screen has been read, and the rest of each page is on its way. */
  opening?: boolean;
}

export interface Column extends Slot {
  cards: TileFragment[];
  count: string;
  hasMore: boolean;
}

/** Whether people put a column's cards in order. The others are in order of time. */
export const isQueue = (status: CardStatus) => status !== 'DONE' && status !== 'ARCHIVED';

/**
 * Lays out one column, from the cards that are in it. A card that sorts after the last page read stays
 * out of sight until the pages before it have been read, so that a column is always an unbroken
 * beginning of the server's list.
 */
export function columnOf(loaded: Loaded, slot: Slot, cards: TileFragment[], page = pageSize): Column {
  const end = loaded.ends[slot.key];
  const known = cards
    .filter((card) => !end || card.sortKey <= end.last.sortKey)
    .sort((a, b) => (a.sortKey < b.sortKey ? -1 : 1));
  const limit = loaded.limits[slot.key] ?? page;
  const counted = end && loaded.counts[slot.key];
  return {
    ...slot,
    cards: known.slice(0, limit),
    count: (counted?.count ?? known.length).toLocaleString('en') + (counted?.more ? '+' : ''),
    hasMore: !loaded.opening && (end !== undefined || known.length > limit),
  };
}
