import type { FiguresFragment, SpendingFragment } from '../api/generated';
import { compact, dollars, duration, percent } from '../text/format';

export interface Measure {
  name: string;
  field: Exclude<keyof FiguresFragment, 'key'>;
  format: (value: number) => string;
}

export const finished: Measure = {
  name: 'Cards finished',
  field: 'finished',
  format: (value) => value.toLocaleString('en'),
};

export const measures: Measure[] = [
  finished,
  { name: 'Median cycle time', field: 'medianCycleSeconds', format: duration },
  { name: 'Done on first run', field: 'firstRunRate', format: percent },
  { name: 'Tokens per card', field: 'tokensPerCard', format: compact },
  { name: 'Cost per card', field: 'costUsdPerCard', format: dollars },
];

export function figure({ field, format }: Measure, row: FiguresFragment | undefined): string {
  const value = row?.[field] ?? (field === 'finished' ? 0 : null);
  return value === null ? '–' : format(value);
}

/** The largest value of a measure, which a full bar stands for. */
const largest = ({ field }: Measure, rows: FiguresFragment[]) => Math.max(0, ...rows.map((row) => row[field] ?? 0));

/** A row's bar, as a CSS share of the largest. */
export const share = (measure: Measure, row: FiguresFragment | undefined, rows: FiguresFragment[]) =>
  `${(100 * (row?.[measure.field] ?? 0)) / (largest(measure, rows) || 1)}%`;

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

export const cost = ({ runs, runsWithoutCost, costUsd }: SpendingFragment) =>
  runs === runsWithoutCost ? 'Unknown' : dollars(costUsd);
