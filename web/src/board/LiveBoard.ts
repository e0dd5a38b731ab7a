import { coalesce } from '../api/coalesce';
import { onChange } from '../api/feed';
import {
  BoardChangedDocument,
  ColumnPageDocument,
  CountsDocument,
  CursorDocument,
  OneTileDocument,
  SnapshotDocument,
  type BoardChangedSubscription,
  type CardFilter,
  type CountFragment,
  type TileFragment,
  type TilePageFragment,
} from '../api/generated';
import { repoChanges } from '../api/orgFeed';
import { hasCode, request } from '../api/request';
import { Signal } from '../api/signal';
import { follow } from '../api/stream';
import type { Loaded, Slot } from './columns';

/** Past this many missed events, a new snapshot is quicker than the replay. */
const longestReplay = 300;
/** Past this many cards to read again, so is one snapshot. */
const mostSingleReads = 8;
const largestSnapshotPage = 200;
/** About what fits on a screen. So many are read and drawn first, and then the rest of the page. */
const firstScreen = 8;
const retryMs = 3000;

type Change = BoardChangedSubscription['cardChanged'];

export interface Scope {
  board: string;
  filter: CardFilter;
  slots: Slot[];
  /** How many cards of a column to read at a time. */
  page: number;
}

const byStatus = (counts: CountFragment[] = []) => Object.fromEntries(counts.map((count) => [count.status, count]));

function endOf({ nodes, pageInfo }: TilePageFragment) {
  const last = nodes.at(-1);
  return pageInfo.hasNextPage && last && pageInfo.endCursor ? { last, after: pageInfo.endCursor } : undefined;
}

/**
 * One view of one board, kept current. It reads the feed's cursor, then a snapshot, then follows the
 * feed from that cursor. Each event brings its card, and whether that belongs in the view.
 */
export class LiveBoard {
  readonly loaded = new Signal<Loaded | null>(null);
  readonly error = new Signal<unknown>(null);

  private running = false;
  private stopFollowing?: () => void;
  private readonly paging = new Set<string>();
  /** Cards that arrived since the last frame, with null for one that left. A burst of events renders once. */
  private arrived = new Map<string, TileFragment | null>();
  private snapshots = 0;

  constructor(readonly scope: Scope) {}

  /** Returns the function that stops it. */
  start(): () => void {
    this.running = true;
    this.reload();
    const stopWatching = onChange(({ kind, cardId }) => this.followElsewhere(kind, cardId));
    const stopWatchingRepos = repoChanges.subscribe(this.reload);
    return () => {
      stopWatching();
      stopWatchingRepos();
      this.running = false;
      this.stopFollowing?.();
    };
  }

  private readonly reload = coalesce(async () => {
    if (!this.running) return;
    try {
      const { cursor } = await request(CursorDocument, {});
      const opening = this.loaded.get() === null;
      let snapshot = await this.readSnapshot(opening ? firstScreen : undefined);
      if (opening && Object.values(snapshot.ends).some(Boolean)) {
        this.loaded.set({ ...snapshot, opening });
        await new Promise((drawn) => setTimeout(drawn, 100));
        snapshot = await this.readSnapshot();
      }
      this.snapshots++;
      this.arrived.clear();
      this.loaded.set(snapshot);
      this.error.set(null);
      this.followFrom(cursor);
      if (this.scope.slots.some(({ split }) => split)) this.recount();
    } catch (error) {
      this.error.set(error);
      if (hasCode(error, 'UNAVAILABLE') || hasCode(error, 'RATE_LIMITED')) setTimeout(this.reload, retryMs);
    }
  }, 1000);

  private async readSnapshot(most = largestSnapshotPage): Promise<Loaded> {
    const { board, filter, slots, page } = this.scope;
    const limits = this.loaded.get()?.limits ?? {};
    const first = Math.min(most, Math.max(page, ...Object.values(limits).map(Number)));
    const entries = slots.filter(({ key, status }) => key === status);
    const snapshot = request(SnapshotDocument, {
      board,
      first,
      archived: slots.some(({ status }) => status === 'ARCHIVED'),
      all: { ...filter, status: entries.filter(({ split }) => !split).map(({ status }) => status) },
      ...Object.fromEntries(entries.map((slot) => [slot.status, this.filterFor(slot)])),
    });
    const pages = await Promise.all(
      slots.map(async (slot) =>
        entries.includes(slot) ? (await snapshot).board?.[slot.status] : this.readPage(slot, first),
      ),
    );
    const cards = new Map<string, TileFragment>();
    const ends: Loaded['ends'] = {};
    for (const [index, { key }] of slots.entries()) {
      const read = pages[index];
      for (const card of read?.nodes ?? []) cards.set(card.id, card);
      ends[key] = read && endOf(read);
    }
    return { cards, ends, limits, counts: byStatus((await snapshot).board?.counts) };
  }

  private filterFor({ name, status, split }: Slot): CardFilter {
    return { ...this.scope.filter, status: [status], column: split ? name : undefined };
  }

  private async readPage(slot: Slot, first: number, after?: string) {
    const variables = {
      board: this.scope.board,
      filter: this.filterFor(slot),
      first,
      after,
    };
    return (await request(ColumnPageDocument, variables)).board?.cards;
  }

