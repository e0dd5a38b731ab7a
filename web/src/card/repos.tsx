import { useWorkspace } from '../shell/workspace';

const lastRepoKey = 'repo';

/** Choosing no repo is not remembered, so that no later card goes without one by accident. */
export function rememberRepo(repo: string | null): void {
  if (repo) localStorage.setItem(lastRepoKey, repo);
}

/** The repo that a form starts with: the wanted one, the one last used in this browser, or the only one. */
export function useUsualRepo(wanted?: string): string {
  const names = useWorkspace().repos.map(({ name }) => name);
  const only = names.length === 1 ? names[0] : undefined;
  return [wanted, localStorage.getItem(lastRepoKey), only].find((name) => name && names.includes(name)) ?? '';
}

export function RepoOptions() {
  const { repos } = useWorkspace();
  return (
    <>
      <option value="">None</option>
      {repos.map(({ name }) => (
        <option key={name}>{name}</option>
      ))}
    </>
  );
}
