import type { RosterEntryFragment } from '../api/generated';
import { useWorkspace } from '../shell/workspace';
import { SlugOptions } from '../ui/fields';
import { priorities } from './enums';

export const runtimeName = (runtime: string) => (runtime === 'human' ? 'People' : runtime);

/** The members who can take work, people first and then a group for each runtime. */
export function byRuntime(members: RosterEntryFragment[]): { group: string; names: string[] }[] {
  const active = members.filter((member) => !member.disabled);
  const runtimes = new Set(['human', ...active.map((member) => member.runtime).sort()]);
  return [...runtimes].map((runtime) => ({
    group: runtimeName(runtime),
    names: active.filter((member) => member.runtime === runtime).map((member) => member.name),
  }));
}

export function RosterOptions() {
  return byRuntime(useWorkspace().members).map(({ group, names }) => (
    <optgroup key={group} label={group}>
      {names.map((name) => (
        <option key={name}>{name}</option>
      ))}
    </optgroup>
  ));
}

export function FeatureOptions({ project }: { project: string | undefined }) {
  return <SlugOptions items={useWorkspace().projects.find(({ slug }) => slug === project)?.features ?? []} />;
}

export function PriorityOptions() {
  return priorities.map(({ priority, name }) => (
    <option key={priority} value={priority}>
      P{priority} {name}
    </option>
  ));
}
