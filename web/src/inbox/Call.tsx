import type { ReactNode } from 'react';
import { AttentionClearDocument, CardAnswerDocument, MemberResumeDocument, type CallFragment } from '../api/generated';
import { write } from '../api/queries';
import { request } from '../api/request';
import { Markdown } from '../text/Markdown';
import { SteadyList } from '../ui/SteadyList';
import { When } from '../ui/time';
import { attempt } from '../ui/toast';
import { CallOutcome } from './outcomes';
import { Reply } from './Reply';

/** An open question or call for attention, with the means to close it. */
export function Call({ card, call, outcome }: { card: string; call: CallFragment; outcome: ReactNode }) {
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

/** A card's open calls, in its panel. */
export function Calls({ card, calls }: { card: string; calls: CallFragment[] }) {
  return (
    <SteadyList label="Questions" className="posts" rowClass="notice call" items={calls} keyOf={({ id }) => id}>
      {(call, gone) => <Call card={card} call={call} outcome={gone && <CallOutcome card={card} call={call.id} />} />}
    </SteadyList>
  );
}
