import { useMemo } from 'react';
import { useSearchParams } from 'wouter';
import { useWorkspace } from '../shell/workspace';
import { filterNames, type View } from './filter';

const lastBoardKey = 'board';

export const rememberBoard = (slug: string) => localStorage.setItem(lastBoardKey, slug);

/** The board, filters and lanes that the URL asks for. With no board named, it is the one last used. */
export function useView(): [View, (change: Partial<View>) => void] {
  const [params, setParams] = useSearchParams();
  const slugs = useWorkspace().boards.map(({ slug }) => slug);
  const usual =
    [localStorage.getItem(lastBoardKey) ?? '', 'main'].find((slug) => slugs.includes(slug)) ?? slugs[0] ?? '';

  const view = useMemo(() => {
    const read = (name: keyof View) => params.get(name) ?? '';
    return {
      board: read('board') || usual,
      lanes: read('lanes'),
      q: read('q'),
      assignee: read('assignee'),
      project: read('project'),
      feature: read('feature'),
      team: read('team'),
      kind: read('kind'),
      label: read('label'),
      archived: read('archived'),
    };
  }, [params, usual]);

  const setView = (change: Partial<View>) => {
    const entries = Object.entries({ ...view, ...change }).filter(([, value]) => value !== '');
    setParams(entries, { replace: !('board' in change) });
  };
  return [view, setView];
}

export const noFilters: Partial<View> = Object.fromEntries(filterNames.map((name) => [name, '']));
