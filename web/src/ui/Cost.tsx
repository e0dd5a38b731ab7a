import type { CostFragment } from '../api/generated';
import { dollars } from '../text/format';

/** A sum that lacks a run's cost says so, and so does an estimate. What nobody reported is never $0.00. */
export function costText({ usd, partial, estimated }: CostFragment): string {
  if (usd === null || (partial && usd === 0)) return 'Unknown';
  if (partial) return `At least ${estimated ? 'about ' : ''}${dollars(usd)}`;
  return `${estimated ? 'About ' : ''}${dollars(usd)}`;
}

/** Every cost on the pages. Where no heading says that it is a cost, pass `named`. */
export function Cost({ of, named }: { of: CostFragment; named?: boolean }) {
  const text = costText(of);
  return <span>{named && text === 'Unknown' ? 'Cost unknown' : text}</span>;
}
