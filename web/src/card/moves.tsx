import { CardMoveDocument, type CardMoveInput } from '../api/generated';
import { messageOf, request } from '../api/request';
import { moveTitle, type Move } from '../process/names';
import { label, plural, shortId } from '../text/format';
import { openDialog } from '../ui/Dialog';
import { EnumOptions, Input, Select } from '../ui/fields';
import { FormDialog } from '../ui/Form';
import { toast } from '../ui/toast';
import type { Values } from '../ui/values';
import { CardLink } from './CardLink';
import { editCard, editEach, editTogether } from './edits';
import { blockKinds } from './enums';
import { clearSelection } from './targets';
import { waitText } from './waits';

type Details = Pick<CardMoveInput, 'note' | 'blockKind' | 'scheduledFor'>;

const lookAfter = ({ status, column, within }: Move) => ({
  status,
  columnName: column ?? null,
  ...(!within && { waitingOn: [], blockKind: null }),
  ...(!within && status === 'DONE' && { completedAt: new Date().toISOString() }),
});

async function moveCard(id: string, move: Move, details: Details, announce: boolean) {
  const { status, column, force } = move;
  const input = { card: id, status, column, force, ...details };
  const card = await editCard(id, request(CardMoveDocument, { input }), lookAfter(move));
  // Say so when the card is not where the eye expects it.
  if (announce && (card.status !== status || status === 'ARCHIVED')) {
    toast(
      <>
        <CardLink id={id}>{shortId(id)}</CardLink> went to {label(card.status)}.{' '}
        {card.waitingOn[0] && waitText(card.waitingOn[0], card)}
      </>,
    );
  }
}

function moveAll(ids: string[], move: Move, details: Details = {}) {
  clearSelection();
  const { status, column, force } = move;
  if (ids.length > 1 && !details.blockKind && !details.scheduledFor)
    editTogether(ids, { status, column, force, note: details.note }, lookAfter(move));
  else editEach(ids, (card) => moveCard(card, move, details, ids.length === 1));
}

const enters = (move: Move, status: Move['status']) => move.status === status && !move.within;

function MoveDialog({ ids, move }: { ids: string[]; move: Move }) {
  const submit = async (values: Values) => {
    const details = {
      note: values.optional('note'),
      blockKind: values.choice('blockKind', blockKinds),
      scheduledFor: values.time('scheduledFor'),
    };
    const [card] = ids;
    if (card && ids.length === 1) await moveCard(card, move, details, true);
    else moveAll(ids, move, details);
  };
  const subject = ids.length > 1 ? `${plural(ids.length, 'card')} ` : '';
  return (
    <FormDialog
      title={`Move ${subject}to ${moveTitle(move)}`}
      action={move.force ? 'Force the move' : 'Move'}
      danger={move.force}
      onSubmit={submit}
    >
      {move.obstacle && (
        <p>
          {messageOf(move.obstacle)}. The card’s history will say that you forced it
          {move.status === 'READY' && !move.within && ', and any open dependencies and its time are waived'}.
        </p>
      )}
      {move.force && !move.obstacle && (
        <p>
          {move.status === 'ARCHIVED'
            ? 'This card is running. Archiving it cancels the run.'
            : 'This card is still waiting. Forcing it waives its open dependencies and its time.'}
        </p>
      )}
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

/** Moves cards, first asking for what the move needs: a reason, a time, or consent to force it. */
export function moveCards(ids: string[], move: Move): void {
  if (move.force || enters(move, 'BLOCKED') || enters(move, 'SCHEDULED'))
    openDialog(<MoveDialog ids={ids} move={move} />);
  else moveAll(ids, move);
}

export const archiveCards = (ids: string[]) => moveCards(ids, { status: 'ARCHIVED', force: false });
