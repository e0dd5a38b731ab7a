import { DndContext, DragOverlay } from '@dnd-kit/core';
import { useEffect, useLayoutEffect, useRef } from 'react';
import { focusedCard, tileOf } from '../card/targets';
import { useLimits, WipCount } from '../process/Wip';
import { StatusIcon } from '../ui/marks';
import { CellView, MoreCards } from './CellView';
import { laneKinds, laneOf, lanesOf, type Column } from './columns';
import type { Cell } from './drop';
import { cellUnderPointer, targetOf, useDragSensors } from './pointer';
import { TileFace } from './Tile';
import { useBoardKeys } from './useBoardKeys';
import { useLift, type Lift } from './useLift';

interface Props {
  board: string;
  columns: Column[];
  lanesBy: string;
  openCard?: string;
  showMore: (column: Column) => void;
}

/** The grid announces its own drags, for pointer and keyboard alike. */
const silence = () => undefined;
const accessibility = {
  restoreFocus: false,
  announcements: { onDragStart: silence, onDragOver: silence, onDragEnd: silence, onDragCancel: silence },
};
const autoScroll = { threshold: { x: 0.1, y: 0.1 } };

export function Grid({ board, columns, lanesBy, openCard, showMore }: Props) {
  const hasLanes = laneKinds.includes(lanesBy);
  const lanes = hasLanes ? lanesOf(columns, lanesBy) : [''];
  const cells = lanes.flatMap((lane) =>
    columns.map((column): Cell => ({
      ...column,
      lane,
      cards: column.cards.filter((card) => laneOf(card, lanesBy) === lane),
    })),
  );
  const lifting = useLift(board, cells);
  const limits = useLimits(board);
  const { lift } = lifting;
  useBoardKeys(cells, lifting);

  // A card that changes column is a new element, and the focus should go with it.
  const focused = useRef<string>(undefined);
  useLayoutEffect(() => {
    if (focused.current && document.activeElement === document.body)
      tileOf(focused.current)?.focus({ preventScroll: true });
  });

  useEffect(() => {
    if (openCard) tileOf(openCard)?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
  }, [openCard]);

  const widths = columns.map(({ cards }) => (cards.length > 0 ? 'var(--column)' : 'max-content'));
  const more = (column: Column, whenSeen: boolean) =>
    column.hasMore && (
      <MoreCards key={column.cards.length} column={column} whenSeen={whenSeen} onMore={() => showMore(column)} />
    );

  return (
    <DndContext
      sensors={useDragSensors()}
      collisionDetection={cellUnderPointer}
      accessibility={accessibility}
      autoScroll={autoScroll}
      onDragStart={({ active }) => lifting.pickUp(String(active.id), false)}
      onDragMove={({ collisions }) => lifting.aim(targetOf(collisions))}
      onDragEnd={({ collisions }) => lifting.drop(targetOf(collisions))}
      onDragCancel={lifting.cancel}
    >
      <ColumnJumps columns={columns} />
      <div
        className="grid"
        data-lanes={hasLanes}
        data-lifting={lift !== null}
        style={{ gridTemplateColumns: widths.join(' ') }}
        onFocus={() => (focused.current = focusedCard())}
        onBlur={() => {
          focused.current = undefined;
          if (lift?.byKeyboard) lifting.cancel();
        }}
      >
        {columns.map(({ key, name, title, status, count }) => (
          <h2 key={key} id={`column-${key}`} className="column-head">
            <StatusIcon status={status} />
            <span className="clip" title={title}>
              {title}
            </span>{' '}
            <WipCount shown={count} wip={limits.get(name)} />
          </h2>
        ))}
        {lanes.map((lane) => [
          hasLanes && (
            <h3 key={`lane ${lane}`} className="lane-head">
              <span>{lane || `No ${lanesBy}`}</span>
            </h3>
          ),
          cells
            .filter((cell) => cell.lane === lane)
            .map((cell, index) => {
              const column = columns[index];
              return (
                <CellView key={`${lane} ${cell.key}`} board={board} cell={cell} lift={lift} openCard={openCard}>
                  {!hasLanes && column && more(column, true)}
                </CellView>
              );
            }),
        ])}
        {hasLanes && columns.map((column) => <div key={column.key}>{more(column, false)}</div>)}
      </div>
      <DragOverlay dropAnimation={null}>
        {lift && !lift.byKeyboard && (
          <div className="tile carried">
            <div>
              <TileFace card={lift.card} />
            </div>
          </div>
        )}
      </DragOverlay>
      <p className="unseen" aria-live="assertive">
        {lift && announcement(lift, columns)}
      </p>
    </DndContext>
  );
}

function announcement({ card, home, target }: Lift, columns: Column[]): string {
  const column = columns.find(({ key }) => key === target?.key);
  if (!target || !column) return `${card.title} is over no column.`;
  const place = target.key === home.key ? `, place ${target.index + 1}` : '';
  return `${card.title} is over ${column.title}${place}. Arrows move it, Space drops it, Escape cancels.`;
}

/** Shows the count of every column, also of those that the screen has no room for, and scrolls to one. */
function ColumnJumps({ columns }: { columns: Column[] }) {
  return (
    <nav className="column-jumps" aria-label="Columns">
      {columns.map(({ key, title, status, count }) => (
        <button
          key={key}
          aria-label={`${title} ${count}`}
          onClick={() =>
            document.getElementById(`column-${key}`)?.scrollIntoView({ inline: 'start', block: 'nearest' })
          }
        >
          <StatusIcon status={status} />
          <span className="wide-only">{title}</span> {count}
        </button>
      ))}
    </nav>
  );
}
