/** The forms that keep a draft for each subject. A browser test goes through every one, and fails for one that is new to it. */
export const draftKinds = [
  'ask',
  'board',
  'board-delete',
  'cap',
  'card-body',
  'card-settings',
  'card-title',
  'column',
  'comment',
  'contract',
  'feature',
  'feature-check',
  'finish',
  'import',
  'label',
  'line-comment',
  'member',
  'message',
  'move',
  'new-card',
  'plan-card',
  'project',
  'recurring',
  'redo',
  'reply',
  'repo',
  'team',
  'token',
  'view',
] as const;

export type DraftKind = (typeof draftKinds)[number];

/** What a form is, and what it is about: an id, or '' for a new thing. Only a confirmation and a secret keep no draft. */
export type FormName = { kind: DraftKind; subject: string } | { kind: 'confirm' | 'secret'; subject?: undefined };
