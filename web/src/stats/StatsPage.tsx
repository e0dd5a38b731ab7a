import './stats.css';
import { useState } from 'react';
import { isNotHeartbeat, useRefreshOn } from '../api/feed';
import { StatsDocument, type FiguresFragment, type SpendGroup } from '../api/generated';
import { useApi } from '../api/queries';
import { Page } from '../shell/Page';
import { useWorkspace } from '../shell/workspace';
import { Empty, Problem } from '../ui/notices';
import { useParam } from '../ui/useParam';
import { BoardChoice } from './BoardChoice';
import { figure, finished, largest, lastDays, measures, share, timeZone, type Measure } from './measures';
import { Spend } from './Spend';

const periods = [7, 30, 90];

export default function StatsPage() {
  const { projects } = useWorkspace();
  const [board] = useParam('board');
  const [periodText, setPeriod] = useParam('days');
  const [charted, setCharted] = useState(finished);
  const [openedAt] = useState(() => Date.now());
  const period = periods.find((known) => known === Number(periodText)) ?? 30;
  const { days, since } = lastDays(period, openedAt);
  const [spendBy, setSpendBy] = useState<SpendGroup>('AGENT');
  const { data, error } = useApi(StatsDocument, { board, since, timeZone, spendBy }, { keepPrevious: true });
  useRefreshOn(StatsDocument, isNotHeartbeat, 10_000);

  const periodChoice = (
    <select aria-label="Period" value={period} onChange={(event) => setPeriod(event.target.value)}>
      {periods.map((count) => (
        <option key={count} value={count}>
          Last {count} days
        </option>
      ))}
    </select>
  );
  return (
    <Page
      title="Stats"
      actions={
        <>
          <BoardChoice />
          {periodChoice}
        </>
      }
    >
      <Problem error={error} />
      {data?.days.length === 0 && (
        <Empty title="No card was finished in this period">
          <p>Figures appear here as cards are completed.</p>
        </Empty>
      )}
      {data && data.days.length > 0 && (
        <>
          <div className="figures">
            {measures.map((measure) => (
              <button key={measure.name} aria-pressed={measure === charted} onClick={() => setCharted(measure)}>
                <small>{measure.name}</small> <b>{figure(measure, data.total[0])}</b>
              </button>
            ))}
          </div>
          <DayChart measure={charted} days={days} rows={data.days} />
          <Breakdown by="Agent" rows={data.agents} nameOf={(key) => key ?? 'Nobody'} />
          <Breakdown
            by="Project"
            rows={data.projects}
            nameOf={(key) => projects.find(({ slug }) => slug === key)?.name ?? key ?? 'No project'}
          />
        </>
      )}
      {data?.spent[0] && <Spend total={data.spent[0]} rows={data.spend} by={spendBy} onGroup={setSpendBy} />}
    </Page>
  );
}

const dayName = (day = '') =>
  new Date(day).toLocaleDateString('en', { month: 'short', day: 'numeric', timeZone: 'UTC' });

function DayChart({ measure, days, rows }: { measure: Measure; days: string[]; rows: FiguresFragment[] }) {
  return (
    <figure className="day-chart">
      <figcaption>
        <h2>{measure.name}, by day</h2>
        <small>Days in {timeZone}</small>
      </figcaption>
      <small>{measure.format(largest(measure, rows))}</small>
      <ol>
        {days.map((day) => {
          const row = rows.find(({ key }) => key === day);
          const text = `${dayName(day)}: ${figure(measure, row)}`;
          return (
            <li key={day} title={text}>
              <span className="unseen">{text}</span>
              <i style={{ height: share(measure, row, rows) }} />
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

function Breakdown({
  by,
  rows,
  nameOf,
}: {
  by: string;
  rows: FiguresFragment[];
  nameOf: (key: string | null) => string;
}) {
  return (
    <div className="breakdown" role="region" aria-label={`By ${by.toLowerCase()}`} tabIndex={0}>
      <table>
        <thead>
          <tr>
            <th>{by}</th>
            {measures.map(({ name }) => (
              <th key={name}>{name}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows
            .toSorted((a, b) => b.finished - a.finished)
            .map((row) => (
              <tr key={row.key ?? ''}>
                <th scope="row" className="clip">
                  {nameOf(row.key)}
                </th>
                {measures.map((measure) => (
                  <td key={measure.name}>
                    {figure(measure, row)}
                    <span className="meter">
                      <i style={{ width: share(measure, row, rows) }} />
                    </span>
                  </td>
                ))}
              </tr>
            ))}
        </tbody>
      </table>
    </div>
  );
}
