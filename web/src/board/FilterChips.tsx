import { ChevronDown } from 'lucide-react';
import type { WorkspaceQuery } from '../api/generated';
import { anyAgent, hasAgents } from '../card/anyAgent';
import { everyKind, priorities } from '../card/enums';
import { useHasGoals } from '../goal/useGoal';
import { useWorkspace } from '../shell/workspace';
import { label } from '../text/format';
import { openDialog } from '../ui/Dialog';
import { Picker } from '../ui/Picker';
import { filterNames, nobody, type FilterName, type View } from './filter';
import { useView } from './view';

type Option = Record<'slug' | 'name', string>;

function optionsOf(
  { members, repos, projects, teams, boards }: WorkspaceQuery,
  view: View,
): Record<FilterName, Option[]> {
  const named = ({ name }: { name: string }) => ({ slug: name, name });
  return {
    assignee: [
      { slug: nobody, name: 'Nobody' },
      ...(hasAgents(members) ? [{ slug: anyAgent, name: 'Any agent' }] : []),
      ...members.map(named),
    ],
    repo: repos.length > 1 ? repos.map(named) : [],
    project: projects,
    feature: projects.filter(({ slug }) => view.project.join() === slug).flatMap(({ features }) => features),
    team: teams,
    kind: everyKind.map((kind) => ({ slug: kind.toLowerCase(), name: label(kind) })),
    label: boards.find(({ slug }) => slug === view.board)?.labels.map(named) ?? [],
    priority: priorities.map(({ priority, name }) => ({ slug: String(priority), name })),
  };
}

/** A button for each filter that has something to choose from. */
export function FilterChips({ view }: { view: View }) {
  const options = optionsOf(useWorkspace(), view);
  return filterNames
    .filter((filter) => options[filter].length > 0 || view[filter].length > 0)
    .map((filter) => {
      const chosen = view[filter]
        .map((value) => options[filter].find(({ slug }) => slug === value)?.name ?? value)
        .join(', ');
      return (
        <button
          key={filter}
          className="button chip"
          aria-label={`Filter by ${filter}${chosen && `: ${chosen}`}`}
          data-set={chosen !== ''}
          onClick={() => openDialog(<FilterPicker filter={filter} />)}
        >
          <span className="clip">{chosen || label(filter)}</span>
          <ChevronDown />
        </button>
      );
    });
}

function FilterPicker({ filter }: { filter: FilterName }) {
  const [view, setView] = useView();
  const chosen = view[filter];
  const hidesGoal = !useHasGoals(filter === 'kind') && filter === 'kind' && !chosen.includes('goal');
  const options = optionsOf(useWorkspace(), view)[filter].filter(({ slug }) => !hidesGoal || slug !== 'goal');
  const choices = options.map(({ slug, name }) => {
    const ticked = chosen.includes(slug);
    const values = ticked ? chosen.filter((value) => value !== slug) : [...chosen, slug];
    return {
      id: slug,
      name,
      ticked,
      run: () => setView({ ...(filter === 'project' && { feature: [] }), [filter]: values }),
    };
  });
  return <Picker title={`Filter by ${filter}`} choices={choices} />;
}
