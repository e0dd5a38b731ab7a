import './board.css';
import './tile.css';
import { useEffect, useState } from 'react';
import { Link, useSearchParams } from 'wouter';
import { navigate } from 'wouter/use-browser-location';
import { hasCode } from '../api/request';
import { openNewCard } from '../card/NewCard';
import { clearSelection } from '../card/targets';
import { useTitle } from '../shell/useTitle';
import { useWorkspace } from '../shell/workspace';
import { CopyBox, Empty, Problem } from '../ui/notices';
import { isFiltered, type View } from './filter';
import { Grid } from './Grid';
import { SelectionBar } from './SelectionBar';
import { Toolbar } from './Toolbar';
import { useColumns } from './useColumns';
import { noFilters, rememberBoard, searchOf, useView } from './view';

export function BoardPage({ openCard }: { openCard?: string }) {
  const [view, setView] = useView();
  const [selecting, setSelecting] = useState(false);
  const board = useWorkspace().boards.find(({ slug }) => slug === view.board);
  useTitle(board?.name);
  useEffect(() => rememberBoard(view.board), [view.board]);
  const search = searchOf(view).toString();
  useEffect(() => clearSelection, [search]);
  // The address names the board, so that it means the same to whoever it is sent to.
  const unnamed = !useSearchParams()[0].has('board');
  useEffect(() => {
    if (unnamed && location.pathname === '/') navigate(`/?${search}`, { replace: true });
  }, [unnamed, search, openCard]);

  return (
    <div className="board-page" data-selecting={selecting}>
      <h1 className="unseen">{board?.name ?? 'Board'}</h1>
      <Toolbar board={board} view={view} setView={setView} selecting={selecting} setSelecting={setSelecting} />
      {board ? (
        <Cards key={view.board} view={view} openCard={openCard} clearFilters={() => setView(noFilters)} />
      ) : (
        <Empty title="There is no such board">
          <p>It may be gone, or belong to a team that you are not in.</p>
        </Empty>
      )}
      <SelectionBar />
    </div>
  );
}

function Cards({ view, openCard, clearFilters }: { view: View; openCard?: string; clearFilters: () => void }) {
  const { columns, reading, error, showMore } = useColumns(view);
  // An outage shows in the top bar, and what was loaded stays readable.
  if (error && !(columns && hasCode(error, 'UNAVAILABLE')))
    return (
      <div className="empty">
        <Problem error={error} />
      </div>
    );
  if (!columns) return <p className="empty muted loading">Loading…</p>;
  if (columns.some(({ cards, hasMore }) => cards.length > 0 || hasMore)) {
    return <Grid view={view} columns={columns} reading={reading} openCard={openCard} showMore={showMore} />;
  }
  if (isFiltered(view)) {
    return (
      <Empty title="No card matches">
        <button className="button" onClick={clearFilters}>
          Show all cards
        </button>
      </Empty>
    );
  }
  return (
    <Empty title="This board has no cards yet">
      <p>A card is one piece of work. Give it to an agent, and follow it here as it is claimed, run and finished.</p>
      <div className="row wrap">
        <button className="button primary" onClick={openNewCard}>
          Create the first card
        </button>
        <Link href="/team" className="button">
          Connect an agent
        </Link>
        <Link href="/team/import" className="button">
          Import a backlog
        </Link>
      </div>
      <p>To put Claude Code or Codex to work, run this in a project’s folder:</p>
      <CopyBox name="the command that runs agents" text="board up" />
      <p>Or look around a sample project, on a board of its own:</p>
      <CopyBox name="the command" text="board demo" />
    </Empty>
  );
}
