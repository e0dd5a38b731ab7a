import { Form } from './Form';
import { useDraft } from './useDraft';

interface Props {
  /** Names the draft, which is kept until it has been sent. */
  draft: string;
  label: string;
  action: string;
  onSend: (body: string) => Promise<unknown>;
  /** For a box that was opened on request, and so takes the focus. */
  onCancel?: () => void;
}

/** The box for a comment or a post. */
export function Composer({ draft, label, action, onSend, onCancel }: Props) {
  const [text, setText] = useDraft(draft);
  const send = async () => {
    await onSend(text);
    setText('');
  };
  return (
    <Form action={action} onSubmit={send} onCancel={onCancel} aside={<small>Markdown. @name wakes an agent.</small>}>
      <textarea
        aria-label={label}
        placeholder={`${label}…`}
        required
        autoFocus={onCancel !== undefined}
        value={text}
        onChange={(event) => setText(event.target.value)}
      />
    </Form>
  );
}
