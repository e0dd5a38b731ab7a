import { AttentionClearDocument, CardAnswerDocument, MemberResumeDocument, type CallFragment } from '../api/generated';
import { write } from '../api/queries';
import { request } from '../api/request';
import { Markdown } from '../text/Markdown';
import { When } from '../ui/time';
import { attempt } from '../ui/toast';
import { Reply } from './Reply';

/** An open question or call for attention, with the means to close it. */
export function Call({ card, call }: { card: string; call: CallFragment }) {
  const { id, isQuestion, options, stoppedAgent } = call;
  const answer = (text: string) => request(CardAnswerDocument, { input: { card, question: id, answer: text } });
  const clear = (text: string) => request(AttentionClearDocument, { input: { card, attention: id, resolution: text } });
  return (
    <>
      <small>
        <b>{call.raisedBy.name}</b> {isQuestion ? 'asked' : 'called on'} {call.member?.name ?? 'anyone'} ·{' '}
        <When time={call.createdAt} />
        {call.blocking && ' · blocks the card'}
      </small>
      <Markdown text={call.reason} breaks />
      {stoppedAgent ? (
        <div className="row">
          <button
            className="button primary"
            onClick={() => attempt(write(MemberResumeDocument, { input: { member: stoppedAgent.name } }))}
          >
            Resume {stoppedAgent.name}
          </button>
        </div>
      ) : isQuestion ? (
        <Reply
          card={card}
          to={id}
          label={options.length > 0 ? 'Another answer, or a note' : 'Your answer'}
          required
          options={options}
          action="Answer"
          onSend={answer}
        />
      ) : (
        <Reply card={card} to={id} label="What came of it" required action="Clear" onSend={clear} />
      )}
    </>
  );
}
