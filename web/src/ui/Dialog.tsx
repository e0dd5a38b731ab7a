import './dialog.css';
import { Fragment, useLayoutEffect, useRef, type ReactNode } from 'react';
import { Signal, useSignal } from '../api/signal';
import { Shield, shieldTap } from './Shield';
import { Toasts } from './toast';

const shown = new Signal<{ key: number; dialog: ReactNode } | null>(null);
let opened = 0;

/** Shows a dialog in place of any that is open. */
export function openDialog(dialog: ReactNode): void {
  shieldTap();
  shown.set({ key: ++opened, dialog });
}
export const closeDialog = () => shown.set(null);
export const isDialogOpen = () => shown.get() !== null;

/** Returns a function that closes the dialog that is open now, unless another has taken its place. */
export function dialogCloser(): () => void {
  const mine = shown.get();
  return () => {
    if (shown.get() === mine) closeDialog();
  };
}

const Overlays = () => (
  <>
    <Toasts />
    <Shield />
  </>
);

export function DialogHost() {
  const open = useSignal(shown);
  return open ? <Fragment key={open.key}>{open.dialog}</Fragment> : <Overlays />;
}

interface Props {
  title: string;
  className?: string;
  /** Set when a stray click outside would throw away what was typed. */
  keepOnOutsideClick?: boolean;
  children: ReactNode;
}

export function Dialog({ title, className = '', keepOnOutsideClick, children }: Props) {
  const ref = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    dialog?.querySelector<HTMLElement>('input, textarea, select, [type=submit]')?.focus();
    return () => dialog?.close();
  }, []);
  return (
    <dialog
      ref={ref}
      className={`dialog ${className}`}
      aria-label={title}
      onCancel={closeDialog}
      onClick={(event) => {
        if (event.target === event.currentTarget && !keepOnOutsideClick) closeDialog();
      }}
    >
      <div>{children}</div>
      {/* A modal dialog covers everything outside it. */}
      <Overlays />
    </dialog>
  );
}

/** A dialog that only shows something. */
export function InfoDialog({ title, children }: { title: string; children: ReactNode }) {
  return (
    <Dialog title={title} className="wide" keepOnOutsideClick>
      <div className="form">
        <h2>{title}</h2>
        {children}
        <footer>
          <button className="button" onClick={closeDialog}>
            Close
          </button>
        </footer>
      </div>
    </Dialog>
  );
}
