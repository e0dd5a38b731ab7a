import type { InboxKind } from '../api/generated';

/** What each kind of item is called. */
export const kinds: Record<InboxKind, string> = {
  QUESTION: 'Question',
  ATTENTION: 'Attention',
  APPROVAL: 'Approval',
  PLAN: 'Plan',
  REVIEW: 'Review',
  GAVE_UP: 'Gave up',
  BUDGET: 'Out of budget',
  BLOCKED: 'Blocked',
};
