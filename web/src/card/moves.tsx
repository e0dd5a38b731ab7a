import { CardMoveDocument, type CardMoveInput, type SeenFragment, type TileFragment } from '../api/generated';
import { messageOf, request } from '../api/request';
import { moveTitle, type Move } from '../process/names';
import { workspaceNow } from '../shell/workspace';
import { label, plural } from '../text/format';
import { openDialog } from '../ui/Dialog';
import { EnumOptions, Input, Select } from '../ui/fields';
import { FormDialog } from '../ui/Form';
import { attempt, offerUndo, toast } from '../ui/toast';
import type { Values } from '../ui/values';
import { asSeen } from './asSeen';
import { CardLink } from './CardLink';
import { editCard, editTogether, nameCards, setPriority } from './edits';
import { blockKinds } from './enums';
import { clearSelection } from './targets';
import { waitText } from './waits';
import { wayBack } from './wayBack';

type Details = Pick<CardMoveInput, 'note' | 'blockKind' | 'scheduledFor'>;

/** A place in a queue, beside another card. */
export interface Place {
  side: 'before' | 'after';
  neighbour: string;
  look: Pick<TileFragment, 'priority' | 'position'>;
}

/** Where a dragged card goes in its new column, and where it was in its old one. */
export interface Places {
  to?: Place | null;
  from?: Place | null;
}

const beside = (place?: Place | null) => place && { [place.side]: place.neighbour };

const lookAfter = ({ status, column, within }: Move) => ({
  status,
  columnName: column === status.toLowerCase() ? null : (column ?? null),
  ...(!within && { waitingOn: [], blockKind: null }),
  ...(!within && status === 'DONE' && { completedAt: new Date().toISOString() }),
});

export function moveCard(card: SeenFragment, move: Partial<CardMoveInput>, look: Partial<TileFragment> = {}) {
  const send = ([expectedVersion]: number[]) =>
    request(CardMoveDocument, { input: { ...move, card: card.id, expectedVersion } });
  return editCard(card.id, asSeen([card], send), look);
}

async function moveBack(
  was: SeenFragment,
  now: SeenFragment,
  way: Partial<CardMoveInput> | null,
  place?: Place | null,
) {
  const look = { status: was.status, columnName: was.columnName, ...place?.look };
  const back = await moveCard(now, { ...way, ...beside(place) }, look);
  if (back.priority !== was.priority) await setPriority([back], was.priority);
}

export function reorderCard(card: SeenFragment, to: Place, from?: Place | null): void {
  const offer = (now: SeenFragment) =>
    offerUndo(`Reordered ${nameCards([card])}.`, () => moveBack(card, now, null, from));
  attempt(moveCard(card, { ...beside(to) }, to.look).then(offer));
}

/** Whether a move ends a run that is not this person's own. */
const cancelsRun = ({ status, currentRun }: SeenFragment, move: Move) =>
  status === 'RUNNING' && move.status !== 'RUNNING' && currentRun?.agent.name !== workspaceNow()?.me.name;

async function moveAll(cards: SeenFragment[], move: Move, details: Details, { to, from }: Places) {
  clearSelection();
  const { status, column, force } = move;
  const look = { ...lookAfter(move), ...to?.look };
  const moved = await (cards.length > 1 && !details.blockKind && !details.scheduledFor
    ? editTogether(cards, { status, column, force, note: details.note }, look)
    : Promise.all(cards.map((card) => moveCard(card, { status, column, force, ...details, ...beside(to) }, look))));

  const [first] = moved;
  // Say why when the card is not where the eye expects it.
  const astray = first && moved.length === 1 && first.status !== status ? first : undefined;
  const said = (
    <>
      {first && moved.length === 1 ? <CardLink id={first.id}>{nameCards(moved)}</CardLink> : nameCards(moved)} went to{' '}
      {astray ? label(astray.status) : moveTitle(move)}. {astray?.waitingOn[0] && waitText(astray.waitingOn[0], astray)}
    </>
  );
  const pairs = cards.map((was, index) => [was, moved[index] ?? was] as const);
  if (force || pairs.some(([was, now]) => cancelsRun(was, move) || !wayBack(was, now))) toast(said);
  else offerUndo(said, () => Promise.all(pairs.map(([was, now]) => moveBack(was, now, wayBack(was, now), from))));
}

const enters = (move: Move, status: Move['status']) => move.status === status && !move.within;

/** What a move does that cannot be undone. */
function warnings(cards: SeenFragment[], move: Move): string[] {
  const agents = new Set(cards.filter((card) => cancelsRun(card, move)).map((card) => card.currentRun?.agent.name));
  return [
    agents.size > 0 && `This cancels the run of ${[...agents].join(', ')}, which cannot be undone.`,
    move.status !== 'REVIEW' &&
      cards.some(({ status }) => status === 'REVIEW') &&
      'This ends the review, which cannot be undone.',
    move.obstacle && `${messageOf(move.obstacle)}.`,
    move.force && 'The history will say that you forced it.',
    move.force && enters(move, 'READY') && 'That waives any open dependencies, and its time.',
  ].filter((text) => typeof text === 'string');
}

function MoveDialog({ cards, move, places }: { cards: SeenFragment[]; move: Move; places: Places }) {
  const submit = (values: Values) => {
    const blockKind = values.choice('blockKind', blockKinds);
    return moveAll(
      cards,
      move,
      { note: values.optional('note'), blockKind, scheduledFor: values.time('scheduledFor') },
      places,
    );
  };
  const subject = cards.length > 1 ? `${plural(cards.length, 'card')} ` : '';
  const warning = warnings(cards, move).join(' ');
  return (
    <FormDialog
      title={`Move ${subject}to ${moveTitle(move)}`}
      action={move.force ? 'Force the move' : 'Move'}
      danger={warning !== ''}
      onSubmit={submit}
    >
      {warning && <p>{warning}</p>}
      {enters(move, 'SCHEDULED') && (
        <Input
          label="Until"
          name="scheduledFor"
          type="datetime-local"
          hint="With no time, it is parked until someone moves it."
        />
      )}
      <Input label={enters(move, 'BLOCKED') ? 'Reason' : 'Note'} name="note" />
      {enters(move, 'BLOCKED') && (
        <Select label="Kind" name="blockKind">
          <EnumOptions values={blockKinds} />
        </Select>
      )}
    </FormDialog>
  );
}

/** Moves cards, first asking for what the move needs: a reason, a time, or consent to what cannot be undone. */
export function moveCards(cards: SeenFragment[], move: Move, places: Places = {}): void {
  if (warnings(cards, move).length > 0 || enters(move, 'BLOCKED') || enters(move, 'SCHEDULED'))
    openDialog(<MoveDialog cards={cards} move={move} places={places} />);
  else attempt(moveAll(cards, move, {}, places));
}

/** For a button that says what it does, and so need not ask. */
export const approveCard = (card: SeenFragment) => attempt(moveAll([card], { status: 'DONE', force: false }, {}, {}));

export const archiveCards = (cards: SeenFragment[]) =>
  moveCards(cards, { status: 'ARCHIVED', force: cards.some(({ status }) => status === 'RUNNING') });
