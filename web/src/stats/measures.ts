import type { FiguresFragment } from '../api/generated';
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
export const largest = ({ field }: Measure, rows: FiguresFragment[]) =>
  Math.max(0, ...rows.map((row) => row[field] ?? 0));

/** A row's bar, as a CSS share of the largest. */
export const share = (measure: Measure, row: FiguresFragment | undefined, rows: FiguresFragment[]) =>
  `${(100 * (row?.[measure.field] ?? 0)) / (largest(measure, rows) || 1)}%`;

/** The last `count` days in UTC, as the API names them, oldest first. */
export function lastDays(count: number, now: number): string[] {
  return Array.from({ length: count }, (_, index) =>
    new Date(now - (count - 1 - index) * 86_400_000).toISOString().slice(0, 10),
  );
}
