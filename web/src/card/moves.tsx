import { navigate } from 'wouter/use-browser-location';
import {
  CardMoveDocument,
  ChangesOfDocument,
  type CardMoveInput,
  type HasChangeFragment,
  type SeenFragment,
  type TileFragment,
} from '../api/generated';
import { messageOf, request } from '../api/request';
import { drawnChanges, isDrawn, judgedChange, type ChangeAt } from '../change/drawn';
import { sendLineComments } from '../change/lineComments';
import { moveTitle, type Move } from '../process/names';
import { workspaceNow } from '../shell/workspace';
import { label, plural } from '../text/format';
import { openDialog } from '../ui/Dialog';
import { EnumOptions, Input, Select } from '../ui/fields';
import { FormDialog } from '../ui/Form';
import { attempt, toast } from '../ui/toast';
import type { Values } from '../ui/values';
import { asSeen } from './asSeen';
import { CardLink, cardPath } from './CardLink';
import { editCard, editTogether, type Effect } from './edits';
import { blockKinds } from './enums';
import { nameCards } from './names';
import { clearSelection } from './targets';
import { waitText } from './waits';

type Details = Pick<CardMoveInput, 'note' | 'blockKind' | 'scheduledFor'>;

/** A place in a queue, beside another card. */
export interface Place {
  side: 'before' | 'after';
  neighbour: string;
  look: Pick<TileFragment, 'priority' | 'sortKey'>;
}

const beside = (place?: Place | null) => place && { [place.side]: place.neighbour };

const lookAfter = ({ status, column, within }: Move) => ({
  status,
  columnName: column === status.toLowerCase() ? null : (column ?? null),
  ...(!within && { waitingOn: [], blockKind: null }),
  ...(!within && status === 'DONE' && { sortKey: '' }),
});

export function moveCard(card: SeenFragment, move: Partial<CardMoveInput>, effect?: Effect) {
  const runsAgain = move.status === 'READY' || move.status === 'TODO';
  const drawn = runsAgain && drawnChanges.get().find((change) => change.card === card.id);
  const send = async ([expectedVersion]: number[]) => {
    if (drawn) await sendLineComments(drawn);
    return request(CardMoveDocument, { input: { ...move, card: card.id, expectedVersion } });
  };
  return editCard(card.id, asSeen([card], send), effect);
}

export const reorderCard = (card: SeenFragment, to: Place) =>
  attempt(moveCard(card, { ...beside(to) }, { look: to.look, said: () => `Reordered ${nameCards([card])}.` }));

/** Says where cards went, and why if that is not where the eye expects them. */
function Moved({ cards, move }: { cards: TileFragment[]; move: Move }) {
  const only = cards.length === 1 ? cards[0] : undefined;
  if (!only) return `${nameCards(cards)} went to ${moveTitle(move)}.`;
  const astray = only.status !== move.status;
  return (
    <>
      {nameCards(cards)} went to {astray ? label(only.status) : moveTitle(move)}.{' '}
      {astray && only.waitingOn[0] && waitText(only.waitingOn[0], only)} <CardLink id={only.id}>View</CardLink>
    </>
  );
}

interface Moving {
  cards: SeenFragment[];
  move: Move;
  to?: Place | null;
  /** The change that the move approves. */
  change?: ChangeAt;
}

/** One write for all the cards, so that they move together or not at all, and one Undo takes them back. */
async function moveAll({ cards, move, to, change }: Moving, details: Details = {}) {
  clearSelection();
  if (change) await sendLineComments(change);
  const input = { status: move.status, column: move.column, force: move.force, ...details };
  const effect: Effect = {
    look: { ...lookAfter(move), ...to?.look },
    said: (moved) => <Moved cards={moved} move={move} />,
  };
  const only = cards.length === 1 ? cards[0] : undefined;
  if (only) await moveCard(only, { ...input, ...beside(to), head: change?.head }, effect);
  else await editTogether(cards, input, effect);
}

const enters = (move: Move, status: Move['status']) => move.status === status && !move.within;

