import type { CardStatus, OpenMoveFragment } from '../api/generated';
import { label } from '../text/format';

/** A move to a status, and to one of its columns if it names one. */
export interface Move {
  status: CardStatus;
  force: boolean;
  column?: string;
  obstacle?: string | null;
  /** Set when the card has that status already, and only changes column. */
  within?: boolean;
}

/** A column that is named as its status reads as the status does. Any other reads as its team wrote it. */
export const columnTitle = ({ name, status }: { name: string; status: CardStatus }) =>
  name === status.toLowerCase() ? label(status) : name;

export const moveTitle = ({ column, status }: Move) => columnTitle({ name: column ?? status.toLowerCase(), status });

export const movesOf = (card: { status: CardStatus; moves: OpenMoveFragment[] }): Move[] =>
  card.moves.map((move) => ({ ...move, within: move.status === card.status }));

/** The unforced move into one of these statuses. It names no column, so the card lands in the entry one. */
export function plainMove(moves: Move[], statuses: string[]): Move | undefined {
  const open = moves.find((move) => !move.force && !move.within && statuses.includes(move.status));
  return open && { status: open.status, force: false };
}
