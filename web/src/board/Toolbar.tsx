import { ListFilter, Pause, Play, Settings2, SquareCheck } from 'lucide-react';
import { useEffect, useEffectEvent, useRef, useState } from 'react';
import { Link } from 'wouter';
import { BoardPauseDocument, BoardResumeDocument, type BoardSettingsFragment } from '../api/generated';
import { write } from '../api/queries';
import { clearSelection } from '../card/targets';
import { managesBoard, useWorkspace } from '../shell/workspace';
import { SlugOptions } from '../ui/fields';
import { attempt } from '../ui/toast';
import { useKeys } from '../ui/useKeys';
import { isFiltered, type View } from './filter';
import { FilterChips } from './FilterChips';
import { laneKinds } from './lanes';
import { ViewsButton } from './savedViews';
import { noFilters } from './view';

interface Props {
  board: BoardSettingsFragment | undefined;
  view: View;
  setView: (change: Partial<View>) => void;
  selecting: boolean;
  setSelecting: (selecting: boolean) => void;
}

export function Toolbar({ board, view, setView, selecting, setSelecting }: Props) {
  const { me, boards } = useWorkspace();
  const [unfolded, setUnfolded] = useState(false);
  const filtered = isFiltered(view) || view.archived !== '';
  const manages = board !== undefined && managesBoard(me, board);

  return (
    <div className="toolbar">
      <select
        className="quiet board-switcher"
        aria-label="Board"
        value={board?.slug ?? ''}
        onChange={(event) => setView({ board: event.target.value, label: [] })}
      >
        {!board && <option value="">Choose a board</option>}
        <SlugOptions items={boards} />
      </select>
      <TextFilter value={view.q} onChange={(q) => setView({ q })} />
      <button
        className="icon-button narrow-only"
        aria-label="Filters"
        aria-expanded={unfolded}
        data-set={filtered}
        onClick={() => setUnfolded(!unfolded)}
      >
        <ListFilter />
      </button>
      <button
        className="icon-button touch-only"
        aria-label="Select cards"
        aria-pressed={selecting}
        onClick={() => {
          setSelecting(!selecting);
          clearSelection();
        }}
      >
        <SquareCheck />
      </button>
      <div className="filters" data-unfolded={unfolded}>
        <FilterChips view={view} />
        <button
          className="button chip"
          aria-pressed={view.archived !== ''}
          onClick={() => setView({ archived: view.archived ? '' : '1' })}
        >
          Archived
        </button>
        {filtered && (
          <button className="button quiet" onClick={() => setView(noFilters)}>
            Clear
          </button>
        )}
        <span className="grow" />
        <ViewsButton view={view} />
        <select
          className="chip"
          aria-label="Layout"
          data-set={view.lanes !== '' || view.layout !== ''}
          value={view.layout || view.lanes}
          onChange={({ target: { value } }) =>
            setView(value === 'list' ? { layout: value, lanes: '' } : { layout: '', lanes: value })
          }
        >
          <option value="">Columns</option>
          <option value="list">List</option>
          {laneKinds.map((by) => (
            <option key={by} value={by}>
              Lanes by {by}
            </option>
          ))}
        </select>
        {manages && !board.paused && (
          <button
            className="button chip"
            title="Stop agents from claiming cards here"
            onClick={() => attempt(write(BoardPauseDocument, { input: { board: board.slug } }))}
          >
            <Pause />
            Pause
          </button>
        )}
        {board && (
          <Link
            href={`/settings?board=${board.slug}`}
            className="icon-button"
            aria-label="Board settings"
            title="Columns, labels and flows"
          >
            <Settings2 />
          </Link>
        )}
      </div>
      {board?.paused && (
        <p className="notice paused row">
          <span className="grow">This board is paused: agents claim nothing here. Open runs go on.</span>
          {manages && (
            <button
              className="button"
              onClick={() => attempt(write(BoardResumeDocument, { input: { board: board.slug } }))}
            >
              <Play />
              Resume
            </button>
          )}
        </p>
      )}
    </div>
  );
}

const typingPauseMs = 150;

function TextFilter({ value, onChange }: { value: string; onChange: (text: string) => void }) {
  const input = useRef<HTMLInputElement>(null);
  useKeys({ '/': () => input.current?.select() });

  // What is typed reaches the URL after a pause, and until then is held here.
  const [typed, setTyped] = useState<string | null>(null);
  const commit = useEffectEvent((text: string) => {
    onChange(text);
    setTyped(null);
  });
  useEffect(() => {
    if (typed === null) return;
    const timer = setTimeout(() => commit(typed), typingPauseMs);
    return () => clearTimeout(timer);
  }, [typed]);

  return (
    <input
      ref={input}
      className="text-filter"
      type="search"
      aria-label="Filter by text"
      placeholder="Filter cards"
      value={typed ?? value}
      onChange={(event) => setTyped(event.target.value)}
      onKeyDown={({ key, currentTarget }) => {
        if (key === 'Escape' || key === 'Enter') currentTarget.blur();
      }}
    />
  );
}
