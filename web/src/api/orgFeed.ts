import { shownCards } from '../card/targets';
import { coalesce } from './coalesce';
import {
  CapsDocument,
  CardDocument,
  ChannelDocument,
  LandingDocument,
  OrgFeedDocument,
  PlanProgressDocument,
  ProjectsDocument,
  RosterDocument,
  SchedulesDocument,
  StuckDocument,
  TokensDocument,
  WorkspaceDocument,
  type OrgChangeKind,
} from './generated';
import { queryClient, refresh } from './queries';
import { Signal } from './signal';
import { follow } from './stream';

const soon = (...operations: { toString(): string }[]) => coalesce(() => refresh(...operations), 300);
const people = soon(WorkspaceDocument, RosterDocument, TokensDocument, StuckDocument, CardDocument);
const plan = soon(WorkspaceDocument, ProjectsDocument, PlanProgressDocument);
const everything = soon();
const repos = soon(WorkspaceDocument, LandingDocument, StuckDocument, CardDocument);

/** Counts changes to repos. What a repo's cards wait on changes with it, and they get no event for that. */
export const repoChanges = new Signal(0);

const readAgain: Record<OrgChangeKind, () => void> = {
  MEMBER: people,
  TEAM: people,
  BOARD: soon(WorkspaceDocument),
  REPO: () => {
    repos();
    repoChanges.set(repoChanges.get() + 1);
  },
  CAP: soon(CapsDocument, RosterDocument, StuckDocument, CardDocument),
  SCHEDULE: soon(SchedulesDocument),
  PROJECT: plan,
  FEATURE: plan,
  MESSAGE: soon(ChannelDocument),
  ACCESS: () => {
    queryClient.removeQueries({ type: 'inactive' });
    shownCards.clear();
    everything();
  },
};

/** Keeps the roster, the boards, the plan and the channels current. Returns the function that stops it. */
export function followOrg(cursor: string): () => void {
  let since: string | null = cursor;
  return follow(OrgFeedDocument, {
    variables: () => ({ since }),
    next: ({ orgChanged }) => {
      since = orgChanged.cursor;
      readAgain[orgChanged.kind]();
    },
    refused: () => {
      since = null;
      everything();
    },
  });
}
