import { CardAssignDocument, CardDocument, CardUpdateDocument, type TileFragment } from '../api/generated';
import { refresh } from '../api/queries';
import { messageOf, request } from '../api/request';
import { Signal } from '../api/signal';
import { plural } from '../text/format';
import { toastError } from '../ui/toast';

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

export const assignCard = (card: string, assignee: string | null) =>
  editCard(card, request(CardAssignDocument, { input: { card, assignee } }), {
    assignee: assignee === null ? null : { name: assignee },
  });

export const prioritiseCard = (card: string, priority: number) =>
  editCard(card, request(CardUpdateDocument, { input: { card, priority } }), { priority });
