import type { ChangeState } from '../api/generated';

/** What each state of a change is called. */
export const states: Record<ChangeState, string> = {
  FAILED: 'Check failed',
  WAITING: 'Waits for the base',
  REVIEW: 'In review',
  RETURNED: 'Sent back',
  QUEUED: 'Waits to land',
  LANDING: 'Landing',
  PULL_REQUEST: 'Pull request',
  LANDED: 'Landed',
  KEPT: 'On its branch',
};

/** The card that a review card judges. */
export const subjectOf = <Subject>(card: { kind: string; subject: { nodes: Subject[] } }) =>
  card.kind === 'REVIEW' ? card.subject.nodes[0] : undefined;
