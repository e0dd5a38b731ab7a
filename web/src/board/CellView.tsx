import { useDroppable } from '@dnd-kit/core';
import { useEffect, useEffectEvent, useRef, type ReactNode } from 'react';
import { useSignal } from '../api/signal';
import { selection } from '../card/targets';
import { label } from '../text/format';
import type { Column } from './columns';
import { accepts, placeAt, type Cell } from './drop';
import { Tile } from './Tile';
import type { Lift } from './useLift';

interface Props {
  cell: Cell;
  lift: Lift | null;
  openCard?: string;
  children: ReactNode;
}

export function CellView({ cell: { lane, status, cards }, lift, openCard, children }: Props) {
  // A drag changes status or order, never the assignee, project or kind, so a card stays in its lane.
  const inLane = lift?.lane === lane;
  const { setNodeRef, node } = useDroppable({
    id: `${lane} ${status}`,
    data: { status },
    disabled: lift !== null && !inLane,
  });
  const selected = useSignal(selection);

  const legal = lift?.powers ? inLane && accepts(lift.card, lift.powers, status) : undefined;
  const over = inLane && lift.target?.status === status;
  const place =
    over && legal && lift.target && lift.card.status === status ? placeAt(lift.card, cards, lift.target.index) : null;

  const inSight = over && lift.byKeyboard;
  useEffect(() => {
    const cell = node.current;
    if (inSight) (cell?.querySelector('[data-drop]') ?? cell)?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
  }, [inSight, place?.neighbour, node]);

  return (
    <div ref={setNodeRef} className="cell" data-legal={legal} data-over={over}>
      <ul aria-label={lane ? `${label(status)}, ${lane}` : label(status)}>
        {cards.map((card) => (
          <Tile
            key={card.id}
            card={card}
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
      aria-label={`Show more in ${label(column.status)}`}
      onClick={onMore}
    >
      Show more
    </button>
  );
}
