import { AttentionClearDocument, CardAnswerDocument, type CallFragment } from '../api/generated';
import { requestOnce } from '../api/request';
import { Markdown } from '../text/Markdown';
import { When } from '../ui/time';
import { kinds } from './kinds';
import { Reply } from './Reply';

/** An open question or call for attention, with the means to close it. */
export function Call({ card, call }: { card: string; call: CallFragment }) {
  const { id, isQuestion, options } = call;
  const answer = (text: string) => requestOnce(CardAnswerDocument, { card, question: id, answer: text });
  const clear = (text: string) => requestOnce(AttentionClearDocument, { card, attention: id, resolution: text });
  return (
    <>
      <small>
        <b>{call.raisedBy.name}</b> {isQuestion ? 'asked' : 'called on'} {call.member?.name ?? 'anyone'} ·{' '}
        <When time={call.createdAt} />
        {call.blocking && ' · blocks the card'}
      </small>
      <Markdown text={call.reason} />
      {isQuestion ? (
        <Reply
          draft={`answer:${id}`}
          label={options.length > 0 ? 'Another answer' : 'Your answer'}
          required
          options={options}
          action={kinds.QUESTION.action}
          onSend={answer}
        />
      ) : (
        <Reply draft={`clear:${id}`} label="What came of it" required action={kinds.ATTENTION.action} onSend={clear} />
      )}
    </>
  );
}
