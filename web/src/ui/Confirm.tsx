import { Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { openDialog } from './Dialog';
import { FormDialog } from './Form';

interface Props {
  /** The text of this button and of the one that confirms. */
  action: string;
  /** Draws the button as a bin, named by the question. */
  icon?: boolean;
  question: string;
  onConfirm: () => Promise<unknown>;
  /** What will happen. */
  children: ReactNode;
}

/** A button for what cannot be undone. It asks first. */
export function Confirm({ action, icon, question, onConfirm, children }: Props) {
  const ask = () =>
    openDialog(
      <FormDialog kind="confirm" title={question} action={action} danger onSubmit={onConfirm}>
        <p>{children}</p>
      </FormDialog>,
    );
  if (icon)
    return (
      <button type="button" className="icon-button" aria-label={question} title={action} onClick={ask}>
        <Trash2 />
      </button>
    );
  return (
    <button type="button" className="button quiet danger" onClick={ask}>
      {action}
    </button>
  );
}
