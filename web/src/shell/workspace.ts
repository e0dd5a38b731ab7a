import { createContext, use } from 'react';
import { WorkspaceDocument, type BoardSettingsFragment, type WorkspaceQuery } from '../api/generated';
import { queryClient } from '../api/queries';
import { request } from '../api/request';

export const WorkspaceContext = createContext<WorkspaceQuery | null>(null);

/** Who is signed in, and the roster, boards, teams and projects that every page chooses from. */
export function useWorkspace(): WorkspaceQuery {
  const workspace = use(WorkspaceContext);
  if (!workspace) throw new Error('useWorkspace needs a signed-in Shell above it');
  return workspace;
}

/** The same, for code that runs outside a component. */
export const workspaceNow = () => queryClient.getQueryData<WorkspaceQuery>([WorkspaceDocument.toString(), {}]);

/** The same, read afresh, for a form that is about to save. */
export const readWorkspace = () => request(WorkspaceDocument, {});

export const readBoard = async ({ id }: { id: string }) =>
  (await readWorkspace()).boards.find((each) => each.id === id);

/** Whether to offer a board's settings. With no board: whether to offer a new one. */
export const managesBoard = (me: WorkspaceQuery['me'], board?: BoardSettingsFragment) =>
  me.role === 'OWNER' || (me.role === 'LEAD' && me.team !== null && (!board || board.team?.slug === me.team.slug));
