import { createContext, use } from 'react';
import type { WorkspaceQuery } from '../api/generated';

export const WorkspaceContext = createContext<WorkspaceQuery | null>(null);

/** Who is signed in, and the roster, boards, teams and projects that every page chooses from. */
export function useWorkspace(): WorkspaceQuery {
  const workspace = use(WorkspaceContext);
  if (!workspace) throw new Error('useWorkspace needs a signed-in Shell above it');
  return workspace;
}
