import type { BlockKind, CardKind, CardStatus, WorkType } from '../api/generated';

/** In the order of the board's columns. */
export const statuses: CardStatus[] = [
  'TRIAGE',
  'TODO',
  'SCHEDULED',
  'READY',
  'RUNNING',
  'REVIEW',
  'BLOCKED',
  'DONE',
  'ARCHIVED',
];

/** Those that a card can change to. */
export const kinds: CardKind[] = ['WORK', 'SPEC', 'BUILD', 'REVIEW', 'VERIFY', 'DOC', 'STATUS', 'IMPROVE', 'REVERT'];

export const everyKind: CardKind[] = [...kinds, 'GOAL'];

export const workTypes: WorkType[] = ['RESEARCH', 'CODING', 'DESIGN', 'MEDIA', 'WRITING', 'SALES', 'EDUCATION', 'OPS'];

/** The kinds that a person chooses from. The board sets the others. */
export const blockKinds: BlockKind[] = ['OTHER', 'NEEDS_OWNER', 'MISSING_INPUT', 'TOOL_ERROR', 'DEPENDENCY'];

export const priorities = ['Urgent', 'High', 'Normal', 'Low', 'Last'].map((name, index) => ({
  priority: index + 1,
  name,
}));
