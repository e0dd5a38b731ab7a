import {
  CardDocument,
  CardsUpdateDocument,
  MyWorkDocument,
  StuckDocument,
  type CardsUpdateInput,
  type SeenFragment,
  type TileFragment,
} from '../api/generated';
import { refresh } from '../api/queries';
import { request } from '../api/request';
import { Signal } from '../api/signal';
import { plural, shortId } from '../text/format';
import { attempt, offerUndo } from '../ui/toast';
import { asSeen } from './asSeen';

/** How cards are expected to look once the writes under way have been answered, by id. */
export const expected = new Signal<ReadonlyMap<string, Partial<TileFragment>>>(new Map());

/** The card that a write last answered with. The board shows it without waiting for the feed. */
export const answered = new Signal<TileFragment | null>(null);

let reading: Promise<void> | undefined;

/** The cards of one write share one reading. */
const readAgain = () =>
  (reading ??= Promise.resolve().then(() => {
    reading = undefined;
    return refresh(CardDocument, MyWorkDocument, StuckDocument);
  }));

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
    await readAgain();
    return card;
  } finally {
    if (isLatest()) expect(id, null);
  }
}

/** Makes one change to several cards, all or none. A refusal names those that stood in the way. */
export function editTogether(
  cards: SeenFragment[],
  change: Omit<CardsUpdateInput, 'cards'>,
  look: Partial<TileFragment>,
): Promise<TileFragment[]> {
  const write = asSeen(cards, (expectedVersions) =>
    request(CardsUpdateDocument, { input: { ...change, cards: cards.map(({ id }) => id), expectedVersions } }),
  );
  const answerFor = async (index: number) => {
    const card = (await write).cardsUpdate.cards[index];
    if (!card) throw new Error('The answer lacks a card.');
    return { answer: { card } };
  };
  return Promise.all(cards.map(({ id }, index) => editCard(id, answerFor(index), look)));
}

export const nameCards = (cards: SeenFragment[]) =>
  cards.length === 1 ? shortId(cards[0]?.id ?? '') : plural(cards.length, 'card');

/** Sets one field of some cards, and offers to put back what each had. */
function setField<Value>(
  cards: SeenFragment[],
  value: Value,
  read: (card: SeenFragment) => Value,
  set: (cards: SeenFragment[], value: Value) => Promise<TileFragment[]>,
  said: string,
) {
  const before = cards.map(read);
  const undo = (after: SeenFragment[]) => () =>
    Promise.all(
      [...new Set(before)].map((old) =>
        set(
          after.filter((_, index) => before[index] === old),
          old,
        ),
      ),
    );
  attempt(set(cards, value).then((after) => offerUndo(said, undo(after))));
}

const setAssignee = (cards: SeenFragment[], name: string | null) =>
  editTogether(cards, name === null ? { clear: ['assignee'] } : { assignee: name }, {
    assignee: name === null ? null : { name },
  });

export const setPriority = (cards: SeenFragment[], priority: number) => editTogether(cards, { priority }, { priority });

export const assignCards = (cards: SeenFragment[], name: string | null) =>
  setField(
    cards,
    name,
    (card) => card.assignee?.name ?? null,
    setAssignee,
    `Gave ${nameCards(cards)} to ${name ?? 'nobody'}.`,
  );

export const prioritiseCards = (cards: SeenFragment[], priority: number) =>
  setField(cards, priority, (card) => card.priority, setPriority, `Set ${nameCards(cards)} to P${priority}.`);
