import { ListFilter, Pause, Play, Settings2, SquareCheck } from 'lucide-react';
import { useEffect, useEffectEvent, useRef, useState, type ReactNode } from 'react';
import { Link } from 'wouter';
import { BoardPauseDocument, BoardResumeDocument, type BoardSettingsFragment } from '../api/generated';
import { write } from '../api/queries';
import { kinds } from '../card/enums';
import { FeatureOptions, RosterOptions } from '../card/options';
import { clearSelection } from '../card/targets';
import { useWorkspace } from '../shell/workspace';
import { EnumOptions, SlugOptions } from '../ui/fields';
import { attempt } from '../ui/toast';
import { useKeys } from '../ui/useKeys';
import { laneKinds } from './columns';
import { filterNames, nobody, type View } from './filter';
import { noFilters } from './view';

interface Props {
  board: BoardSettingsFragment | undefined;
  view: View;
  setView: (change: Partial<View>) => void;
  selecting: boolean;
  setSelecting: (selecting: boolean) => void;
}

export function Toolbar({ board, view, setView, selecting, setSelecting }: Props) {
  const { boards, projects, teams } = useWorkspace();
  const [unfolded, setUnfolded] = useState(false);
  const filtered = filterNames.some((name) => view[name]);

  const filter = (name: keyof View, title: string, options: ReactNode, resets: Partial<View> = {}) => (
    <select
      className="chip"
      aria-label={name === 'lanes' ? title : `Filter by ${name}`}
      data-set={view[name] !== ''}
      value={view[name]}
      onChange={(event) => setView({ [name]: event.target.value, ...resets })}
    >
      <option value="">{title}</option>
      {options}
    </select>
  );

  return (
    <div className="toolbar">
      <select
        className="quiet board-switcher"
        aria-label="Board"
        value={board?.slug ?? ''}
        onChange={(event) => setView({ board: event.target.value, label: '' })}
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
        {filter(
          'assignee',
          'Assignee',
          <>
            <option value={nobody}>Nobody</option>
            <RosterOptions />
          </>,
        )}
        {filter('project', 'Project', <SlugOptions items={projects} />, { feature: '' })}
        {view.project && filter('feature', 'Feature', <FeatureOptions project={view.project} />)}
        {teams.length > 0 && filter('team', 'Team', <SlugOptions items={teams} />)}
        {filter('kind', 'Kind', <EnumOptions values={kinds.map((kind) => kind.toLowerCase())} />)}
        {board &&
          board.labels.length > 0 &&
          filter(
            'label',
            'Label',
            board.labels.map(({ name }) => <option key={name}>{name}</option>),
          )}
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
        {filter(
          'lanes',
          'Swimlanes',
          laneKinds.map((by) => (
            <option key={by} value={by}>
              By {by}
            </option>
          )),
        )}
        {board && !board.paused && (
          <button
            className="button chip"
            title="Stop agents from claiming cards here"
            onClick={() => attempt(write(BoardPauseDocument, { board: board.slug }))}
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
          <button className="button" onClick={() => attempt(write(BoardResumeDocument, { board: board.slug }))}>
            <Play />
            Resume
          </button>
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
