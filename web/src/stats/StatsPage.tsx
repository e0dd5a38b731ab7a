import './stats.css';
import { useState } from 'react';
import { useRefreshOnSpend } from '../api/feed';
import { StatsDocument, type FiguresFragment } from '../api/generated';
import { useApi } from '../api/queries';
import { Page } from '../shell/Page';
import { useWorkspace } from '../shell/workspace';
import { Empty, Problem } from '../ui/notices';
import { useToday } from '../ui/time';
import { useParam } from '../ui/useParam';
import { BoardChoice } from './BoardChoice';
import { DayChart } from './DayChart';
import { amount, figure, finished, lastDays, measures, share, timeZone } from './measures';
import { Spend } from './Spend';

const periods = [7, 30, 90];

export default function StatsPage() {
  const { projects } = useWorkspace();
  const [board] = useParam('board');
  const [periodText, setPeriod] = useParam('days');
  const [charted, setCharted] = useState(finished);
  const period = periods.find((known) => known === Number(periodText)) ?? 30;
  const { days, since } = lastDays(period, useToday());
  const { data, error } = useApi(StatsDocument, { board, since, timeZone }, { keepPrevious: true });
  useRefreshOnSpend(StatsDocument, 5000);

  const on = (day: string) => data?.days.find(({ key }) => key === day);
  const projectName = (key: string | null) => projects.find(({ slug }) => slug === key)?.name ?? key ?? 'No project';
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
          <DayChart
            title={charted.name}
            days={days}
            valueOf={(day) => amount(charted, on(day))}
            textOf={(day) => figure(charted, on(day))}
          />
        </>
      )}
      {data && <Spend data={data} days={days} projectName={projectName} />}
      {data && data.days.length > 0 && (
        <>
          <h2>Finished cards</h2>
          <Breakdown by="Agent" rows={data.agents} nameOf={(key) => key ?? 'Nobody'} />
          <Breakdown by="Project" rows={data.projects} nameOf={projectName} />
        </>
      )}
    </Page>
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
