import { Bookmark, Plus, Trash2 } from 'lucide-react';
import { navigate } from 'wouter/use-browser-location';
import type { WorkspaceQuery } from '../api/generated';
import { useWorkspace } from '../shell/workspace';
import { openDialog } from '../ui/Dialog';
import { Input } from '../ui/fields';
import { FormDialog } from '../ui/Form';
import { Picker, type Choice } from '../ui/Picker';
import { readStored, useStored } from '../ui/stored';
import type { Values } from '../ui/values';
import type { View } from './filter';
import { presentName, searchOf } from './view';

interface Saved {
  name: string;
  search: string;
  /** The ids of what its parameters name, by `parameter=value`, so that it outlasts their renaming. */
  ids?: Record<string, string | undefined>;
}

/** What each parameter of a view can name. */
function nameable({ boards, members, teams, projects }: WorkspaceQuery, view: URLSearchParams) {
  const features = projects
    .filter(({ slug }) => view.getAll('project').includes(slug))
    .flatMap((each) => each.features);
  const assignee = members.map(({ id, name }) => ({ id, slug: name }));
  return new Map(Object.entries({ board: boards, assignee, team: teams, project: projects, feature: features }));
}

function idsOf(search: URLSearchParams, workspace: WorkspaceQuery): Saved['ids'] {
  const things = nameable(workspace, search);
  const idOf = (name: string, value: string) => things.get(name)?.find(({ slug }) => slug === value)?.id;
  return Object.fromEntries([...search].map(([name, value]) => [`${name}=${value}`, idOf(name, value)]));
}

function withPresentNames(saved: Saved, workspace: WorkspaceQuery): Saved {
  const search = new URLSearchParams();
  for (const [name, value] of new URLSearchParams(saved.search)) {
    const id = saved.ids?.[`${name}=${value}`];
    const labels = workspace.boards.find(({ slug }) => name === 'label' && slug === search.get('board'))?.labels ?? [];
    const thing = nameable(workspace, search)
      .get(name)
      ?.find((each) => each.id === id);
    search.append(name, thing?.slug ?? presentName(value, labels));
  }
  return { ...saved, search: search.toString() };
}

const storeOf = ({ me }: WorkspaceQuery) => `views:${me.id}`;

export const savedViews = (workspace: WorkspaceQuery) =>
  readStored<Saved>(storeOf(workspace)).map((saved) => withPresentNames(saved, workspace));

export function ViewsButton({ view }: { view: View }) {
  const workspace = useWorkspace();
  const [stored, store] = useStored<Saved>(storeOf(workspace));
  const views = savedViews(workspace);
  const search = searchOf(view).toString();
  const shown = views.find((saved) => saved.search === search);
  const without = (name: string) => stored.filter((saved) => saved.name !== name);
  const save = (values: Values) => {
    const name = values.text('name');
    store([...without(name), { name, search, ids: idsOf(searchOf(view), workspace) }]);
    return Promise.resolve();
  };
  const askName = () =>
    openDialog(
      <FormDialog kind="view" subject={search} title="Save this view" action="Save" onSubmit={save}>
        <Input label="Name" name="name" required hint="It is kept in this browser. To share it, send its address." />
      </FormDialog>,
    );
  const choices: Choice[] = [
    ...views.map(({ name, search }) => ({ name, icon: <Bookmark />, run: () => navigate(`/?${search}`) })),
    shown
      ? { name: `Forget “${shown.name}”`, icon: <Trash2 />, run: () => store(without(shown.name)) }
      : { name: 'Save this view…', icon: <Plus />, run: askName },
  ];
  return (
    <button
      className="button chip"
      aria-label={shown ? `Views: ${shown.name}` : 'Views'}
      data-set={shown !== undefined}
      onClick={() => openDialog(<Picker title="Views" choices={choices} />)}
    >
      <Bookmark />
      <span className="clip">{shown?.name ?? 'Views'}</span>
    </button>
  );
}
