const weekdays = ['Sunday', 'Monday', 'Tuesday', 'Wednesday', 'Thursday', 'Friday', 'Saturday'];

/** The usual choices, by the last three fields of their cron expression. */
export const rhythms = [
  { name: 'Every day', days: '* * *' },
  { name: 'Every weekday', days: '* * 1-5' },
  ...[1, 2, 3, 4, 5, 6, 0].map((day) => ({ name: `Every ${weekdays[day] ?? ''}`, days: `* * ${day}` })),
  { name: 'The first of the month', days: '1 * *' },
];

export const hourly = '0 * * * *';

/** The expression for some days at a time such as 07:30. */
export function cronOf(days: string, time: string): string {
  const [hour = 0, minute = 0] = time.split(':').map(Number);
  return `${minute} ${hour} ${days}`;
}

/** An expression in words, or as it is if it is none of the usual ones. */
export function inWords(cron: string): string {
  const [, minute = '', hour = '', days] = /^(\d+) (\d+) (.+)$/.exec(cron) ?? [];
  const rhythm = rhythms.find((choice) => choice.days === days);
  if (rhythm) return `${rhythm.name} at ${hour.padStart(2, '0')}:${minute.padStart(2, '0')}`;
  return cron === hourly ? 'Every hour' : cron;
}
