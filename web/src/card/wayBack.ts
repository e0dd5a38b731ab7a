import type { CardMoveInput, CardStatus, SeenFragment } from '../api/generated';

const waiting: CardStatus[] = ['TODO', 'SCHEDULED', 'READY'];

/** The move that puts a card back where it was. Null if none can: a review is over once it has been left. */
export function wayBack(
  was: SeenFragment,
  now: SeenFragment,
): (Partial<CardMoveInput> & { status: CardStatus }) | null {
  const { status } = was;
  const back = { status, column: was.columnName };
  if (now.status === status) return { status, column: was.columnName ?? status.toLowerCase() };
  if (status === 'REVIEW' || now.status === 'REVIEW' || (was.kind === 'REVIEW' && now.status === 'DONE')) return null;

  const via: CardStatus[] = now.status === 'ARCHIVED' ? [now.completedAt ? 'DONE' : 'TRIAGE'] : [];
  const from = via[0] ?? now.status;
  if (from === status) return back;
  if (!waiting.includes(from) && !['TODO', 'READY', 'DONE', 'ARCHIVED'].includes(status)) via.push('READY');
  if (status === 'BLOCKED') return { ...back, via, blockKind: was.blockKind, note: was.blockReason };
  return { ...back, via, scheduledFor: status === 'SCHEDULED' ? was.scheduledFor : null };
}
