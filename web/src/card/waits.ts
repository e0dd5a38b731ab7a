import type { TileFragment } from '../api/generated';
import { label, quoted, withLocalTimes } from '../text/format';
import { holderOf, nameInWords } from './anyAgent';

type Wait = TileFragment['waitingOn'][number];

function reviewText(review: NonNullable<Wait['card']>): string {
  const { status, assignee } = review;
  if (status === 'RUNNING') return `${assignee?.name ?? 'Someone'} is reviewing it.`;
  const by = `by ${nameInWords(holderOf(review), 'anyone')}`;
  return status === 'BLOCKED' ? `Its review ${by} is blocked.` : `Waits for review ${by}.`;
}

/** A reason for waiting. One that is about another card names it by its title, where the server's sentence has its id. */
export function waitText(wait: Wait, card: Pick<TileFragment, 'blockKind' | 'blockReason'>): string {
  if (wait.kind === 'blocked')
    return card.blockReason ?? (card.blockKind === 'NEEDS_OWNER' ? 'Waits for approval.' : label(wait.kind));
  if (!wait.card) return withLocalTimes(wait.text);
  if (wait.kind === 'review') return reviewText(wait.card);
  const title = quoted(wait.card.title);
  const texts: Partial<Record<string, string>> = {
    dependency: `Waits for ${title}`,
    abandoned_dependency: `Waits for ${title}, which was archived unfinished`,
    goal_card: `${label(wait.card.status)}: ${title}`,
    plan: 'Proposed. Its plan waits for approval.',
  };
  return texts[wait.kind] ?? wait.text.replaceAll(wait.card.id, () => title);
}
