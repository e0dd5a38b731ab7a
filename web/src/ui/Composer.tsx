import { BareTextArea } from './fields';
import { Form } from './Form';
import type { DraftKind } from './formKinds';
import { Uploads, uploadsOf, useHasUploads } from './Uploads';

interface Props {
  kind: DraftKind;
  subject: string;
  label: string;
  action: string;
  onSend: (body: string, uploads: string[]) => Promise<unknown>;
  takesFiles?: boolean;
  /** For a box that can be put away. It gets a Cancel button. */
  onClose?: () => void;
  autoFocus?: boolean;
}

/** The box for a comment or a post. */
export function Composer({ label, onSend, onClose, autoFocus, takesFiles, ...form }: Props) {
  return (
    <Form
      {...form}
      onSubmit={async (values) => onSend(values.raw('text'), await uploadsOf(values))}
      onSent={onClose}
      onCancel={onClose}
      onLeave={onClose}
      aside={<small>Markdown. @name wakes an agent.</small>}
    >
      <Text label={label} autoFocus={autoFocus} />
      {takesFiles && <Uploads />}
    </Form>
  );
}

function Text({ label, autoFocus }: Pick<Props, 'label' | 'autoFocus'>) {
  const required = !useHasUploads();
  return (
    <BareTextArea name="text" aria-label={label} placeholder={`${label}…`} required={required} autoFocus={autoFocus} />
  );
}
