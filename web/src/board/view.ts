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

/** What a label is called now. An address may be older than its renaming. */
export function presentName(name: string, labels: { name: string; formerNames: string[] }[]): string {
  const isIt = (other: string) => other.toLowerCase() === name.toLowerCase();
  return (
    (labels.find((label) => isIt(label.name)) ?? labels.find((label) => label.formerNames.some(isIt)))?.name ?? name
  );
}

/** The board, filters and lanes that the URL asks for. With no board named, it is the one last used. */
export function useView(): [View, (change: Partial<View>) => void] {
  const [params, setParams] = useSearchParams();
  const { boards } = useWorkspace();
  const slugs = boards.map(({ slug }) => slug);
  const usual =
    [localStorage.getItem(lastBoardKey) ?? '', 'main'].find((slug) => slugs.includes(slug)) ?? slugs[0] ?? '';

  const view = useMemo(() => {
    const read = (name: keyof View) => params.get(name) ?? '';
    const filters = Object.fromEntries(
      filterNames.map((name) => [name, params.getAll(name).filter(Boolean)]),
    ) as Filters;
    const board = read('board') || usual;
    const labels = boards.find(({ slug }) => slug === board)?.labels ?? [];
    return {
      board,
      lanes: read('lanes'),
      layout: read('layout'),
      q: read('q'),
      archived: read('archived'),
      ...filters,
      label: filters.label.map((name) => presentName(name, labels)),
    };
  }, [params, usual, boards]);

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
