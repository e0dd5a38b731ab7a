import { useState } from 'react';
import { CardPowersDocument, CardReorderDocument, type TileFragment } from '../api/generated';
import { request } from '../api/request';
import { editCard } from '../card/edits';
import { moveCards } from '../card/moves';
import { label } from '../text/format';
import { attempt, toastError } from '../ui/toast';
import { accepts, moveFor, placeAt, type Cell, type Powers, type Target } from './drop';

/** A card that has been picked up, by pointer or keyboard. */
export interface Lift {
  card: TileFragment;
  lane: string;
  target: Target | null;
  byKeyboard: boolean;
  /** Asked for when it was picked up. `powers` is set once the answer is here. */
  asked: Promise<Powers | null>;
  powers?: Powers | null;
}

export function useLift(cells: Cell[]) {
  const [lift, setLift] = useState<Lift | null>(null);

  const pickUp = (id: string, byKeyboard: boolean) => {
    const cell = cells.find(({ cards }) => cards.some((card) => card.id === id));
    const index = cell?.cards.findIndex((card) => card.id === id) ?? -1;
    const card = cell?.cards[index];
    if (!cell || !card) return;
    const asked = request(CardPowersDocument, { id }).then(
      (data) => data.card,
      (error: unknown) => {
        toastError(error);
        return null;
      },
    );
    setLift({ card, lane: cell.lane, target: { status: cell.status, index }, byKeyboard, asked });
    void asked.then((powers) => setLift((now) => (now?.asked === asked ? { ...now, powers } : now)));
  };

  const aim = (target: Target | null) =>
    setLift((now) => (now && JSON.stringify(now.target) !== JSON.stringify(target) ? { ...now, target } : now));

  const cancel = () => setLift(null);

  const drop = (target: Target | null) => {
    cancel();
    if (!lift || !target) return;
    const { card, lane, asked } = lift;
    const home = cells.find((cell) => cell.lane === lane && cell.status === card.status)?.cards ?? [];
    void asked.then((powers) => {
      if (!powers) return;
      const move = moveFor(powers, target.status);
      const place = placeAt(card, home, target.index);
      if (target.status !== card.status) {
        if (move) moveCards([card.id], move);
        else toastError(refusal(card, target, powers));
      } else if (place && accepts(card, powers, card.status)) {
        const input = { card: card.id, [place.side]: place.neighbour };
        attempt(editCard(card.id, request(CardReorderDocument, { input }), place.look));
      }
    });
  };

  return { lift, pickUp, aim, drop, cancel };
}

function refusal(card: TileFragment, { status }: Target, { moves }: Powers): string {
  const open = [...new Set(moves.map((move) => label(move.status)))].join(', ');
  return `This card cannot go from ${label(card.status)} to ${label(status)}. ${open ? `Open to you: ${open}.` : 'No move is open to you.'}`;
}
