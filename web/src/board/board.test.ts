import { describe, expect, test } from 'vitest';
import type { CardStatus, TileFragment } from '../api/generated';
import { columnOf, pageSize, slotKeyOf, slotsOf, type Loaded } from './columns';
import { placeAt } from './drop';
import { matches } from './filter';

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
    position: 0,
    kind: 'WORK',
    shipNow: false,
    changedNothing: false,
    rounds: 0,
    version: 1,
    completedAt: null,
    scheduledFor: null,
    updatedAt: '2027-01-31T09:00:00Z',
    commentCount: 0,
    blockKind: null,
    blockReason: null,
    assignee: null,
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
  test('is in dispatch order', () => {
    const cards = [tile('c', { position: 2 }), tile('b', { position: 1 }), tile('a', { priority: 1, position: 9 })];
    expect(ids(column('READY', cards))).toEqual(['a', 'b', 'c']);
  });

  test('of done cards is newest first, to the microsecond', () => {
    const done = (id: string, time: string) => tile(id, { status: 'DONE', completedAt: `2027-01-31T${time}` });
    const cards = [done('z', '10:00:00+01:00'), done('y', '09:00:00.0001Z'), done('x', '09:00:00.00025Z')];
    expect(ids(column('DONE', cards))).toEqual(['x', 'y', 'z']);
  });

  test('hides a card that belongs on an unread page, and takes its count from the server', () => {
    const last = tile('last', { position: 5 });
    const found = column('READY', [last, tile('early', { position: 1 }), tile('late', { position: 9 })], {
      ends: { READY: { last, after: 'cursor' } },
      counts: { READY: { status: 'READY', count: 1000, more: true } },
    });
    expect([ids(found), found.count, found.hasMore]).toEqual([['early', 'last'], '1,000+', true]);
  });

  test('shows one page however many cards the feed has brought', () => {
    const found = column(
      'READY',
      Array.from({ length: 500 }, (_, position) => tile(`t${position}`, { position })),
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
    tile('urgent', { priority: 1 }),
    tile('first', { position: 10 }),
    tile('second', { position: 20 }),
    tile('low', { priority: 5 }),
  ] as const;
  const cell = [urgent, first, second, low];

  test('changes nothing where the card already is', () => expect(placeAt(first, cell, 1)).toBeNull());

  test('keeps the priority at either edge of its own', () => {
    expect(placeAt(second, cell, 1)).toMatchObject({ side: 'before', neighbour: 'first' });
    expect(placeAt(first, cell, 2)).toMatchObject({ side: 'after', neighbour: 'second' });
  });

  test('takes the priority of the cards around it', () => {
    expect(placeAt(low, cell, 2)?.look).toEqual({ priority: 3, position: 15 });
    expect(placeAt(low, cell, 0)?.look.priority).toBe(1);
    expect(placeAt(urgent, cell, 3)?.look.priority).toBe(5);
  });
});

test('a card from the feed is matched to the filter', () => {
  const members = [{ name: 'ada', runtime: 'codex', role: 'MEMBER' as const, disabled: false, team: { slug: 'core' } }];
  const cards = [tile('hers', { assignee: { name: 'ada' } }), tile('free', { kind: 'DOC', repo: 'api' })];
  const filters = [
    {},
    { assignee: ['ada'] },
    { assignee: ['-'] },
    { team: ['core'] },
    { kind: ['doc'] },
    { project: ['shop'] },
    { repo: ['API'] },
    { assignee: ['Ada', '-'], kind: ['doc', 'spec'] },
  ];
  const found = filters.map((filter) =>
    ids({ cards: cards.filter((card) => matches(card, filter, 'main', { members, boards: [] })) }),
  );
  expect(found).toEqual([['hers', 'free'], ['hers'], ['free'], ['hers'], ['free'], [], ['free'], ['free']]);
});
