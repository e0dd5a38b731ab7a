import { CircleAlert, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { messageOf } from '../api/request';
import { Signal, useSignal } from '../api/signal';

interface Toast {
  id: number;
  content: ReactNode;
  failed: boolean;
  undo?: () => void;
}

const toasts = new Signal<Toast[]>([]);
let made = 0;

const dismiss = (id: number) => toasts.set(toasts.get().filter((toast) => toast.id !== id));

function show(content: ReactNode, failed: boolean, undo?: () => void) {
  const id = ++made;
  toasts.set([...toasts.get().slice(-2), { id, content, failed, undo }]);
  setTimeout(() => dismiss(id), failed || undo ? 12_000 : 5000);
  return id;
}

export const toast = (content: ReactNode) => void show(content, false);
export const toastError = (error: unknown) => void show(messageOf(error), true);

/** Lets an action run on, and says why if it fails. */
export const attempt = (action: Promise<unknown>) => void action.catch(toastError);

let undoable: (() => void)[] = [];

/** Says what was done, with the means to take it back. */
export function offerUndo(content: ReactNode, takeBack: () => Promise<unknown>): void {
  const undo = () => {
    undoable = undoable.filter((other) => other !== undo);
    dismiss(id);
    attempt(takeBack().then(() => toast('Undone.')));
  };
  const id = show(content, false, undo);
  undoable = [...undoable.slice(-19), undo];
}

export const undoLast = () => undoable.at(-1)?.();
export const forgetUndo = () => void (undoable = []);

export function Toasts() {
  return (
    <div className="toasts" aria-live="polite">
      {useSignal(toasts).map(({ id, content, failed, undo }) => (
        <div key={id} className="toast" role={failed ? 'alert' : undefined}>
          {failed && <CircleAlert className="danger" />}
          <span>{content}</span>
          {undo && (
            <button className="button" onClick={undo}>
              Undo
            </button>
          )}
          <button className="icon-button" aria-label="Dismiss" onClick={() => dismiss(id)}>
            <X />
          </button>
        </div>
      ))}
    </div>
  );
}
