import { useDroppable } from '@dnd-kit/core';
import { useEffect, type ReactNode } from 'react';
import { useSignal } from '../api/signal';
import { selection } from '../card/targets';
import { accepts, isOrdered, placeAt, type Cell } from './drop';
import { Tile } from './Tile';
import type { Lift } from './useLift';

interface Props {
  board: string;
  cell: Cell;
  lift: Lift | null;
  openCard?: string;
  folded: boolean;
  children: ReactNode;
}

export function CellView({ board, cell, lift, openCard, folded, children }: Props) {
  const { lane, key, label, cards } = cell;
  // A drag changes column or order, never the assignee, project or kind, so a card stays in its lane.
  const inLane = lift?.lane === lane;
  const { setNodeRef, node } = useDroppable({
    id: `${lane} ${key}`,
    data: { key },
    disabled: lift !== null && !inLane,
  });
  const selected = useSignal(selection);

  const legal = lift?.powers ? inLane && accepts(lift, lift.powers, cell) : undefined;
  const over = inLane && lift.target?.key === key;
  const place =
    over && legal && lift.target && lift.powers && isOrdered(lift.powers, cell)
      ? placeAt(lift.card, cards, lift.target.index)
      : null;

  const inSight = over && lift.byKeyboard;
  useEffect(() => {
    const area = node.current;
    if (inSight) (area?.querySelector('[data-drop]') ?? area)?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
  }, [inSight, place?.neighbour, node]);

  return (
    <div
      ref={setNodeRef}
      className="cell"
      data-folded={folded}
      data-title={`${cell.title}  ${cell.count}`}
      data-legal={legal}
      data-over={over}
    >
      <ul aria-label={label}>
        {cards.map((card) => (
          <Tile
            key={card.id}
            card={card}
            placed={card.board.slug !== board}
            selected={selected.has(card.id)}
            open={card.id === openCard}
            lifted={card.id === lift?.card.id}
            dropSide={card.id === place?.neighbour ? place.side : undefined}
          />
        ))}
      </ul>
      {children}
    </div>
  );
}
