import { isNotHeartbeat, useRefreshOn } from '../api/feed';
import { LanesDocument, type CardGrouping, type TileFragment } from '../api/generated';
import { useApi } from '../api/queries';
import { anyAgent, holderOf } from '../card/anyAgent';
import { useWorkspace } from '../shell/workspace';
import { label } from '../text/format';
import type { Column } from './columns';
import { filterOf, type View } from './filter';

const groupings: Partial<Record<string, CardGrouping>> = { assignee: 'ASSIGNEE', project: 'PROJECT', kind: 'KIND' };

export const laneKinds = Object.keys(groupings);

export interface Lane {
  /** Empty for the cards that have none of what the lanes go by. */
  key: string;
  title: string;
  /** All its cards, read or not. */
  count?: number;
}

export function laneOf(card: TileFragment, by: string): string {
  if (by === 'assignee') return holderOf(card) ?? '';
  if (by === 'project') return card.project?.slug ?? '';
  return by === 'kind' ? card.kind : '';
}

/** A view's lanes, by name and the nameless one last, or null if it has none. */
export function useLanes(view: View, columns: Column[]): Lane[] | null {
  const { projects } = useWorkspace();
  const by = groupings[view.lanes];
  const filter = { ...filterOf(view), board: view.board, status: [...new Set(columns.map(({ status }) => status))] };
  const { data } = useApi(LanesDocument, { filter, by: by ?? 'KIND' }, { enabled: by !== undefined });
  useRefreshOn(LanesDocument, (change) => by !== undefined && isNotHeartbeat(change), 1000);
  if (!by) return null;

  const counts = new Map(data?.cardGroups.map(({ key, count }) => [key ?? '', count]));
  const keys = new Set([
    ...counts.keys(),
    ...columns.flatMap(({ cards }) => cards.map((card) => laneOf(card, view.lanes))),
  ]);
  const titleOf = (key: string) => {
    if (by === 'ASSIGNEE') return key === anyAgent ? 'Any agent' : key;
    return by === 'KIND' ? label(key) : (projects.find(({ slug }) => slug === key)?.name ?? key);
  };
  return [...keys]
    .map((key) => ({ key, title: key ? titleOf(key) : `No ${view.lanes}`, count: counts.get(key) }))
    .sort((a, b) => Number(a.key === '') - Number(b.key === '') || a.title.localeCompare(b.title));
}
