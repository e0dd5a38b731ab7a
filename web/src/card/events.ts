import { compact, label, shortId } from '../text/format';
import { nameInWords } from './anyAgent';

/** Reads a payload without trusting its shape: kinds and their details may grow. */
function reader(payload: unknown) {
  const details = new Map<string, unknown>(
    typeof payload === 'object' && payload !== null ? Object.entries(payload) : [],
  );
  return (name: string): string | undefined => {
    const value = details.get(name);
    if (Array.isArray(value)) return value.join(', ');
    return typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean'
      ? String(value)
      : undefined;
  };
}

type Read = ReturnType<typeof reader>;

const otherCard = (read: Read) => shortId(read('depends_on') ?? read('other') ?? '') || 'another card';
const fields = (read: Read) => read('fields')?.replaceAll('_slug', '').replaceAll('_', ' ') ?? 'it';

const relations: Partial<Record<string, string>> = {
  parent: 'made it a part of',
  child: 'gave it the child',
  duplicates: 'marked it a duplicate of',
  'duplicated-by': 'marked as its duplicate',
};

const actions: Partial<Record<string, (read: Read) => string>> = {
  created: (read) => `created it in ${label(read('to') ?? 'a column')}`,
  updated: (read) => `changed ${fields(read)}`,
  flagged: (read) => `changed ${fields(read)}`,
  assigned: (read) => `gave it to ${nameInWords(read('assignee'))}`,
  moved: (read) => (read('forced') ? 'forced it' : 'moved it'),
  labeled: (read) =>
    [read('added') && `labelled it ${read('added') ?? ''}`, read('removed') && `took off ${read('removed') ?? ''}`]
      .filter(Boolean)
      .join(' and '),
  related: (read) => `${relations[read('relation') ?? ''] ?? 'related it to'} ${otherCard(read)}`,
  unrelated: (read) => `ended its relation to ${otherCard(read)}`,
  placed: (read) => `also showed it on ${read('board') ?? 'another board'}`,
  unplaced: (read) => `took it off ${read('board') ?? 'another board'}`,
  commented: () => 'commented',
  linked: (read) => `made it wait for ${otherCard(read)}`,
  unlinked: (read) => `stopped it waiting for ${otherCard(read)}`,
  claimed: () => 'claimed it',
  heartbeat: (read) => (read('tokens') ? `reported ${compact(Number(read('tokens')))} tokens` : 'was at work'),
  finished: (read) => `ended a run as ${read('outcome') ?? 'done'}`,
  blocked: () => 'blocked it',
  released: () => 'released it',
  reclaimed: () => 'took it back when its lease ran out',
  excused: () => 'took back a failure that was not the card’s fault',
  gave_up: () => 'gave up on it',
  redo: () => 'asked for changes',
  asked: (read) => `asked ${read('member') ?? 'anyone'}`,
  answered: () => 'answered a question',
  attention_raised: (read) => `called on ${read('member') ?? 'anyone'}`,
  attention_cleared: () => 'cleared a call for attention',
  reported: (read) => `updated the report: ${read('sections')?.replaceAll('-', ' ') ?? 'a section'}`,
  attached: (read) => `attached ${read('name') ?? 'a file'}`,
  attachment_deleted: (read) => `deleted ${read('name') ?? 'a file'}`,
  comment_deleted: () => 'deleted a comment',
  handed_in: () => 'handed the work in for its checks',
  queued: () => 'approved it to land',
  plan_approved: () => 'approved its plan',
  withdrawn: () => 'withdrew its approval',
  undone: () => 'undid a change',
  returned: () => 'sent the change back',
  landing_held: (read) => (read('summary') ? 'could not land it yet' : 'found that nothing holds it any longer'),
  revised: (read) => `checked the change at ${read('head')?.slice(0, 8) ?? 'a commit'}`,
  flaky: (read) => `saw the check ${read('check') ?? ''} fail, and then pass`,
  objected: () => 'would not take the work',
  objection_allowed: () => 'allowed the work as it is',
  pull_request: (read) => `opened ${read('url') ?? 'a pull request'}`,
  landed: (read) => `landed it as ${read('commit')?.slice(0, 8) ?? 'a commit'}`,
  taken_over: () => 'took it over',
  handing_back: () => 'asked to hand it back',
  handed_back: () => 'handed it back',
  approved: () => 'approved it ahead of its checks',
  reverting: () => 'asked to revert it',
  reverted: () => 'reverted it',
  stalled: (read) => `found that ${read('assignee') ?? 'its agent'} is not asking for work`,
};

/** An event as the rest of a sentence that begins with its actor, and the words that came with it. */
export function describeEvent(kind: string, payload: unknown): { action: string; detail?: string } {
  const read = reader(payload);
  const [from, to] = ['from', 'to'].map((end) => read(`${end}_column`) ?? label(read(end) ?? ''));
  const past = read('forced_past')?.replace(', ', ' and the ');
  const move =
    (past ? `${kind === 'moved' ? '' : ' by force'} past the ${past}` : '') +
    (from && to && from !== to ? ` (${from} → ${to})` : '');
  return {
    action: (actions[kind]?.(read) ?? `recorded “${label(kind)}”`) + move,
    detail: ['note', 'summary', 'error', 'block_reason', 'reason', 'excerpt', 'resolution'].map(read).find(Boolean),
  };
}
