import { useEffect, useRef, useState, type ReactNode, type Ref } from 'react';
import { messageOf } from '../api/request';
import { closeDialog, Dialog, dialogCloser } from './Dialog';
import { keepDraft } from './formDraft';
import { Values } from './values';

interface FormProps {
  /** The submit button's text. */
  action: string;
  /** If it rejects, the form stays as typed and shows why. */
  onSubmit: (values: Values) => Promise<unknown>;
  /** For its Cancel button, which discards what was typed. */
  onCancel?: () => void;
  /** For Escape, which does not. */
  onLeave?: () => void;
  ref?: Ref<HTMLFormElement>;
  danger?: boolean;
  /** Goes at the start of the row of buttons. */
  aside?: ReactNode;
  children?: ReactNode;
}

export function Form({ action, onSubmit, onCancel, onLeave, ref, danger, aside, children }: FormProps) {
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState<string | null>(null);
  return (
    <form
      ref={ref}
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
        } else if (event.key === 'Escape' && onLeave && !event.defaultPrevented) {
          event.preventDefault();
          onLeave();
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

type DialogProps = Omit<FormProps, 'onLeave' | 'ref'> & { title: string; wide?: boolean };

/** A form in a dialog, which closes when it has been submitted. Left by Escape or a reload, it keeps what was typed. */
export function FormDialog({ title, wide, onSubmit, onCancel, children, ...form }: DialogProps) {
  const element = useRef<HTMLFormElement>(null);
  const discard = useRef<() => void>(undefined);
  useEffect(() => {
    if (element.current) discard.current = keepDraft(element.current, title);
  }, [title]);
  const cancel = () => {
    discard.current?.();
    onCancel?.();
    closeDialog();
  };
  const submit = async (values: Values) => {
    const close = dialogCloser();
    await onSubmit(values);
    discard.current?.();
    close();
  };
  return (
    <Dialog title={title} className={wide ? 'wide' : ''} keepOnOutsideClick>
      <Form {...form} ref={element} onSubmit={submit} onCancel={cancel} onLeave={closeDialog}>
        <h2>{title}</h2>
        {children}
      </Form>
    </Dialog>
  );
}
