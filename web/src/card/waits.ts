import type { TileFragment } from '../api/generated';
import { label, withLocalTimes } from '../text/format';

type Wait = TileFragment['waitingOn'][number];

/** A reason for waiting, less the ids and codes that the server's sentence carries for a terminal. */
export function waitText({ kind, text }: Wait, card: Pick<TileFragment, 'blockKind' | 'blockReason'>): string {
  if (kind === 'blocked')
    return card.blockReason ?? (card.blockKind === 'NEEDS_OWNER' ? 'Waits for approval.' : label(kind));
  if (kind === 'dependency') return text.replace(/^(Waits for) t_\w+ \(\w+\): (.*)/, '$1 “$2”');
  if (kind === 'review') return text.replace(/ in t_\w+\.$/, '.');
  return withLocalTimes(text);
}
