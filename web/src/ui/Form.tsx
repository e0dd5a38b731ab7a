import { createContext, use, useEffect, useRef, useState, type ReactNode } from 'react';
import { FormProvider } from 'react-hook-form';
import { closeDialog, Dialog, dialogCloser, openDialog } from './Dialog';
import { draftName, isSame, readDraft, writeDraft, type Draft, type Fields } from './drafts';
import { Clash } from './editOf';
import { DraftContext } from './fields';
import type { FormName } from './formKinds';
import { Problem } from './notices';
import { shieldTap } from './Shield';
import { toastError } from './toast';
import { useDraftForm } from './useDraftForm';
import { fieldsOf, Values, type Start } from './values';

/** If it rejects, the form stays as typed and shows why. */
export type Submit = (values: Values) => Promise<unknown>;

type FormProps = FormName & {
  start?: Start;
  /** The submit button's text. A form with several outcomes has none, and `buttons` instead. */
  action?: ReactNode;
  onSubmit?: Submit;
  buttons?: ReactNode;
  /** Set by `editOf`. */
  edits?: boolean;
  /** Called once it has been sent, unless more was typed meanwhile. */
  onSent?: () => void;
  /** For its Cancel button, which discards what was typed. */
  onCancel?: () => void;
  /** For Escape, which does not. */
  onLeave?: () => void;
  danger?: boolean;
  className?: string;
  /** Goes at the start of the row of buttons. */
  aside?: ReactNode;
  children?: ReactNode;
};

const SendContext = createContext<(submit: Submit) => void>(() => undefined);

/** Takes what was sent out of a draft, and leaves what has been typed since. */
function unsent(now: Draft, sent: Fields): Draft {
  const typed = { ...now.base };
  for (const [name, value] of Object.entries(now.typed)) {
    const before = sent[name];
    if (isSame(value, before)) continue;
    if (Array.isArray(value) && Array.isArray(before)) {
      typed[name] = value.filter((item) => !before.includes(item));
      continue;
    }
    const goesOn = typeof value === 'string' && typeof before === 'string' && value.startsWith(before);
    typed[name] = goesOn ? value.slice(before.length).trimStart() : value;
  }
  return { base: now.base, typed };
}

/** Every form of the pages. It keeps its draft, is sent once at a time, and shows a refusal beside its buttons. */
export function Form(props: FormProps) {
  const name = props.subject === undefined ? null : draftName(props.kind, props.subject);
  return <FormOf key={name} name={name} {...props} />;
}

function FormOf({ name, ...props }: FormProps & { name: string | null }) {
  const { kind, action, onSubmit, buttons, edits, onSent, onCancel, onLeave, danger, aside, children } = props;
  const { form, loaded, draft } = useDraftForm(name, fieldsOf(props.start ?? {}));
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState<unknown>(null);
  const footer = useRef<HTMLElement>(null);
  useEffect(() => {
    if (error) footer.current?.scrollIntoView({ block: 'nearest' });
  }, [error]);

  const sendDraft = async (submit: Submit, sent: Draft) => {
    try {
      await submit(new Values(sent, name ?? ''));
    } catch (cause) {
      if (cause instanceof Clash && name) writeDraft(name, cause.draft);
      throw cause;
    }
    const now = name && readDraft(name);
    if (now) writeDraft(name, edits ? { base: sent.typed, typed: now.typed } : unsent(now, sent.typed));
    if (!name || !readDraft(name)) onSent?.();
  };
  const send = (submit: Submit) => {
    if (busy) return;
    setBusy(true);
    setError(null);
    const sending = sendDraft(submit, draft());
    shieldTap(sending);
    // A form that was left meanwhile has no footer for the refusal.
    sending
      .catch((cause: unknown) => (footer.current ? setError(cause) : toastError(cause)))
      .finally(() => setBusy(false));
  };
  const cancel = () => {
    if (name) writeDraft(name, null);
    onCancel?.();
  };

  return (
    // eslint-disable-next-line no-restricted-syntax -- This is the one form.
    <form
      className={props.className ?? 'form'}
      data-form={kind}
      aria-busy={busy}
      onSubmit={(event) => {
        event.preventDefault();
        if (onSubmit) send(onSubmit);
        else setError('Nothing was sent. Choose one of the buttons.');
      }}
      onInvalidCapture={({ target }) =>
        target instanceof Element && target.closest('details')?.setAttribute('open', '')
      }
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
      <FormProvider {...form}>
        <DraftContext value={loaded}>
          <SendContext value={send}>
            {children}
            <footer ref={footer} data-steady={kind === 'reply' ? '' : undefined}>
              <Problem error={error} />
              {aside && <div className="aside">{aside}</div>}
              {onCancel && (
                <button type="button" className="button" onClick={cancel}>
                  Cancel
                </button>
              )}
              {buttons}
              {action && (
                <button type="submit" className={danger ? 'button destructive' : 'button primary'} aria-busy={busy}>
                  {action}
                </button>
              )}
            </footer>
          </SendContext>
        </DraftContext>
      </FormProvider>
    </form>
  );
}

interface SendProps {
  onSend: Submit;
  primary?: boolean;
  disabled?: boolean;
  /** What it does that cannot be undone. It then asks first. */
  warning?: string;
  children: string;
}

/** Sends the form that it is in, with an outcome of its own. No key stands for it. */
export function SendButton({ onSend, primary, warning, ...button }: SendProps) {
  const send = use(SendContext);
  // The form itself shows what comes of it.
  const go = () => Promise.resolve(onSend).then(send);
  const ask = () =>
    openDialog(
      <FormDialog kind="confirm" title={`${button.children}?`} action={button.children} danger onSubmit={go}>
        <p>{warning}</p>
      </FormDialog>,
    );
  const className = primary ? 'button primary' : 'button';
  return <button type="button" className={className} onClick={warning ? ask : () => send(onSend)} {...button} />;
}

type DialogProps = FormProps & { title: string; wide?: boolean; action: ReactNode; onSubmit: Submit };

/** A form in a dialog, which closes when it has been submitted. */
export function FormDialog({ title, wide, onSubmit, children, ...form }: DialogProps) {
  const submit = async (values: Values) => {
    const close = dialogCloser();
    await onSubmit(values);
    close();
  };
  return (
    <Dialog title={title} className={wide ? 'wide' : ''} keepOnOutsideClick>
      <Form {...form} onSubmit={submit} onCancel={closeDialog} onLeave={closeDialog}>
        <h2>{title}</h2>
        {children}
      </Form>
    </Dialog>
  );
}
