import { lazy, Suspense } from 'react';
import type { ChangeAt } from './drawn';

const ChangeView = lazy(() => import('./ChangeView'));

export const LoadingChange = () => <p className="muted loading-change">Loading the change…</p>;

/** A card's change at one commit. The code that reads and colours a diff is fetched only now. */
export function LazyChange({ card, head }: ChangeAt) {
  return (
    <Suspense fallback={<LoadingChange />}>
      <ChangeView key={card} card={card} head={head} />
    </Suspense>
  );
}
