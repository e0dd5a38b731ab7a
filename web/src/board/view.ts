import { useMemo } from 'react';
import { useSearchParams } from 'wouter';
import { useWorkspace } from '../shell/workspace';
import { filterNames, type Filters, type View } from './filter';

const lastBoardKey = 'board';

export const rememberBoard = (slug: string) => localStorage.setItem(lastBoardKey, slug);

export const searchOf = (view: View) =>
  new URLSearchParams(
    Object.entries(view).flatMap(([name, values]) =>
      [values]
        .flat()
        .filter(Boolean)
        .map((value) => [name, value]),
    ),
  );

/** The board, filters and lanes that the URL asks for. With no board named, it is the one last used. */
export function useView(): [View, (change: Partial<View>) => void] {
  const [params, setParams] = useSearchParams();
  const slugs = useWorkspace().boards.map(({ slug }) => slug);
  const usual =
    [localStorage.getItem(lastBoardKey) ?? '', 'main'].find((slug) => slugs.includes(slug)) ?? slugs[0] ?? '';

  const view = useMemo(() => {
    const read = (name: keyof View) => params.get(name) ?? '';
    const filters = Object.fromEntries(
      filterNames.map((name) => [name, params.getAll(name).filter(Boolean)]),
    ) as Filters;
    return {
      board: read('board') || usual,
      lanes: read('lanes'),
      layout: read('layout'),
      q: read('q'),
      archived: read('archived'),
      ...filters,
    };
  }, [params, usual]);

  const setView = (change: Partial<View>) => {
    setParams(searchOf({ ...view, ...change }), { replace: !('board' in change) });
  };
  return [view, setView];
}

export const noFilters: Partial<View> = {
  q: '',
  archived: '',
  ...Object.fromEntries(filterNames.map((name) => [name, []])),
};
