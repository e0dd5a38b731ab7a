import { CardMoveDocument, type CardMoveInput, type CardStatus } from '../api/generated';
import { request } from '../api/request';
import { label, plural, shortId } from '../text/format';
import { openDialog } from '../ui/Dialog';
import { EnumOptions, Input, Select } from '../ui/fields';
import { FormDialog } from '../ui/Form';
import { toast } from '../ui/toast';
import type { Values } from '../ui/values';
import { CardLink } from './CardLink';
import { editCard, editEach } from './edits';
import { blockKinds } from './enums';
import { clearSelection } from './targets';
import { waitText } from './waits';

export interface Move {
  status: CardStatus;
  force: boolean;
}

async function moveCard(input: CardMoveInput & Move, announce: boolean) {
  const { card: id, status } = input;
  const look = {
    status,
    waitingOn: [],
    blockKind: null,
    ...(status === 'DONE' && { completedAt: new Date().toISOString() }),
  };
  const card = await editCard(id, request(CardMoveDocument, { input }), look);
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

function moveAll(ids: string[], move: Omit<CardMoveInput, 'card'> & Move) {
  clearSelection();
  editEach(ids, (card) => moveCard({ card, ...move }, ids.length === 1));
}

function MoveDialog({ ids, move }: { ids: string[]; move: Move }) {
  const submit = async (values: Values) => {
    const details = {
      ...move,
      note: values.optional('note'),
      blockKind: values.choice('blockKind', blockKinds),
      scheduledFor: values.time('scheduledFor'),
    };
    const [card] = ids;
    if (card && ids.length === 1) await moveCard({ card, ...details }, true);
    else moveAll(ids, details);
  };
  const subject = ids.length > 1 ? `${plural(ids.length, 'card')} ` : '';
  return (
    <FormDialog
      title={`Move ${subject}to ${label(move.status)}`}
      action={move.force ? 'Force the move' : 'Move'}
      danger={move.force}
      onSubmit={submit}
    >
      {move.force && (
        <p>
          {move.status === 'ARCHIVED'
            ? 'This card is running. Archiving it cancels the run.'
            : 'This card is still waiting. Forcing it waives its open dependencies and its time.'}
        </p>
      )}
      {move.status === 'SCHEDULED' && (
        <Input
          label="Until"
          name="scheduledFor"
          type="datetime-local"
          hint="With no time, it is parked until someone moves it."
        />
      )}
      <Input label={move.status === 'BLOCKED' ? 'Reason' : 'Note'} name="note" />
      {move.status === 'BLOCKED' && (
        <Select label="Kind" name="blockKind">
          <EnumOptions values={blockKinds} />
        </Select>
      )}
    </FormDialog>
  );
}

/** Moves cards, first asking for what the move needs: a reason, a time, or consent to force it. */
export function moveCards(ids: string[], move: Move): void {
  if (move.force || move.status === 'BLOCKED' || move.status === 'SCHEDULED')
    openDialog(<MoveDialog ids={ids} move={move} />);
  else moveAll(ids, move);
}

export const archiveCards = (ids: string[]) => moveCards(ids, { status: 'ARCHIVED', force: false });
