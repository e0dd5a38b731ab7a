import type { ReactNode } from 'react';
import { Link } from 'wouter';
import {
  AttentionClearDocument,
  CardAnswerDocument,
  MemberResumeDocument,
  type CallFragment,
  type CardDetailFragment,
} from '../api/generated';
import { write } from '../api/queries';
import { request } from '../api/request';
import { Markdown } from '../text/Markdown';
import { SteadyList } from '../ui/SteadyList';
import { When } from '../ui/time';
import { attempt } from '../ui/toast';
import { CallOutcome } from './outcomes';
import { Reply, type ReplyAction } from './Reply';

interface Props {
  card: string;
  call: CallFragment;
  outcome: ReactNode;
  /** For a call that only a decision ends: the inbox's buttons, or outside the inbox none. */
  choices?: ReplyAction[];
}

/** An open question or call for attention, with the means to close it. */
export function Call({ card, call, outcome, choices }: Props) {
  const { id, isQuestion, options, stoppedAgent } = call;
  const answer = (text: string) => request(CardAnswerDocument, { input: { card, question: id, answer: text } });
  const clear = (text: string) => request(AttentionClearDocument, { input: { card, attention: id, resolution: text } });
  return (
    <>
      <small>
        <b>{call.raisedByBoard ? 'The board' : call.raisedBy.name}</b> {isQuestion ? 'asked' : 'called on'}{' '}
        {call.member?.name ?? 'anyone'} · <When time={call.createdAt} />
        {call.blocking && ' · blocks the card'}
      </small>
      <Markdown text={call.reason} breaks />
      {stoppedAgent ? (
        outcome || (
          <div className="row" data-steady>
            <button
              className="button primary"
              onClick={() => attempt(write(MemberResumeDocument, { input: { member: stoppedAgent.name } }))}
            >
              Resume {stoppedAgent.name}
            </button>
          </div>
        )
      ) : choices?.length === 0 ? (
        outcome || <DecideInInbox />
      ) : choices ? (
        <Reply card={card} to={id} label="A note" actions={choices} outcome={outcome} />
      ) : (
        <Reply
          card={card}
          to={id}
          label={isQuestion ? (options.length > 0 ? 'Another answer, or a note' : 'Your answer') : 'What came of it'}
          required
          options={options}
          actions={[isQuestion ? { label: 'Answer', send: answer } : { label: 'Clear', send: clear }]}
          outcome={outcome}
        />
      )}
    </>
  );
}

export const DecideInInbox = () => (
  <div className="row">
    <Link href="/inbox" className="button">
      Decide in the inbox
    </Link>
  </div>
);

/** A card's open calls, in its panel. */
export function Calls({ card: { id: card, openAttention: calls, waitingOn } }: { card: CardDetailFragment }) {
  const stranded = waitingOn.some(({ kind }) => kind === 'stack_dropped' || kind === 'abandoned_dependency');
  return (
    <SteadyList label="Questions" className="posts" rowClass="notice call" items={calls} keyOf={({ id }) => id}>
      {(call, gone) => (
        <Call
          card={card}
          call={call}
          choices={stranded && call.raisedByBoard ? [] : undefined}
          outcome={gone && <CallOutcome card={card} call={call.id} />}
        />
      )}
    </SteadyList>
  );
}
