import { CircleAlert, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { messageOf } from '../api/request';
import { Signal, useSignal } from '../api/signal';

interface Toast {
  id: number;
  content: ReactNode;
  failed: boolean;
}

const toasts = new Signal<Toast[]>([]);
let made = 0;

const dismiss = (id: number) => toasts.set(toasts.get().filter((toast) => toast.id !== id));

function show(content: ReactNode, failed: boolean) {
  const id = ++made;
  toasts.set([...toasts.get().slice(-2), { id, content, failed }]);
  setTimeout(() => dismiss(id), failed ? 12_000 : 5000);
}

export const toast = (content: ReactNode) => show(content, false);
export const toastError = (error: unknown) => show(messageOf(error), true);

/** Lets an action run on, and says why if it fails. */
export const attempt = (action: Promise<unknown>) => void action.catch(toastError);

export function Toasts() {
  return (
    <div className="toasts" aria-live="polite">
      {useSignal(toasts).map(({ id, content, failed }) => (
        <div key={id} className="toast" role={failed ? 'alert' : undefined}>
          {failed && <CircleAlert className="danger" />}
          <span>{content}</span>
          <button className="icon-button" aria-label="Dismiss" onClick={() => dismiss(id)}>
            <X />
          </button>
        </div>
      ))}
    </div>
  );
}
