import type { InboxKind } from '../api/generated';

/** What each kind of item is called, and the button that deals with it. */
export const kinds: Record<InboxKind, { name: string; action: string }> = {
  QUESTION: { name: 'Question', action: 'Answer' },
  ATTENTION: { name: 'Attention', action: 'Clear' },
  APPROVAL: { name: 'Approval', action: 'Approve' },
  REVIEW: { name: 'Review', action: 'Approve' },
  GAVE_UP: { name: 'Gave up', action: 'Try again' },
  BUDGET: { name: 'Out of budget', action: 'Grant it again' },
  BLOCKED: { name: 'Blocked', action: 'Unblock' },
};
