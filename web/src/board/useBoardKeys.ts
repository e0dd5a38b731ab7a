import { useEffect, useEffectEvent, useState } from 'react';
import { clearSelection, focusedCard, tileOf, toggleSelected } from '../card/targets';
import { useKeys } from '../ui/useKeys';
import { accepts, isOrdered, type Cell } from './drop';
import type { useLift } from './useLift';

type Step = -1 | 1;

/** The items that lie beyond `index` in a direction, nearest first. */
const beyond = <T>(items: T[], index: number, step: Step) =>
  step > 0 ? items.slice(index + 1) : items.slice(0, index).reverse();

/** Arrows move the focus among cards or, once Space has picked one up, the card among its legal targets. */
export function useBoardKeys(cells: Cell[], { lift, pickUp, aim, drop, cancel }: ReturnType<typeof useLift>) {
  const carry = (axis: 'x' | 'y', step: Step) => {
    if (!lift?.target || !lift.powers) return;
    const { home, target, powers } = lift;
    const row = cells.filter(
      (cell) => cell.lane === lift.lane && (cell.key === home.key || accepts(lift, powers, cell)),
    );
    const { card } = lift;
    const last = (cell: Cell) => cell.cards.filter(({ id }) => id !== card.id).length;
    const over = row.find(({ key }) => key === target.key);
    if (axis === 'x') {
      const [next] = beyond(
        row,
        row.findIndex(({ key }) => key === target.key),
        step,
      );
      if (next) aim({ key: next.key, index: Math.min(target.index, last(next)) });
    } else if (over && isOrdered(powers, over)) {
      aim({ ...target, index: Math.min(last(over), Math.max(0, target.index + step)) });
    }
  };

  const walk = (axis: 'x' | 'y', step: Step) => {
    const id = focusedCard();
    const holds = (card: { id: string }) => card.id === id;
    const cell = cells.find(({ cards }) => cards.some(holds));
    let next = cells.find(({ cards }) => cards.length > 0)?.cards[0];
    if (cell && axis === 'y') {
      const column = cells.filter(({ key }) => key === cell.key).flatMap(({ cards }) => cards);
      [next] = beyond(column, column.findIndex(holds), step);
    } else if (cell) {
      const row = cells.filter(({ lane, cards }) => lane === cell.lane && cards.length > 0);
      const cards = beyond(row, row.indexOf(cell), step)[0]?.cards ?? [];
      next = cards[cell.cards.findIndex(holds)] ?? cards.at(-1);
    }
    if (next) tileOf(next.id)?.focus();
  };

  const go = (axis: 'x' | 'y', step: Step) => () => {
    // In the panel, arrows scroll.
    if (document.activeElement?.closest('.panel')) return false;
    (lift ? carry : walk)(axis, step);
    return true;
  };
  const withFocused = (act: (id: string) => void) => () => {
    const id = focusedCard();
    if (id) act(id);
    return id !== undefined;
  };
  const dropHere = lift?.byKeyboard ? () => drop(lift.target) : undefined;

  const bindings: Record<string, (() => unknown) | undefined> = {
    ArrowLeft: go('x', -1),
    h: go('x', -1),
    ArrowRight: go('x', 1),
    l: go('x', 1),
    ArrowUp: go('y', -1),
    k: go('y', -1),
    ArrowDown: go('y', 1),
    j: go('y', 1),
    x: withFocused(toggleSelected),
    ' ': dropHere ?? withFocused((id) => pickUp(id, true)),
    Enter: dropHere,
    Escape: lift ? cancel : clearSelection,
  };

  // Until the server has said where a lifted card may go, keys wait. Then they act, one for each render.
  const [queued, setQueued] = useState<string[]>([]);
  const waiting = lift?.byKeyboard && lift.powers === undefined;
  const actOnNext = useEffectEvent(() => {
    bindings[queued[0] ?? '']?.();
    setQueued((keys) => keys.slice(1));
  });
  useEffect(() => {
    if (waiting || queued.length === 0) return;
    const timer = setTimeout(() => actOnNext());
    return () => clearTimeout(timer);
  }, [waiting, queued]);
  const queue = (key: string) => [key, () => setQueued((keys) => [...keys, key])] as const;
  useKeys(waiting || queued.length > 0 ? Object.fromEntries(Object.keys(bindings).map(queue)) : bindings);
}
