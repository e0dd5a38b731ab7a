import { coalesce } from '../api/coalesce';
import {
  BoardChangedDocument,
  ColumnPageDocument,
  CountsDocument,
  CursorDocument,
  OneTileDocument,
  SnapshotDocument,
  type BoardChangedSubscription,
  type CardFilter,
  type CardStatus,
  type TileFragment,
  type TilePageFragment,
} from '../api/generated';
import { hasCode, request } from '../api/request';
import { Signal } from '../api/signal';
import { follow } from '../api/stream';
import { pageSize, sortOf, type Loaded } from './columns';

/** Past this many missed events, a new snapshot is quicker than the replay. */
const longestReplay = 300;
/** Past this many cards to read again, so is one snapshot. */
const mostSingleReads = 8;
const largestSnapshotPage = 200;
const retryMs = 3000;

type Change = BoardChangedSubscription['cardChanged'];

export interface Scope {
  board: string;
  filter: CardFilter;
  statuses: CardStatus[];
}

function endOf({ nodes, pageInfo }: TilePageFragment) {
  const last = nodes.at(-1);
  return pageInfo.hasNextPage && last && pageInfo.endCursor ? { last, after: pageInfo.endCursor } : undefined;
}

/**
 * One view of one board, kept current. It reads the feed's cursor, then a snapshot, then follows the
 * feed from that cursor. Each event brings its card, which replaces only that card.
 */
export class LiveBoard {
  readonly loaded = new Signal<Loaded | null>(null);
  readonly error = new Signal<unknown>(null);

  private running = false;
  private stopFollowing?: () => void;
  private readonly paging = new Set<CardStatus>();
  /** Cards that arrived since the last frame. A burst of events renders once. */
  private arrived = new Map<string, TileFragment>();
  private snapshots = 0;

  constructor(readonly scope: Scope) {}

  /** Returns the function that stops it. */
  start(): () => void {
    this.running = true;
    this.reload();
    return () => {
      this.running = false;
      this.stopFollowing?.();
    };
  }

  private readonly reload = coalesce(async () => {
    if (!this.running) return;
    try {
      const { cursor } = await request(CursorDocument, {});
      const snapshot = await this.readSnapshot();
      this.snapshots++;
      this.arrived.clear();
      this.loaded.set(snapshot);
      this.error.set(null);
      this.followFrom(cursor);
    } catch (error) {
      this.error.set(error);
      if (hasCode(error, 'UNAVAILABLE') || hasCode(error, 'RATE_LIMITED')) setTimeout(this.reload, retryMs);
    }
  }, 1000);

  private async readSnapshot(): Promise<Loaded> {
    const { board, filter, statuses } = this.scope;
    const limits = this.loaded.get()?.limits ?? {};
    const data = await request(SnapshotDocument, {
      board,
      first: Math.min(largestSnapshotPage, Math.max(pageSize, ...Object.values(limits))),
      archived: statuses.includes('ARCHIVED'),
      all: { ...filter, status: statuses },
      ...Object.fromEntries(statuses.map((status) => [status, { ...filter, status: [status] }])),
    });
    const cards = new Map<string, TileFragment>();
    const ends: Loaded['ends'] = {};
    for (const status of statuses) {
      const page = data.board?.[status];
      for (const card of page?.nodes ?? []) cards.set(card.id, card);
      ends[status] = page && endOf(page);
    }
    return { cards, ends, limits, counts: data.board?.counts ?? [] };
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
        return { board: this.scope.board, since };
      },
      next: ({ cardChanged: change }) => {
        since = change.cursor;
        if (Date.parse(change.at) < resumedAt && ++replayed === longestReplay) this.reload();
        this.apply(change);
      },
      refused: this.reload,
    });
  }

  private apply({ kind, card }: Change) {
    if (!card) {
      // The board itself changed, or a card is gone. Either can change what any card waits on.
      this.reload();
      return;
    }
    const known = this.card(card.id);
    if (this.scope.filter.q) {
      // Only the server knows whether new or edited text matches.
      if (kind === 'updated' || (!known && kind !== 'heartbeat')) this.reload();
      if (!known) return;
    }
    this.accept(card);
    if (kind === 'heartbeat') return;
    this.recount();
    if (known?.status !== card.status || known.title !== card.title) this.rereadWaitersOf(card.id);
  }

  /** The latest copy of a card, if there is one. */
  card(id: string): TileFragment | undefined {
    return this.arrived.get(id) ?? this.loaded.get()?.cards.get(id);
  }

  /** Takes a copy of a card, unless a later one is here already. */
  accept(card: TileFragment, { atOnce = false } = {}): void {
    if (card.version < (this.card(card.id)?.version ?? 0)) return;
    if (this.arrived.size === 0) requestAnimationFrame(() => this.show());
    this.arrived.set(card.id, card);
    if (atOnce) this.show();
  }

  private show(change: Partial<Loaded> = {}) {
    const loaded = this.loaded.get();
    if (loaded) this.loaded.set({ ...loaded, ...change, cards: new Map([...loaded.cards, ...this.arrived]) });
    this.arrived.clear();
  }

  /** A card that still waits for another gets no event when one of its dependencies moves. */
  private rereadWaitersOf(id: string) {
    const cards = [...(this.loaded.get()?.cards.values() ?? [])];
    const waiters = cards.filter(({ waitingOn }) => waitingOn.some(({ cardId }) => cardId === id));
    if (waiters.length > mostSingleReads) {
      this.reload();
      return;
    }
    for (const waiter of waiters) {
      request(OneTileDocument, { id: waiter.id }).then(({ card }) => {
        if (card) this.accept(card);
      }, this.reload);
    }
  }

  /** A column that has been read to its end counts its own cards. The others ask. */
  private readonly recount = coalesce(async () => {
    const { board, filter, statuses } = this.scope;
    const status = statuses.filter((each) => this.loaded.get()?.ends[each]);
    if (status.length === 0) return;
    await request(CountsDocument, { board, filter: { ...filter, status } }).then(
      (data) => this.show({ counts: data.board?.counts ?? [] }),
      this.reload,
    );
  }, 1000);

  /** Lets a column show `limit` cards, and reads its next page. */
  async extend(status: CardStatus, limit: number): Promise<void> {
    const loaded = this.loaded.get();
    if (!loaded || this.paging.has(status)) return;
    this.show({ limits: { ...loaded.limits, [status]: limit } });
    const after = loaded.ends[status]?.after;
    if (after === undefined) return;

    const { board, filter } = this.scope;
    const snapshot = this.snapshots;
    this.paging.add(status);
    const variables = {
      board,
      filter: { ...filter, status: [status] },
      sort: sortOf(status),
      first: 2 * pageSize,
      after,
    };
    const data = await request(ColumnPageDocument, variables).finally(() => this.paging.delete(status));
    if (!data.board || snapshot !== this.snapshots) return;
    for (const card of data.board.cards.nodes) this.accept(card);
    this.show({ ends: { ...this.loaded.get()?.ends, [status]: endOf(data.board.cards) } });
  }
}
