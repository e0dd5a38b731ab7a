import { CardDocument, CardsUpdateDocument, type CardsUpdateInput, type TileFragment } from '../api/generated';
import { refresh } from '../api/queries';
import { messageOf, requestOnce } from '../api/request';
import { Signal } from '../api/signal';
import { plural } from '../text/format';
import { attempt, toastError } from '../ui/toast';

/** How cards are expected to look once the writes under way have been answered, by id. */
export const expected = new Signal<ReadonlyMap<string, Partial<TileFragment>>>(new Map());

/** The card that a write last answered with. The board shows it without waiting for the feed. */
export const answered = new Signal<TileFragment | null>(null);

function expect(id: string, look: Partial<TileFragment> | null) {
  const next = new Map(expected.get());
  if (look) next.set(id, look);
  else next.delete(id);
  expected.set(next);
}

/** Shows a card with `look` at once, until `write` is answered. A refusal puts the card back, and rejects. */
export async function editCard(
  id: string,
  write: Promise<{ answer: { card: TileFragment } }>,
  look: Partial<TileFragment> = {},
): Promise<TileFragment> {
  let mine = look;
  expect(id, mine);
  const isLatest = () => expected.get().get(id) === mine;
  try {
    const { card } = (await write).answer;
    answered.set(card);
    if (isLatest()) expect(id, (mine = card));
    await refresh(CardDocument);
    return card;
  } finally {
    if (isLatest()) expect(id, null);
  }
}

/** Edits several cards, and reports the refusals in one message. */
export function editEach(ids: string[], edit: (id: string) => Promise<unknown>): void {
  void Promise.allSettled(ids.map(edit)).then((results) => {
    const refusals = results.filter((result) => result.status === 'rejected');
    const [first] = refusals;
    if (!first) return;
    const extent = ids.length > 1 ? `${refusals.length} of ${plural(ids.length, 'card')} did not change. ` : '';
    toastError(extent + messageOf(first.reason));
  });
}

/** Makes one change to several cards, all or none. A refusal names those that stood in the way. */
export function editTogether(
  ids: string[],
  change: Omit<CardsUpdateInput, 'cards'>,
  look: Partial<TileFragment>,
): void {
  const write = requestOnce(CardsUpdateDocument, { ...change, cards: ids });
  const answerFor = async (index: number) => {
    const card = (await write).cardsUpdate.cards[index];
    if (!card) throw new Error('The answer lacks a card.');
    return { answer: { card } };
  };
  attempt(Promise.all(ids.map((id, index) => editCard(id, answerFor(index), look))));
}

export const assignCards = (ids: string[], assignee: string | null) =>
  editTogether(ids, assignee === null ? { clear: ['assignee'] } : { assignee }, {
    assignee: assignee === null ? null : { name: assignee },
  });

export const prioritiseCards = (ids: string[], priority: number) => editTogether(ids, { priority }, { priority });
