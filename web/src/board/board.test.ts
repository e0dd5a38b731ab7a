import { describe, expect, test } from 'vitest';
import type { CardStatus, TileFragment } from '../api/generated';
import { columnOf, pageSize, slotKeyOf, slotsOf, type Loaded } from './columns';
import { placeAt } from './drop';

function tile(id: string, fields: Partial<TileFragment> = {}): TileFragment {
  return {
    id,
    title: id,
    status: 'READY',
    columnName: null,
    board: { slug: 'main' },
    labels: [],
    progress: null,
    priority: 3,
    sortKey: id,
    kind: 'WORK',
    shipNow: false,
    changedNothing: false,
    rounds: 0,
    version: 1,
    commentCount: 0,
    blockKind: null,
    blockReason: null,
    assignee: null,
    anyAgent: false,
    goal: null,
    repo: null,
    project: null,
    feature: null,
    waitingOn: [],
    currentRun: null,
    ...fields,
  };
}

const column = (status: CardStatus, cards: TileFragment[], loaded: Partial<Loaded> = {}) =>
  columnOf(
    { cards: new Map(), ends: {}, limits: {}, counts: {}, ...loaded },
    { key: status, name: status, title: status, status, split: false, hidden: false },
    cards,
  );
const ids = ({ cards }: { cards: TileFragment[] }) => cards.map(({ id }) => id);

describe('a column', () => {
  test('is in the order of the server’s keys', () => {
    const cards = [tile('c', { sortKey: 'b32' }), tile('b', { sortKey: 'b31' }), tile('a', { sortKey: 'b19' })];
    expect(ids(column('READY', cards))).toEqual(['a', 'b', 'c']);
  });

  test('hides a card that belongs on an unread page, and takes its count from the server', () => {
    const last = tile('last', { sortKey: 'b35' });
    const found = column('READY', [last, tile('early', { sortKey: 'b31' }), tile('late', { sortKey: 'b39' })], {
      ends: { READY: { last, after: 'cursor' } },
      counts: { READY: { status: 'READY', count: 1000, more: true } },
    });
    expect([ids(found), found.count, found.hasMore]).toEqual([['early', 'last'], '1,000+', true]);
  });

  test('shows one page however many cards the feed has brought', () => {
    const found = column(
      'READY',
      Array.from({ length: 500 }, (_, index) => tile(`t${index}`)),
    );
    expect([found.cards.length, found.count, found.hasMore]).toEqual([pageSize, '500', true]);
  });
});

test('a card shows in the column that it names, but only on its home board and in its status', () => {
  const slots = slotsOf(
    ['Next', 'ready'].map((name) => ({ name, status: 'READY', entry: name === 'ready', hidden: false, wip: null })),
  );
  const cards = [
    tile('plain'),
    tile('next', { columnName: 'Next' }),
    tile('placed', { columnName: 'Next', board: { slug: 'ops' } }),
    tile('moving', { columnName: 'Next', status: 'DONE' }),
  ];
  expect(cards.map((card) => slotKeyOf(card, 'main', slots))).toEqual(['READY', 'READY/Next', 'READY', 'DONE']);
});

describe('a drop in the same column', () => {
  const [urgent, first, second, low] = [
    tile('urgent', { priority: 1, sortKey: 'b1' }),
    tile('first', { sortKey: 'b310' }),
    tile('second', { sortKey: 'b320' }),
    tile('low', { priority: 5, sortKey: 'b5' }),
  ] as const;
  const cell = [urgent, first, second, low];

  test('changes nothing where the card already is', () => expect(placeAt(first, cell, 1)).toBeNull());

  test('keeps the priority at either edge of its own', () => {
    expect(placeAt(second, cell, 1)).toMatchObject({ side: 'before', neighbour: 'first' });
    expect(placeAt(first, cell, 2)).toMatchObject({ side: 'after', neighbour: 'second' });
  });

  test('takes the priority of the cards around it', () => {
    const dropped = { ...low, ...placeAt(low, cell, 2)?.look };
    expect(dropped.priority).toBe(3);
    expect(ids(column('READY', [urgent, first, second, dropped]))).toEqual(['urgent', 'first', 'low', 'second']);
    expect(placeAt(low, cell, 0)?.look.priority).toBe(1);
    expect(placeAt(urgent, cell, 3)?.look.priority).toBe(5);
  });
});
