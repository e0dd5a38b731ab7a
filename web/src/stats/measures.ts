import type { FiguresFragment } from '../api/generated';
import { compact, duration, percent } from '../text/format';
import { costText } from '../ui/Cost';

export interface Measure {
  name: string;
  read: (row: FiguresFragment) => number | null;
  format: (value: number, row: FiguresFragment) => string;
}

export const finished: Measure = {
  name: 'Cards finished',
  read: (row) => row.finished,
  format: (value) => value.toLocaleString('en'),
};

export const measures: Measure[] = [
  finished,
  { name: 'Median cycle time', read: (row) => row.medianCycleSeconds, format: duration },
  { name: 'Done on first run', read: (row) => row.firstRunRate, format: percent },
  { name: 'Tokens per card', read: (row) => row.tokensPerCard, format: compact },
  { name: 'Cost per card', read: (row) => row.costPerCard.usd, format: (_, row) => costText(row.costPerCard) },
];

export const amount = (measure: Measure, row: FiguresFragment | undefined) => (row && measure.read(row)) ?? 0;

export function figure(measure: Measure, row: FiguresFragment | undefined): string {
  if (!row) return measure === finished ? '0' : '–';
  const value = measure.read(row);
  return value === null ? '–' : measure.format(value, row);
}

/** A row's bar, as a CSS share of the largest. */
export function share(measure: Measure, row: FiguresFragment, rows: FiguresFragment[]): string {
  const largest = Math.max(0, ...rows.map((each) => amount(measure, each)));
  return `${(100 * amount(measure, row)) / (largest || 1)}%`;
}

/** The last `count` days where the person is, as the API names them, oldest first, and when the first began. */
export function lastDays(count: number, now: number): { days: string[]; since: string } {
  const today = new Date(now);
  const [year, month, first] = [today.getFullYear(), today.getMonth(), today.getDate() - count + 1];
  return {
    days: Array.from({ length: count }, (_, index) =>
      new Date(Date.UTC(year, month, first + index)).toISOString().slice(0, 10),
    ),
    since: new Date(year, month, first).toISOString(),
  };
}

/** A zone with no place's name, which a browser may report, leaves the days in UTC. */
export const timeZone = /^\w+\/(?!Unknown).+/.exec(Intl.DateTimeFormat().resolvedOptions().timeZone)?.[0] ?? 'UTC';
