import { ChevronDown } from 'lucide-react';
import {
  CardFinishDocument,
  CardRedoDocument,
  CardReleaseDocument,
  type CardDetailFragment,
  type RunOutcome,
} from '../api/generated';
import { write } from '../api/queries';
import { request } from '../api/request';
import { subjectOf } from '../change/states';
import { CallDialog } from '../inbox/CallDialog';
import { columnTitle, movesOf, plainMove } from '../process/names';
import { label } from '../text/format';
import { openDialog } from '../ui/Dialog';
import { EnumOptions, Select, TextArea } from '../ui/fields';
import { FormDialog } from '../ui/Form';
import { StatusIcon } from '../ui/marks';
import type { Values } from '../ui/values';
import { editCard } from './edits';
import { approveCard, moveCards } from './moves';
import { RosterOptions } from './options';
import { pickAmongMoves } from './pickers';
import { PurgeButton } from './removal';

interface Props {
  card: CardDetailFragment;
}

const outcomes: RunOutcome[] = ['DONE', 'PARTIAL', 'BLOCKED', 'FAILED'];

/** What letting a card go is called, by the status that holds it. */
const letGoNames: Partial<Record<string, string>> = { TRIAGE: 'Accept', BLOCKED: 'Unblock', DONE: 'Reopen' };

/** A button for each verb that the server says this person may use. */
export function Verbs({ card }: Props) {
  const { id, status, verbs } = card;
  const moves = movesOf(card);
  // While a move is under way, the card has its new status and its old column.
  const title = card.column.status === status ? columnTitle(card.column) : label(status);
  const mover = (...targets: string[]) => {
    const move = plainMove(moves, targets);
    return move && (() => moveCards([card], move));
  };
  const verb = (name: string, run: () => void) => (verbs.includes(name) ? run : undefined);
  const release = () => openDialog(<ReleaseDialog card={card} />);
  const redo = () => openDialog(<RedoDialog card={card} />);
  const ask = () =>
    openDialog(<CallDialog card={id} mayBlock={moves.some((move) => move.status === 'BLOCKED' && !move.within)} />);

  const judging = status === 'REVIEW' || (status === 'READY' && subjectOf(card)?.status === 'REVIEW');
  const buttons: [string | undefined, (() => void) | undefined][] = [
    [card.blockKind === 'NEEDS_OWNER' ? 'Approve' : letGoNames[status], mover('READY', 'TODO')],
    [judging ? 'Approve' : undefined, mover('DONE') && (() => approveCard(card))],
    [judging ? undefined : 'Start', mover('RUNNING')],
    ['Finish…', verb('finish', () => openDialog(<FinishDialog card={card} />))],
    ['Release…', verb('release', release)],
    ['Request changes…', judging && mover('DONE') ? redo : verb('redo', redo)],
    ['Ask…', status === 'ARCHIVED' ? undefined : ask],
  ];
  return (
    <div className="row wrap">
      <button
        className="button"
        aria-label={`Status: ${title}`}
        disabled={moves.length === 0}
        onClick={() => pickAmongMoves([card], moves)}
      >
        <StatusIcon status={status} />
        {title}
        <ChevronDown />
      </button>
      {buttons.map(
        ([name, run]) =>
          name &&
          run && (
            <button key={name} className="button" onClick={run}>
              {name}
            </button>
          ),
      )}
      {verbs.includes('purge') && <PurgeButton card={card} />}
    </div>
  );
}

function FinishDialog({ card }: Props) {
  const finish = (values: Values) => {
    const result = values.optional('result');
    const check = values.optional('check');
    const input = {
      card: card.id,
      run: card.currentRun?.id,
      outcome: values.choice('outcome', outcomes) ?? 'DONE',
      result,
      reviewer: values.optional('reviewer'),
      verification: check ? { passed: check === 'passed', evidence: result } : null,
    };
    return editCard(card.id, request(CardFinishDocument, { input }));
  };
  return (
    <FormDialog title="Finish the run" action="Finish" onSubmit={finish}>
      <TextArea label="Result" name="result" />
      <div className="fields">
        <Select label="Outcome" name="outcome">
          <EnumOptions values={outcomes} />
        </Select>
        <Select label="Reviewer" name="reviewer">
          <option value="">Nobody</option>
          <RosterOptions />
        </Select>
        {(card.kind === 'VERIFY' || card.contract.verification) && (
          <Select label="Verification" name="check">
            <option value="">Not checked</option>
            <EnumOptions values={['passed', 'failed']} />
          </Select>
        )}
      </div>
    </FormDialog>
  );
}

function RedoDialog({ card }: Props) {
  const redo = (values: Values) =>
    write(CardRedoDocument, { input: { card: card.id, notes: values.text('notes'), expectedVersion: card.version } });
  return (
    <FormDialog title="Request changes" action="Send back" onSubmit={redo}>
      <TextArea label="What must change" name="notes" required hint="The next round’s context has these notes." />
    </FormDialog>
  );
}

function ReleaseDialog({ card: { id, currentRun } }: Props) {
  const release = () => editCard(id, request(CardReleaseDocument, { input: { card: id, run: currentRun?.id } }));
  return (
    <FormDialog title="Release the card?" action="Release" danger onSubmit={release}>
      <p>The run of {currentRun?.agent.name} ends now, and the card goes back to the queue.</p>
    </FormDialog>
  );
}
