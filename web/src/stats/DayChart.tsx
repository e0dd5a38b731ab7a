import { useState, type PointerEvent } from 'react';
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
  const peak = days.reduce((best, day) => (valueOf(day) >= valueOf(best) ? day : best));
  const [touched, setTouched] = useState('');
  const told = days.includes(touched) ? touched : peak;
  const touch = ({ clientX, currentTarget }: PointerEvent) => {
    const { left, width } = currentTarget.getBoundingClientRect();
    setTouched(days[Math.floor(((clientX - left) / width) * days.length)] ?? touched);
  };
  return (
    <figure className="day-chart">
      <figcaption>
        <h2>{title}, by day</h2>
        <small>Days in {timeZone}</small>
      </figcaption>
      <p className="reading">
        {dayName(told)}: <b>{textOf(told)}</b>
      </p>
      <ol onPointerDown={touch} onPointerMove={touch}>
        {days.map((day) => {
          const text = `${dayName(day)}: ${textOf(day)}`;
          return (
            <li key={day} data-told={day === told}>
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
