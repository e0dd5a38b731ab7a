import { lazy, Suspense } from 'react';

const ChangeView = lazy(() => import('./ChangeView'));

/** A card's change. The code that reads and colours a diff is fetched only now. */
export function LazyChange({ card }: { card: string }) {
  return (
    <Suspense>
      <ChangeView key={card} card={card} />
    </Suspense>
  );
}
