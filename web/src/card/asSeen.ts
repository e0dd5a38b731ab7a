import { StandingDocument, type SeenFragment } from '../api/generated';
import { ApiError, request } from '../api/request';
import { shieldTap } from '../ui/Shield';

const gist = ({ status, columnName, assignee, anyAgent, currentRun, blockReason }: SeenFragment) =>
  JSON.stringify([status, columnName, assignee?.name, anyAgent, currentRun?.id, status === 'BLOCKED' && blockReason]);

/** A card as it was drawn. Only its panel has its description. */
type Seen = SeenFragment & { body?: string | null };

/** Whether a card waits for a person to consent to what it asks for. */
export const awaitsConsent = ({ status, blockKind }: SeenFragment) =>
  status === 'TRIAGE' || blockKind === 'NEEDS_OWNER';

const asksTheSame = (seen: Seen, now: Seen) =>
  seen.title === now.title && seen.repo === now.repo && (seen.body === undefined || seen.body === now.body);

function isSame(seen: Seen, now: Seen): boolean {
  // Work under review can change in ways that a card does not show, so there any change counts.
  if (seen.status === 'REVIEW' || seen.kind === 'REVIEW') return false;
  return gist(seen) === gist(now) && (!awaitsConsent(seen) || asksTheSame(seen, now));
}

const lastWrites = new Map<string, Promise<unknown>>();

async function attemptAsSeen<Answer>(cards: SeenFragment[], send: (versions: number[]) => Promise<Answer>) {
  try {
    return await send(cards.map(({ version }) => version));
  } catch (error) {
    if (!(error instanceof ApiError) || (error.field !== 'expectedVersion' && error.cards.length === 0)) throw error;
    const { cardsById } = await request(StandingDocument, { ids: cards.map(({ id }) => id) });
    const versions = cards.map((seen) => {
      const now = cardsById.find(({ id }) => id === seen.id);
      if (!now || (now.version !== seen.version && !isSame(seen, now))) throw error;
      return now.version;
    });
    if (cards.every(({ version }, index) => version === versions[index])) throw error;
    return send(versions);
  }
}

/**
 * Writes to cards as the person saw them, after that person's earlier writes to them. A card that has since been moved,
 * claimed or given away stops the write. So does the rewriting of one that waits for consent. Other changes do not.
 */
export function asSeen<Answer>(cards: SeenFragment[], send: (versions: number[]) => Promise<Answer>): Promise<Answer> {
  const earlier = cards.flatMap(({ id }) => lastWrites.get(id) ?? []);
  const attempt = () => attemptAsSeen(cards, send);
  const write = earlier.length > 0 ? Promise.allSettled(earlier).then(attempt) : attempt();
  for (const { id } of cards) lastWrites.set(id, write);
  shieldTap(write);
  return write.finally(() => {
    for (const { id } of cards) if (lastWrites.get(id) === write) lastWrites.delete(id);
  });
}
