import './process.css';
import { isNotHeartbeat, useRefreshOn } from '../api/feed';
import { LimitsDocument } from '../api/generated';
import { useApi } from '../api/queries';
import { useWorkspace } from '../shell/workspace';

interface Wip {
  limit: number;
  count: number;
  over: boolean;
}

/** How each limited column of a board stands, by name and live. A board with no limit asks nothing. */
export function useLimits(board: string): Map<string, Wip | null> {
  const limited = useWorkspace().boards.some(({ slug, columns }) => slug === board && columns.some(({ wip }) => wip));
  const { data } = useApi(LimitsDocument, { board }, { enabled: limited });
  useRefreshOn(LimitsDocument, (change) => limited && isNotHeartbeat(change));
  return new Map(limited ? data?.board?.columns.map(({ name, wip }) => [name, wip]) : []);
}

/** A column's count. A limit counts all of the board's own cards, so with a filter on it has a figure of its own. */
export function WipCount({ shown, wip }: { shown: string; wip?: Wip | null }) {
  const count = <span className="muted">{shown}</span>;
  if (!wip) return count;
  const state = wip.over ? 'over' : wip.count === wip.limit ? 'full' : 'open';
  const words = `${wip.count} of ${wip.limit}${{ over: ', over its limit', full: ', full', open: '' }[state]}`;
  return (
    <>
      {shown !== wip.count.toLocaleString('en') && count}
      <span className="tag wip" data-state={state} role="img" aria-label={words} title={`WIP limit: ${words}`}>
        {wip.count} / {wip.limit}
        {wip.over && ' · over'}
      </span>
    </>
  );
}
