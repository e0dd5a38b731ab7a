import { useSyncExternalStore } from 'react';
import { Signal } from '../api/signal';
import { duration, relativeTime } from '../text/format';

const clock = new Signal(Date.now());
setInterval(() => clock.set(Date.now()), 1000);

/** Text that follows the clock. A tick renders only the components whose text it changes. */
function useClockText(text: (now: number) => string): string {
  return useSyncExternalStore(clock.subscribe, () => text(clock.get()));
}

export function When({ time }: { time: string }) {
  const text = useClockText((now) => relativeTime(time, now));
  return (
    <time dateTime={time} title={new Date(time).toLocaleString()}>
      {text}
    </time>
  );
}

/** How long something has lasted, counting on until it has an end. */
export function Elapsed({ since, until }: { since: string; until?: string | null }) {
  return useClockText((now) => duration(((until ? Date.parse(until) : now) - Date.parse(since)) / 1000));
}

/** When the present day began, where the person is. */
export const useToday = () => useSyncExternalStore(clock.subscribe, () => new Date(clock.get()).setHours(0, 0, 0, 0));
