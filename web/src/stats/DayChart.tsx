import { timeZone } from './measures';

interface Props {
  title: string;
  days: string[];
  valueOf: (day: string) => number;
  textOf: (day: string) => string;
}

const dayName = (day = '') =>
  new Date(day).toLocaleDateString('en', { month: 'short', day: 'numeric', timeZone: 'UTC' });

export function DayChart({ title, days, valueOf, textOf }: Props) {
  const peak = days.reduce((best, day) => (valueOf(day) > valueOf(best) ? day : best));
  return (
    <figure className="day-chart">
      <figcaption>
        <h2>{title}, by day</h2>
        <small>Days in {timeZone}</small>
      </figcaption>
      <small>{textOf(peak)}</small>
      <ol>
        {days.map((day) => {
          const text = `${dayName(day)}: ${textOf(day)}`;
          return (
            <li key={day} title={text}>
              <span className="unseen">{text}</span>
              <i style={{ height: `${(100 * valueOf(day)) / (valueOf(peak) || 1)}%` }} />
            </li>
          );
        })}
      </ol>
      <div className="axis" aria-hidden>
        {[days[0], days[days.length >> 1], days.at(-1)].map((day) => (
          <small key={day}>{dayName(day)}</small>
        ))}
      </div>
    </figure>
  );
}
