import './inbox.css';
import { useState } from 'react';
import { refresh } from '../api/queries';
import { Problem } from '../ui/notices';
import { useDraft } from '../ui/useDraft';

type Send = (text: string) => Promise<unknown>;

interface Props {
  /** Names the draft, which is kept until it has been sent. */
  draft: string;
  label: string;
  required?: boolean;
  action: string;
  onSend: Send;
  /** Texts that one press sends. */
  options?: string[];
  /** Other things to do with the text. */
  others?: { action: string; onSend: Send }[];
}

/** Deals with something in place: a line of text, and the buttons that send it. */
export function Reply({ draft, label, required, action, onSend, options = [], others = [] }: Props) {
  const [text, setText] = useDraft(draft);
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState<unknown>(null);
  const send = (write: Send, words = text.trim()) => {
    if (busy) return;
    setBusy(true);
    setError(null);
    write(words)
      .then(() => {
        setText('');
        return refresh();
      })
      .catch(setError)
      .finally(() => setBusy(false));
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
