import type { ReactNode } from 'react';
import { useRefreshOn } from '../api/feed';
import { CardUndoDocument, UndoableDocument, type WrittenFragment } from '../api/generated';
import { refresh, useApi } from '../api/queries';
import { lastWrite, request } from '../api/request';
import { attempt, toast, toastWith } from '../ui/toast';
import { nameCards } from './names';

// Undo is the server's. Only the last write is offered, and only while the server says that it can be undone.

let offer: { answer: unknown; undo: () => void; dismiss?: () => void } | undefined;

export function forgetUndo(): void {
  offer?.dismiss?.();
  offer = undefined;
}

/** Takes the answer to a write of cards, and what to say of it. With nothing to say, only Ctrl Z offers to undo it. */
export function offerUndo(answer: unknown, cards: WrittenFragment[], said?: ReactNode): void {
  forgetUndo();
  const [card] = cards;
  if (!card?.verbs.includes('undo')) {
    if (said) toast(said);
    return;
  }
  const takeBack = async () => {
    const input = { card: card.id, expectedVersion: card.version, lastWrite: card.lastWrite };
    await request(CardUndoDocument, { input });
    toast(`Undone. ${nameCards(cards)} ${cards.length === 1 ? 'is as it was' : 'are as they were'}.`);
    await refresh();
  };
  const undo = () => {
    forgetUndo();
    attempt(takeBack());
  };
  offer = { answer, undo, dismiss: said ? toastWith(said, <UndoButton card={card} onClick={undo} />) : undefined };
}

function UndoButton({ card, onClick }: { card: WrittenFragment; onClick: () => void }) {
  const { data, isFetchedAfterMount } = useApi(UndoableDocument, { id: card.id });
  useRefreshOn(UndoableDocument, ({ kind }) => kind !== 'heartbeat', 1000);
  const now = isFetchedAfterMount ? data?.card : undefined;
  if (now && (now.version !== card.version || now.lastWrite !== card.lastWrite || !now.verbs.includes('undo')))
    return null;
  return (
    <button className="button" onClick={onClick}>
      Undo
    </button>
  );
}

/** Undoes this tab's last write, once it has been answered, and never an earlier one. */
export function undoLast(): void {
  const decide = (answer: unknown) =>
    // After the write's own code has had the answer.
    setTimeout(() => {
      if (offer && offer.answer === answer) offer.undo();
      else toast('There is nothing that can be undone.');
    });
  void Promise.resolve(lastWrite.get()).then(decide, decide);
}
