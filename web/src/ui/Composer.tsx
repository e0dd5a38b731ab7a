import { BareTextArea } from './fields';
import { Form } from './Form';
import type { DraftKind } from './formKinds';

interface Props {
  kind: DraftKind;
  subject: string;
  label: string;
  action: string;
  onSend: (body: string) => Promise<unknown>;
  /** For a box that can be put away. It gets a Cancel button. */
  onClose?: () => void;
  autoFocus?: boolean;
}

/** The box for a comment or a post. */
export function Composer({ label, onSend, onClose, autoFocus, ...form }: Props) {
  return (
    <Form
      {...form}
      onSubmit={(values) => onSend(values.raw('text'))}
      onSent={onClose}
      onCancel={onClose}
      onLeave={onClose}
      aside={<small>Markdown. @name wakes an agent.</small>}
    >
      <BareTextArea name="text" aria-label={label} placeholder={`${label}…`} required autoFocus={autoFocus} />
    </Form>
  );
}