/** The other members whose open runs a move ends: on the card itself, or on its reviews. */
function stoppedBy({ currentRun, waitingOn }: SeenFragment, move: Move): string[] {
  const closes = enters(move, 'DONE') || enters(move, 'ARCHIVED');
  const reviewers = waitingOn.map(
    ({ kind, card }) => closes && kind === 'review' && card?.status === 'RUNNING' && card.assignee,
  );
  const names = [move.status !== 'RUNNING' && currentRun?.agent, ...reviewers].flatMap((member) =>
    member ? member.name : [],
  );
  return names.filter((name) => name !== workspaceNow()?.me.name);
}

export const goalArchived = 'The open cards of a goal are archived with it, and their runs are cancelled.';

/** What a person should know before a move. */
function warnings(cards: SeenFragment[], move: Move): string[] {
  const agents = new Set(cards.flatMap((card) => stoppedBy(card, move)));
  return [
    agents.size > 0 && `This cancels the run of ${[...agents].join(', ')}, which cannot be undone.`,
    enters(move, 'ARCHIVED') && cards.some(({ kind, status }) => kind === 'GOAL' && status !== 'DONE') && goalArchived,
    move.obstacle && `${messageOf(move.obstacle)}.`,
    move.force && 'The history will say that you forced it.',
    move.force && enters(move, 'READY') && 'That waives any open dependencies, and its time.',
  ].filter((text) => typeof text === 'string');
}

function MoveDialog(moving: Moving) {
  const { cards, move } = moving;
  const submit = (values: Values) => {
    const blockKind = values.choice('blockKind', blockKinds);
    return moveAll(moving, { note: values.optional('note'), blockKind, scheduledFor: values.time('scheduledFor') });
  };
  const warning = warnings(cards, move).join(' ');
  return (
    <FormDialog
      kind="move"
      subject={`${cards.map(({ id }) => id).join()}:${moveTitle(move)}`}
      start={{ blockKind: enters(move, 'BLOCKED') ? 'OTHER' : null }}
      title={`Move ${cards.length > 1 ? `${plural(cards.length, 'card')} ` : ''}to ${moveTitle(move)}`}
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
function askAndMove(moving: Moving) {
  const { cards, move } = moving;
  if (warnings(cards, move).length > 0 || enters(move, 'BLOCKED') || enters(move, 'SCHEDULED'))
    openDialog(<MoveDialog {...moving} />);
  else attempt(moveAll(moving));
}

/** A move to Done approves a card's change. So it is made only with that diff on screen, and names its commit. */
async function moveJudged(moving: Moving) {
  const drawn = drawnChanges.get();
  const { cardsById } = await request(ChangesOfDocument, { ids: moving.cards.map(({ id }) => id) });
  // Forcing a card to Done leaves its own change where it is.
  const card = cardsById.find((each) => judgedChange(each) && (!moving.move.force || each.kind === 'REVIEW'));
  const change = card && judgedChange(card);
  if (!change) askAndMove(moving);
  else if (moving.cards.length === 1 && isDrawn(change, drawn)) askAndMove({ ...moving, change });
  else {
    navigate(cardPath(card.id, location.search));
    toast(`Nothing was moved. Read the change of ${nameCards([card])} first, and approve it there.`);
  }
}

export function moveCards(cards: SeenFragment[], move: Move, to?: Place | null): void {
  const mayJudge = ({ status, kind, repo }: SeenFragment) =>
    kind === 'REVIEW' || (repo !== null && (status === 'REVIEW' || status === 'BLOCKED'));
  if (enters(move, 'DONE') && cards.some(mayJudge)) attempt(moveJudged({ cards, move, to }));
  else askAndMove({ cards, move, to });
}

/** For the button beside the work, which is pressed only while its diff is drawn. */
export async function approveCard(card: SeenFragment & HasChangeFragment): Promise<void> {
  const change = judgedChange(card);
  const move: Move = { status: 'DONE', force: false };
  if (warnings([card], move).length > 0) {
    askAndMove({ cards: [card], move, change });
    return;
  }
  if (change) await sendLineComments(change);
  await moveCard(card, { ...move, head: change?.head }, { said: () => `Approved ${nameCards([card])}.` });
}

export const archiveCards = (cards: SeenFragment[]) =>
  moveCards(cards, { status: 'ARCHIVED', force: cards.some(({ status }) => status === 'RUNNING') });
