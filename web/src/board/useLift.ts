import { useState } from 'react';
import { CardPowersDocument, type TileFragment } from '../api/generated';
import { request } from '../api/request';
import { moveCards, reorderCard } from '../card/moves';
import { moveTitle } from '../process/names';
import { toastError } from '../ui/toast';
import { isOrdered, moveFor, placeAt, type Cell, type Held, type Powers, type Target } from './drop';

/** A card that has been picked up, by pointer or keyboard. */
export interface Lift extends Held {
  card: TileFragment;
  lane: string;
  target: Target | null;
  byKeyboard: boolean;
  /** Asked for when it was picked up. `powers` is set once the answer is here. */
  asked: Promise<Powers | null>;
  powers?: Powers | null;
}

export function useLift(board: string, cells: Cell[]) {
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
    const placed = card.board.slug !== board;
    setLift({ card, home: cell, placed, lane: cell.lane, target: { key: cell.key, index }, byKeyboard, asked });
    void asked.then((powers) => setLift((now) => (now?.asked === asked ? { ...now, powers } : now)));
  };

  const aim = (target: Target | null) =>
    setLift((now) => (now && JSON.stringify(now.target) !== JSON.stringify(target) ? { ...now, target } : now));

  const cancel = () => setLift(null);

  const drop = (target: Target | null) => {
    cancel();
    if (!lift || !target) return;
    const { card, lane, asked } = lift;
    const cell = cells.find((each) => each.lane === lane && each.key === target.key);
    const land = (powers: Powers | null) => {
      if (!powers || !cell) return;
      const move = moveFor(lift, powers, cell);
      const to = isOrdered(powers, cell) ? placeAt(card, cell.cards, target.index) : null;
      if (cell.key === lift.home.key) {
        if (to) reorderCard(card, to);
      } else if (move) moveCards([card], move, lift.placed ? null : to);
      else toastError(refusal(lift, cell, powers));
    };
    if (lift.powers === undefined) void asked.then(land);
    else land(lift.powers);
  };

  return { lift, pickUp, aim, drop, cancel };
}

function refusal({ home }: Held, { title }: Cell, { moves }: Powers): string {
  const open = [...new Set(moves.map(moveTitle))].join(', ');
  return `This card cannot go from ${home.title} to ${title}. ${open ? `Open to you: ${open}.` : 'No move is open to you.'}`;
}
