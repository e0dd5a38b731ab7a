import { Bookmark, Plus, Trash2 } from 'lucide-react';
import { navigate } from 'wouter/use-browser-location';
import { useWorkspace } from '../shell/workspace';
import { openDialog } from '../ui/Dialog';
import { Input } from '../ui/fields';
import { FormDialog } from '../ui/Form';
import { Picker, type Choice } from '../ui/Picker';
import { readStored, useStored } from '../ui/stored';
import type { Values } from '../ui/values';
import type { View } from './filter';
import { searchOf } from './view';

interface Saved {
  name: string;
  search: string;
}

export const savedViews = (member: string) => readStored<Saved>(`views:${member}`);

export function ViewsButton({ view }: { view: View }) {
  const [views, store] = useStored<Saved>(`views:${useWorkspace().me.id}`);
  const search = searchOf(view).toString();
  const shown = views.find((saved) => saved.search === search);
  const save = (values: Values) => {
    const name = values.text('name');
    store([...views.filter((saved) => saved.name !== name), { name, search }]);
    return Promise.resolve();
  };
  const askName = () =>
    openDialog(
      <FormDialog title="Save this view" action="Save" onSubmit={save}>
        <Input label="Name" name="name" required hint="It is kept in this browser. To share it, send its address." />
      </FormDialog>,
    );
  const choices: Choice[] = [
    ...views.map(({ name, search }) => ({ name, icon: <Bookmark />, run: () => navigate(`/?${search}`) })),
    shown
      ? { name: `Forget “${shown.name}”`, icon: <Trash2 />, run: () => store(views.filter((saved) => saved !== shown)) }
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
