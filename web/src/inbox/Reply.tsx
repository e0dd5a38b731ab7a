import './inbox.css';
import { useLayoutEffect, useState } from 'react';
import { refresh } from '../api/queries';
import { dropSent, useDraft } from '../ui/drafts';
import { Problem } from '../ui/notices';
import { holdReply, replyDraft } from './Unsent';

type Send = (text: string) => Promise<unknown>;

interface Props {
  card: string;
  /** What on that card it replies to. Each has a draft of its own. */
  to: string;
  label: string;
  required?: boolean;
  action: string;
  onSend: Send;
  /** Texts that one press sends, before whatever was typed. */
  options?: string[];
  /** Other things to do with the text. */
  others?: { action: string; onSend: Send }[];
}

/** Deals with something in place: a line of text, and the buttons that send it. */
export function Reply({ card, to, label, required, action, onSend, options = [], others = [] }: Props) {
  const draft = replyDraft(card, to);
  useLayoutEffect(() => holdReply(draft), [draft]);
  const [text, setText] = useDraft(draft);
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState<unknown>(null);
  const send = (write: Send, option = '') => {
    if (busy) return;
    setBusy(true);
    setError(null);
    const release = holdReply(draft);
    write(`${option}\n\n${text}`.trim())
      .then(() => {
        dropSent(draft, text);
        return refresh();
      })
      .catch(setError)
      .finally(() => {
        setBusy(false);
        release();
      });
  };
  return (
    <form
      className="reply"
      aria-busy={busy}
      onSubmit={(event) => {
        event.preventDefault();
        send(onSend);
      }}
    >
      {options.length > 0 && (
        <div className="options" role="group" aria-label="Suggested answers">
          {options.map((option) => (
            <button key={option} type="button" className="button" onClick={() => send(onSend, option)}>
              {option}
            </button>
          ))}
        </div>
      )}
      <textarea
        aria-label={label}
        placeholder={`${label}…`}
        rows={1}
        required={required}
        value={text}
        onChange={(event) => setText(event.target.value)}
        onKeyDown={(event) => {
          if (event.key === 'Enter' && (event.metaKey || event.ctrlKey)) event.currentTarget.form?.requestSubmit();
        }}
      />
      <div className="row">
        {others.toReversed().map((other) => (
          <button key={other.action} type="button" className="button" onClick={() => send(other.onSend)}>
            {other.action}
          </button>
        ))}
        <button className="button primary">{action}</button>
      </div>
      <Problem error={error} />
    </form>
  );
}
