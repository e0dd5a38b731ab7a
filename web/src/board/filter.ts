import type { CardFilter, TileFragment, WorkspaceQuery } from '../api/generated';
import { kinds } from '../card/enums';

export const filterNames = ['q', 'assignee', 'project', 'feature', 'team', 'kind', 'label', 'archived'] as const;

/** The parameters of the Board page's URL. An empty one is not set. */
export type View = Record<'board' | 'lanes' | (typeof filterNames)[number], string>;

/** The `assignee` that means none. No member's name can begin with it. */
export const nobody = '-';

export function filterOf(view: View): CardFilter {
  return {
    q: view.q.trim() || undefined,
    assignee: view.assignee === nobody ? undefined : view.assignee.toLowerCase() || undefined,
    unassigned: view.assignee === nobody || undefined,
    project: view.project || undefined,
    feature: view.feature || undefined,
    team: view.team || undefined,
    label: view.label || undefined,
    kind: kinds.find((kind) => kind === view.kind.toUpperCase()),
  };
}

/** Whether a card that the feed brought belongs in a view. Text is left out: only the server can match it. */
export function matches(
  card: TileFragment,
  filter: CardFilter,
  board: string,
  { members, boards }: Pick<WorkspaceQuery, 'members' | 'boards'>,
): boolean {
  const is = (wanted: string | null | undefined, ...found: (string | undefined)[]) => !wanted || found.includes(wanted);
  const teamOf = (holder?: { team: { slug: string } | null }) => holder?.team?.slug;
  return (
    is(filter.assignee, card.assignee?.name) &&
    !(filter.unassigned && card.assignee) &&
    is(filter.project, card.project?.slug) &&
    is(filter.feature, card.feature?.slug) &&
    is(filter.kind, card.kind) &&
    is(filter.label?.toLowerCase(), ...card.labels.map(({ name }) => name.toLowerCase())) &&
    (!filter.team ||
      is(
        filter.team,
        teamOf(boards.find(({ slug }) => slug === board)),
        teamOf(members.find(({ name }) => name === card.assignee?.name)),
      ))
  );
}
