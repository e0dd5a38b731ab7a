import { useState, type ReactNode } from 'react';
import { messageOf } from '../api/request';
import { closeDialog, Dialog, dialogCloser } from './Dialog';
import { Values } from './values';

interface FormProps {
  /** The submit button's text. */
  action: string;
  /** If it rejects, the form stays as typed and shows why. */
  onSubmit: (values: Values) => Promise<unknown>;
  onCancel?: () => void;
  danger?: boolean;
  /** Goes at the start of the row of buttons. */
  aside?: ReactNode;
  children?: ReactNode;
}

export function Form({ action, onSubmit, onCancel, danger, aside, children }: FormProps) {
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState<string | null>(null);
  return (
    <form
      className="form"
      onSubmit={(event) => {
        event.preventDefault();
        if (busy) return;
        setBusy(true);
        setError(null);
        onSubmit(new Values(new FormData(event.currentTarget)))
          .catch((cause: unknown) => setError(messageOf(cause)))
          .finally(() => setBusy(false));
      }}
      onKeyDown={(event) => {
        if (event.key === 'Enter' && (event.metaKey || event.ctrlKey)) {
          event.preventDefault();
          event.currentTarget.requestSubmit();
        } else if (event.key === 'Escape' && onCancel) {
          event.preventDefault();
          onCancel();
        }
      }}
    >
      {children}
      {error !== null && (
        <p className="notice failed" role="alert">
          {error}
        </p>
      )}
      <footer>
        {aside && <div className="aside">{aside}</div>}
        {onCancel && (
          <button type="button" className="button" onClick={onCancel}>
            Cancel
          </button>
        )}
        <button type="submit" className={danger ? 'button destructive' : 'button primary'} aria-busy={busy}>
          {action}
        </button>
      </footer>
    </form>
  );
}

type DialogProps = Omit<FormProps, 'onCancel'> & { title: string; wide?: boolean };

/** A form in a dialog, which closes when it has been submitted. */
export function FormDialog({ title, wide, onSubmit, children, ...form }: DialogProps) {
  const submit = async (values: Values) => {
    const close = dialogCloser();
    await onSubmit(values);
    close();
  };
  return (
    <Dialog title={title} className={wide ? 'wide' : ''} keepOnOutsideClick>
      <Form {...form} onSubmit={submit} onCancel={closeDialog}>
        <h2>{title}</h2>
        {children}
      </Form>
    </Dialog>
  );
}
