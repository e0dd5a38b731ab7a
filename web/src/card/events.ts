import { compact, label, shortId } from '../text/format';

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

const otherCard = (read: Read) => shortId(read('depends_on') ?? '') || 'another card';
const fields = (read: Read) => read('fields')?.replaceAll('_slug', '').replaceAll('_', ' ') ?? 'it';

const actions: Partial<Record<string, (read: Read) => string>> = {
  created: (read) => `created it in ${label(read('to') ?? 'a column')}`,
  updated: (read) => `changed ${fields(read)}`,
  flagged: (read) => `changed ${fields(read)}`,
  assigned: (read) => `gave it to ${read('assignee') ?? 'nobody'}`,
  moved: (read) => (read('forced') ? 'forced it' : 'moved it'),
  commented: () => 'commented',
  linked: (read) => `made it wait for ${otherCard(read)}`,
  unlinked: (read) => `stopped it waiting for ${otherCard(read)}`,
  claimed: () => 'claimed it',
  heartbeat: (read) => (read('tokens') ? `reported ${compact(Number(read('tokens')))} tokens` : 'was at work'),
  finished: (read) => `ended a run as ${read('outcome') ?? 'done'}`,
  blocked: () => 'blocked it',
  released: () => 'released it',
  reclaimed: () => 'took it back when its lease ran out',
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
  stalled: (read) => `found that ${read('assignee') ?? 'its agent'} is not asking for work`,
};

/** An event as the rest of a sentence that begins with its actor, and the words that came with it. */
export function describeEvent(kind: string, payload: unknown): { action: string; detail?: string } {
  const read = reader(payload);
  const [from, to] = [read('from'), read('to')];
  const move = from && to ? ` (${label(from)} → ${label(to)})` : '';
  return {
    action: (actions[kind]?.(read) ?? `recorded “${label(kind)}”`) + move,
    detail: ['note', 'summary', 'error', 'block_reason', 'reason', 'excerpt', 'resolution'].map(read).find(Boolean),
  };
}
