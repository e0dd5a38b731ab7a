import { dropSent, useDraft } from './drafts';
import { Form } from './Form';

interface Props {
  /** Names the draft, which is kept until it has been sent. */
  draft: string;
  label: string;
  action: string;
  onSend: (body: string) => Promise<unknown>;
  /** Gives it a Cancel button. */
  onCancel?: () => void;
  /** For a box that was opened on request: it takes the focus, and Escape closes it. */
  onLeave?: () => void;
}

/** The box for a comment or a post. */
export function Composer({ draft, label, action, onSend, onCancel, onLeave }: Props) {
  const [text, setText] = useDraft(draft);
  const send = async () => {
    await onSend(text);
    dropSent(draft, text);
  };
  const cancel =
    onCancel &&
    (() => {
      setText('');
      onCancel();
    });
  return (
    <Form
      action={action}
      onSubmit={send}
      onCancel={cancel}
      onLeave={onLeave}
      aside={<small>Markdown. @name wakes an agent.</small>}
    >
      <textarea
        aria-label={label}
        placeholder={`${label}…`}
        required
        autoFocus={onLeave !== undefined}
        value={text}
        onChange={(event) => setText(event.target.value)}
      />
    </Form>
  );
}