  private followFrom(cursor: string) {
    this.stopFollowing?.();
    if (!this.running) return;
    let since: string | null = cursor;
    let resumedAt = 0;
    let replayed = 0;
    this.stopFollowing = follow(BoardChangedDocument, {
      variables: () => {
        [resumedAt, replayed] = [Date.now(), 0];
        const { board, filter, slots } = this.scope;
        return { board, since, filter: { ...filter, status: slots.map(({ status }) => status) } };
      },
      next: ({ cardChanged: change }) => {
        since = change.cursor;
        if (Date.parse(change.at) < resumedAt && ++replayed === longestReplay) this.reload();
        this.apply(change);
      },
      refused: this.reload,
    });
  }

  private apply({ kind, card, matches }: Change) {
    if (!card) {
      // The board itself changed, or a card is gone. Either can change what any card waits on.
      this.reload();
      return;
    }
    const known = this.card(card.id);
    if (matches) this.accept(card);
    else if (known) this.arrive(card.id, null);
    if (card.goal) this.rereadGoal(card.goal.card.id);
    if (kind === 'heartbeat') return;
    this.recount();
    if (known?.status !== card.status || known.title !== card.title) this.rereadWaitersOf(card.id);
  }

  /** The latest copy of a card, if it is in the view. */
  private card(id: string): TileFragment | undefined {
    return (this.arrived.has(id) ? this.arrived.get(id) : this.loaded.get()?.cards.get(id)) ?? undefined;
  }

  /** Takes a copy of a card that belongs in the view, unless a later one is here already. */
  private accept(card: TileFragment) {
    if (card.version >= (this.card(card.id)?.version ?? 0)) this.arrive(card.id, card);
  }

  private arrive(id: string, card: TileFragment | null) {
    if (this.arrived.size === 0) requestAnimationFrame(() => this.show());
    this.arrived.set(id, card);
  }

  /** Shows a newer copy of a card that is in the view. Whether it still belongs there, the feed will say. */
  update(card: TileFragment): void {
    if (!this.card(card.id)) return;
    this.accept(card);
    this.show();
  }

  private show(change: Partial<Loaded> = {}) {
    const loaded = this.loaded.get();
    const cards = new Map(loaded?.cards);
    for (const [id, card] of this.arrived) {
      if (card) cards.set(id, card);
      else cards.delete(id);
    }
    this.arrived.clear();
    if (loaded) this.loaded.set({ ...loaded, ...change, cards });
  }

  /** A card that still waits for another gets no event when one of its dependencies moves. */
  private rereadWaitersOf(id: string) {
    this.reread(({ waitingOn }) => waitingOn.some(({ card }) => card?.id === id));
  }

  /** This board's feed says nothing of a card that is placed here, nor of a parent when its child ends. */
  private followElsewhere(kind: string, id: string | null) {
    if (id === null || kind === 'heartbeat') return;
    const home = this.card(id)?.board.slug ?? this.scope.board;
    if (kind.endsWith('placed') || home !== this.scope.board) this.reload();
    if (['finished', 'moved', 'undone'].includes(kind)) this.rereadParents();
  }

  private readonly rereadParents = coalesce(() => {
    this.reread(({ progress }) => progress !== null);
    return Promise.resolve();
  }, 2000);

  private readonly staleGoals = new Set<string>();

  /** A goal's progress, spend and waits follow its cards, and it gets no event for that. */
  private rereadGoal(id: string) {
    this.staleGoals.add(id);
    this.rereadStaleGoals();
  }

  private readonly rereadStaleGoals = coalesce(() => {
    this.reread(({ id }) => this.staleGoals.has(id));
    this.staleGoals.clear();
    return Promise.resolve();
  }, 2000);

  private reread(isStale: (card: TileFragment) => boolean) {
    const stale = [...(this.loaded.get()?.cards.values() ?? [])].filter(isStale);
    if (stale.length > mostSingleReads) {
      this.reload();
      return;
    }
    for (const { id } of stale) {
      request(OneTileDocument, { id }).then(({ card }) => {
        if (card) this.update(card);
      }, this.reload);
    }
  }

  /** A column that has been read to its end counts its own cards. The others ask. */
  private readonly recount = coalesce(async () => {
    const { board, filter, slots } = this.scope;
    const count = async (filter: CardFilter) => (await request(CountsDocument, { board, filter })).board?.counts;
    const unread = slots.filter(({ key }) => this.loaded.get()?.ends[key]);
    if (unread.length === 0) return;
    const status = unread.filter(({ split }) => !split).map((slot) => slot.status);
    await Promise.all([
      status.length > 0 ? count({ ...filter, status }).then(byStatus) : {},
      ...unread
        .filter(({ split }) => split)
        .map(async (slot) => ({ [slot.key]: (await count(this.filterFor(slot)))?.[0] })),
    ]).then(
      (parts) =>
        this.show({
          counts: Object.fromEntries(parts.flatMap((part) => Object.entries<CountFragment | undefined>(part))),
        }),
      this.reload,
    );
  }, 1000);

  /** Lets a column show `limit` cards, and reads its next page. */
  async extend(slot: Slot, limit: number): Promise<void> {
    const { key } = slot;
    const loaded = this.loaded.get();
    if (!loaded || this.paging.has(key)) return;
    this.show({ limits: { ...loaded.limits, [key]: limit } });
    const after = loaded.ends[key]?.after;
    if (after === undefined) return;

    const snapshot = this.snapshots;
    this.paging.add(key);
    const page = await this.readPage(slot, 2 * this.scope.page, after).finally(() => this.paging.delete(key));
    if (!page || snapshot !== this.snapshots) return;
    for (const card of page.nodes) this.accept(card);
    this.show({ ends: { ...this.loaded.get()?.ends, [key]: endOf(page) } });
  }
}
