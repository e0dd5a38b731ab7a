import { ChevronDown } from 'lucide-react';
import { useRef, useState } from 'react';
import {
  ApprovalWithdrawDocument,
  CardFinishDocument,
  CardRedoDocument,
  CardReleaseDocument,
  type CardDetailFragment,
  type RunOutcome,
} from '../api/generated';
import { request } from '../api/request';
import { judgedChange, useUnread } from '../change/drawn';
import { sendLineComments, useUnsentLines } from '../change/lineComments';
import { askToRevert, TryAgainDialog } from '../change/revert';
import { subjectOf } from '../change/states';
import { CallDialog } from '../inbox/CallDialog';
import { columnTitle, movesOf, plainMove } from '../process/names';
import { label } from '../text/format';
import { openDialog } from '../ui/Dialog';
import { EnumOptions, Select, TextArea } from '../ui/fields';
import { FormDialog } from '../ui/Form';
import { StatusIcon } from '../ui/marks';
import { attempt } from '../ui/toast';
import { Uploads } from '../ui/Uploads';
import type { Values } from '../ui/values';
import { AnyAgentOption } from './anyAgent';
import { awaitsConsent } from './asSeen';
import { editCard } from './edits';
import { sendFiles } from './files';
import { approveCard, moveCards } from './moves';
import { nameCards } from './names';
import { RosterOptions } from './options';
import { pickAmongMoves } from './pickers';
import { PurgeButton } from './removal';
import { shownCards } from './targets';

interface Props {
  card: CardDetailFragment;
}

const outcomes: RunOutcome[] = ['DONE', 'PARTIAL', 'BLOCKED', 'FAILED'];

/** What letting a card go is called, by the status that holds it. */
const letGoNames: Partial<Record<string, string>> = { TRIAGE: 'Accept', BLOCKED: 'Unblock', DONE: 'Reopen' };

function letGoName({ status, blockKind, takeover, kind }: CardDetailFragment) {
  if (takeover && status === 'BLOCKED') return takeover.approved ? undefined : 'Hand back';
  if (blockKind !== 'NEEDS_OWNER') return letGoNames[status];
  return kind === 'REVERT' ? 'Give it to its agent' : 'Approve';
}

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

  const withdraw = () => {
    const write = request(ApprovalWithdrawDocument, { input: { card: id, expectedVersion: card.version } });
    attempt(editCard(id, write, { said: () => `${nameCards([card])} will not land until you approve it.` }));
  };

  const change = judgedChange(card);
  const unread = useUnread(change);
  const judging =
    status === 'REVIEW' || (['READY', 'RUNNING'].includes(status) && subjectOf(card)?.status === 'REVIEW');
  const reverted = card.waitingOn.some(({ kind }) => kind === 'reverted');
  const buttons: [name: string | undefined, run: (() => void) | undefined, disabled?: boolean][] = [
    [reverted ? undefined : letGoName(card), mover('READY', 'TODO')],
    [reverted ? 'Try again…' : undefined, mover('READY', 'TODO') && (() => openDialog(<TryAgainDialog card={card} />))],
    ['Revert…', verb('revert', () => attempt(askToRevert(id)))],
    [judging ? 'Approve' : undefined, mover('DONE') && (() => attempt(approveCard(card))), unread],
    ['Withdraw approval', verb('withdraw', withdraw)],
    [judging ? undefined : 'Start', mover('RUNNING')],
    // A finish would pass the review without naming its commit.
    [judging ? undefined : 'Finish…', verb('finish', () => openDialog(<FinishDialog card={card} />))],
    ['Release…', verb('release', release)],
    ['Request changes…', judging && mover('DONE') ? redo : verb('redo', redo)],
    ['Ask…', status === 'ARCHIVED' ? undefined : ask],
  ];
  return (
    <div
      className="row wrap verbs"
      data-steady={`${status} ${change?.head ?? ''} ${awaitsConsent(card) ? card.version : ''}`}
    >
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
        ([name, run, disabled]) =>
          name &&
          run && (
            <button key={name} className="button" disabled={disabled} onClick={run}>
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
    <FormDialog
      kind="finish"
      subject={card.id}
      start={{ outcome: 'DONE' }}
      title="Finish the run"
      action="Finish"
      onSubmit={finish}
    >
      <TextArea label="Result" name="result" />
      <div className="fields">
        <Select label="Outcome" name="outcome">
          <EnumOptions values={outcomes} />
        </Select>
        <Select label="Reviewer" name="reviewer">
          <option value="">Nobody</option>
          <AnyAgentOption />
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
  const change = judgedChange(card);
  const [onLines] = useState(useUnsentLines(change?.card).length > 0);
  const tried = useRef(false);
  const redo = async (values: Values) => {
    // A refusal has said what changed, so the next try is for the card as it is drawn now. The commit stays the same.
    const { version } = (tried.current ? shownCards.get(card.id) : undefined) ?? card;
    tried.current = true;
    await sendFiles((subjectOf(card) ?? card).id, values);
    if (change) await sendLineComments(change);
    const notes = values.optional('notes') ?? 'See the comments on its lines.';
    const input = { card: card.id, notes, expectedVersion: version, head: change?.head };
    await editCard(card.id, request(CardRedoDocument, { input }));
  };
  const hint = `The next round’s context has these notes${onLines ? ', and your comments on lines' : ''}.`;
  return (
    <FormDialog kind="redo" subject={card.id} title="Request changes" action="Send back" onSubmit={redo}>
      <TextArea label="What must change" name="notes" required={!onLines} hint={hint} />
      <Uploads />
    </FormDialog>
  );
}

function ReleaseDialog({ card: { id, currentRun } }: Props) {
  const release = () => editCard(id, request(CardReleaseDocument, { input: { card: id, run: currentRun?.id } }));
  return (
    <FormDialog kind="confirm" title="Release the card?" action="Release" danger onSubmit={release}>
      <p>The run of {currentRun?.agent.name} ends now, and the card goes back to the queue.</p>
    </FormDialog>
  );
}
