import { CircleAlert, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { messageOf } from '../api/request';
import { Signal, useSignal } from '../api/signal';

interface Toast {
  id: number;
  content: ReactNode;
  failed: boolean;
  action?: ReactNode;
}

const toasts = new Signal<Toast[]>([]);
let made = 0;

const dismiss = (id: number) => toasts.set(toasts.get().filter((toast) => toast.id !== id));

function show(content: ReactNode, failed: boolean, action?: ReactNode) {
  const id = ++made;
  toasts.set([...toasts.get().slice(-2), { id, content, failed, action }]);
  setTimeout(() => dismiss(id), failed || action ? 12_000 : 5000);
  return () => dismiss(id);
}

export const toast = (content: ReactNode) => void show(content, false);
export const toastError = (error: unknown) => void show(messageOf(error), true);

/** A toast with a button. Returns the function that takes it away. */
export const toastWith = (content: ReactNode, action: ReactNode) => show(content, false, action);

/** Lets an action run on, and says why if it fails. */
export const attempt = (action: Promise<unknown>) => void action.catch(toastError);

export function Toasts() {
  return (
    <div className="toasts" aria-live="polite">
      {useSignal(toasts).map(({ id, content, failed, action }) => (
        <div key={id} className="toast" role={failed ? 'alert' : undefined} data-steady>
          {failed && <CircleAlert className="danger" />}
          <span>{content}</span>
          {action}
          <button className="icon-button" aria-label="Dismiss" onClick={() => dismiss(id)}>
            <X />
          </button>
        </div>
      ))}
    </div>
  );
}
