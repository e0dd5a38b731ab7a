import { DndContext, DragOverlay } from '@dnd-kit/core';
import { useEffect, useEffectEvent, useLayoutEffect, useRef, useState } from 'react';
import { focusedCard, noteDrawn, tileOf } from '../card/targets';
import { useLimits, WipCount } from '../process/Wip';
import { StatusIcon } from '../ui/marks';
import { ShowMore } from '../ui/notices';
import { useStored } from '../ui/stored';
import { CellView } from './CellView';
import { isQueue, type Column } from './columns';
import type { Cell } from './drop';
import type { View } from './filter';
import { laneOf, useLanes, type Lane } from './lanes';
import { cellUnderPointer, targetOf, useDragSensors } from './pointer';
import { TileFace } from './Tile';
import { useBoardKeys } from './useBoardKeys';
import { useLift, type Lift } from './useLift';

interface Props {
  view: View;
  columns: Column[];
  reading: string | null;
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

/** A lane shows so many cards of a column, until it is asked for all. */
const laneDepth = 10;

export function Grid({ view, columns, reading, openCard, showMore }: Props) {
  const { board } = view;
  const lanes = useLanes(view, columns);
  const list = view.layout === 'list' && !lanes;
  const [foldedKeys, setFolded] = useStored<string>(`folded:${board}`);
  const [wholeLanes, setWholeLanes] = useState<string[]>([]);
  const isEmpty = ({ cards, hasMore }: Column) => cards.length === 0 && !hasMore;
  // What is searched for is never folded away.
  const isFolded = (column: Column) => isEmpty(column) || (foldedKeys.includes(column.key) && !view.q);
  const cardsIn = (column: Column, lane?: Lane) =>
    lane ? column.cards.filter((card) => laneOf(card, view.lanes) === lane.key) : column.cards;
  const cellOf = (column: Column, lane?: Lane): Cell => ({
    ...column,
    lane: lane?.key ?? '',
    label: lane ? `${column.title}, ${lane.title}` : column.title,
    cards: isFolded(column)
      ? []
      : cardsIn(column, lane).slice(0, !lane || wholeLanes.includes(lane.key) ? undefined : laneDepth),
  });
  const cells = (lanes ?? [undefined]).flatMap((lane) => columns.map((column) => cellOf(column, lane)));
  const lifting = useLift(board, cells);
  const limits = useLimits(board);
  const { lift } = lifting;
  useBoardKeys(cells, lifting);
  useLayoutEffect(() => noteDrawn(cells.flatMap(({ cards }) => cards)));
  useLayoutEffect(() => () => noteDrawn([]), []);

  // A card that changes column is a new element, and the focus should go with it.
  const focused = useRef<string>(undefined);
  useLayoutEffect(() => {
    if (focused.current && document.activeElement === document.body)
      tileOf(focused.current)?.focus({ preventScroll: true });
  });

  useEffect(() => {
    if (openCard) tileOf(openCard)?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
  }, [openCard]);

  const showFirstCards = useEffectEvent(() => {
    if (!openCard && matchMedia('(width < 720px)').matches) scrollTo(columns.find((column) => !isFolded(column))?.key);
  });
  useLayoutEffect(() => {
    if (reading) showFirstCards();
  }, [reading]);

  const toggle = ({ key }: Column) =>
    setFolded(foldedKeys.includes(key) ? foldedKeys.filter((other) => other !== key) : [...foldedKeys, key]);
  const head = (column: Column) => (
    <h2 key={`head ${column.key}`} id={`column-${column.key}`} className="column-head" data-folded={isFolded(column)}>
      <button
        aria-expanded={!isFolded(column)}
        disabled={isEmpty(column)}
        title={column.title}
        onClick={() => toggle(column)}
      >
        <StatusIcon status={column.status} />
        <span className="clip">{column.title}</span> <WipCount shown={column.count} wip={limits.get(column.name)} />
      </button>
    </h2>
  );
  const more = (column: Column) =>
    column.hasMore &&
    !isFolded(column) && (
      <ShowMore
        key={column.cards.length}
        name={`Show more in ${column.title}`}
        whenSeen={!lanes && !list}
        onClick={() => showMore(column)}
      >
        Show more
      </ShowMore>
    );
  const body = (column: Column, lane?: Lane) => {
    const cell = cellOf(column, lane);
    const hidden = isFolded(column) ? 0 : cardsIn(column, lane).length - cell.cards.length;
    return (
      <CellView
        key={`${cell.lane} ${cell.key}`}
        board={board}
        cell={cell}
        lift={lift}
        openCard={openCard}
        folded={isFolded(column)}
      >
        {!lane && more(column)}
        {lane && hidden > 0 && (
          <ShowMore onClick={() => setWholeLanes([...wholeLanes, lane.key])}>{hidden} more</ShowMore>
        )}
      </CellView>
    );
  };
  const laneHead = (lane: Lane) => {
    const read = columns.flatMap((column) => cardsIn(column, lane)).length;
    const partial = columns.some(({ hasMore }) => hasMore) && lane.count !== undefined && read < lane.count;
    return (
      <h3 key={`lane ${lane.key}`} className="lane-head">
        <span>
          {lane.title}{' '}
          <small>
            {lane.count?.toLocaleString('en')}
            {partial && `, of which ${read} are read so far`}
          </small>
        </span>
      </h3>
    );
  };
  const widths = columns.map((column) => (isFolded(column) ? 'var(--folded)' : 'var(--column)'));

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
        data-layout={lanes ? 'lanes' : list ? 'list' : 'columns'}
        data-lifting={lift !== null}
        style={list ? undefined : { gridTemplateColumns: widths.join(' ') }}
        onFocus={() => (focused.current = focusedCard())}
        onBlur={() => {
          focused.current = undefined;
          if (lift?.byKeyboard) lifting.cancel();
        }}
      >
        {list ? columns.flatMap((column) => [head(column), body(column)]) : columns.map(head)}
        {!list && !lanes && columns.map((column) => body(column))}
        {lanes?.flatMap((lane) => [laneHead(lane), ...columns.map((column) => body(column, lane))])}
        {lanes && columns.map((column) => <div key={column.key}>{more(column)}</div>)}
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

const scrollTo = (key = '') =>
  document.getElementById(`column-${key}`)?.scrollIntoView({ inline: 'start', block: 'nearest' });

function announcement({ card, target }: Lift, columns: Column[]): string {
  const column = columns.find(({ key }) => key === target?.key);
  if (!target || !column) return `${card.title} is over no column.`;
  const place = isQueue(column.status) ? `, place ${target.index + 1}` : '';
  return `${card.title} is over ${column.title}${place}. Arrows move it, Space drops it, Escape cancels.`;
}

/** Shows the count of every column, also of those that the screen has no room for, and scrolls to one. */
function ColumnJumps({ columns }: { columns: Column[] }) {
  return (
    <nav className="column-jumps" aria-label="Columns">
      {columns.map(({ key, title, status, count }) => (
        <button key={key} aria-label={`${title} ${count}`} onClick={() => scrollTo(key)}>
          <StatusIcon status={status} />
          <span className="wide-only">{title}</span> {count}
        </button>
      ))}
    </nav>
  );
}
