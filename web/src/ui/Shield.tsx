import { queryClient } from '../api/queries';
import { lastWrite } from '../api/request';
import { Signal, useSignal } from '../api/signal';

/** Longer than the gap in a double tap, and shorter than it takes to read what has come. */
export const settleMs = 450;
const longestMs = 5000;

const shielded = new Signal<{ left: number; top: number } | null>(null);
let lastTap: MouseEvent | undefined;
/** An event's own time stamp is from before it was queued, which on a busy device is long ago. */
let tappedAt = 0;
addEventListener('click', (event) => ([lastTap, tappedAt] = [event, performance.now()]), true);

const sleep = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

async function untilShown(work: Promise<unknown>) {
  await work.catch(() => undefined);
  do await sleep(30);
  while (queryClient.isFetching() > 0);
}

/**
 * Covers the spot that was just tapped, until a moment after the screen shows what came of it. So a second tap never
 * reaches a control that has moved under the finger.
 */
export function shieldTap(work?: Promise<unknown>): void {
  // A key's click has no place.
  if (!lastTap?.detail || performance.now() - tappedAt > settleMs) return;
  const spot = { left: lastTap.clientX, top: lastTap.clientY };
  shielded.set(spot);
  void Promise.race([work && untilShown(work), sleep(longestMs)])
    .then(() => sleep(settleMs))
    .then(() => shielded.get() === spot && shielded.set(null));
}

lastWrite.subscribe(() => shieldTap(lastWrite.get() ?? undefined));

export function Shield() {
  const spot = useSignal(shielded);
  return spot && <div className="shield" style={spot} onMouseDown={(event) => event.preventDefault()} aria-hidden />;
}
