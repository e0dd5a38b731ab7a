import type { ReactNode } from 'react';
import { openDialog } from './Dialog';
import { FormDialog } from './Form';

interface Props {
  /** The text of this button and of the one that confirms. */
  action: string;
  question: string;
  onConfirm: () => Promise<unknown>;
  /** What will happen. */
  children: ReactNode;
}

/** A button for what cannot be undone. It asks first. */
export function Confirm({ action, question, onConfirm, children }: Props) {
  const ask = () =>
    openDialog(
      <FormDialog title={question} action={action} danger onSubmit={onConfirm}>
        <p>{children}</p>
      </FormDialog>,
    );
  return (
    <button type="button" className="button quiet danger" onClick={ask}>
      {action}
    </button>
  );
}
