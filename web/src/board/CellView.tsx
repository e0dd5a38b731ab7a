import { useDroppable } from '@dnd-kit/core';
import { useEffect, useEffectEvent, useRef, type ReactNode } from 'react';
import { useSignal } from '../api/signal';
import { selection } from '../card/targets';
import type { Column } from './columns';
import { accepts, placeAt, type Cell } from './drop';
import { Tile } from './Tile';
import type { Lift } from './useLift';

interface Props {
  board: string;
  cell: Cell;
  lift: Lift | null;
  openCard?: string;
  children: ReactNode;
}

export function CellView({ board, cell, lift, openCard, children }: Props) {
  const { lane, key, title, cards } = cell;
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
    over && legal && lift.target && lift.home.key === key ? placeAt(lift.card, cards, lift.target.index) : null;

  const inSight = over && lift.byKeyboard;
  useEffect(() => {
    const area = node.current;
    if (inSight) (area?.querySelector('[data-drop]') ?? area)?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
  }, [inSight, place?.neighbour, node]);

  return (
    <div ref={setNodeRef} className="cell" data-legal={legal} data-over={over}>
      <ul aria-label={lane ? `${title}, ${lane}` : title}>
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

interface MoreProps {
  column: Column;
  /** Also reads on when the button scrolls into view. */
  whenSeen: boolean;
  onMore: () => void;
}

export function MoreCards({ column, whenSeen, onMore }: MoreProps) {
  const button = useRef<HTMLButtonElement>(null);
  const onSeen = useEffectEvent(onMore);
  useEffect(() => {
    if (!whenSeen || !button.current) return;
    const observer = new IntersectionObserver((entries) => {
      if (entries.some((entry) => entry.isIntersecting)) onSeen();
    });
    observer.observe(button.current);
    return () => observer.disconnect();
  }, [whenSeen]);
  return (
    <button
      ref={button}
      className="button quiet show-more"
      aria-label={`Show more in ${column.title}`}
      onClick={onMore}
    >
      Show more
    </button>
  );
}
