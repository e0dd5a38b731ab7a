import type { CardFilter } from '../api/generated';
import { everyKind } from '../card/enums';

export const filterNames = ['assignee', 'repo', 'project', 'feature', 'team', 'kind', 'label', 'priority'] as const;
export type FilterName = (typeof filterNames)[number];

/** A card must have one of the values of each filter that has any. */
export type Filters = Record<FilterName, string[]>;

/** The parameters of the Board page's URL. An empty one is not set. */
export type View = Record<'board' | 'lanes' | 'layout' | 'q' | 'archived', string> & Filters;

/** The `assignee` that means none. No member's name can begin with it. */
export const nobody = '-';

export const isFiltered = (view: View) => view.q !== '' || filterNames.some((name) => view[name].length > 0);

function partOf(name: FilterName, value: string): CardFilter {
  if (name === 'assignee' && value === nobody) return { unassigned: true };
  if (name === 'kind') return { kind: everyKind.find((kind) => kind === value.toUpperCase()) };
  return name === 'priority' ? { priorities: [Number(value)] } : { [name]: value };
}

export function filterOf(view: Filters & { q: string }): CardFilter {
  const groups = filterNames.map((name) => view[name].map((value) => partOf(name, value)));
  const [either, ...others] = groups.filter((parts) => parts.length > 1);
  // Work in review is one tile, and so is a plan. Their own cards show only to a search that could be for them.
  const isSearch = view.q.trim() !== '' || view.kind.length > 0 || view.assignee.length > 0;
  return Object.assign(
    isSearch ? {} : { hasSubject: false, proposed: false },
    // A filter has one `or`. For more: none of the other groups may fail to match.
    { q: view.q.trim() || undefined, or: either, not: others[0] && { or: others.map((or) => ({ not: { or } })) } },
    ...groups.filter((parts) => parts.length === 1).flat(),
  ) as CardFilter;
}
