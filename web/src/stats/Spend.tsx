import type { SpendingFragment, StatsQuery } from '../api/generated';
import { compact, percent, plural } from '../text/format';
import { Cost, costText } from '../ui/Cost';
import { DayChart } from './DayChart';

interface Props {
  data: StatsQuery;
  days: string[];
  projectName: (slug: string | null) => string;
}

const usd = (row?: SpendingFragment) => row?.cost.usd ?? 0;

/** What every run cost, whether or not its card was finished. */
export function Spend({ data, days, projectName }: Props) {
  const [total] = data.spent;
  if (!total || (total.runs === 0 && !total.cost.usd)) return null;
  const on = (day: string) => data.spentByDay.find(({ key }) => key === day);
  const textOf = (row?: SpendingFragment) => (row ? costText(row.cost) : 'Nothing');
  return (
    <section aria-label="Spend">
      <h2>
        Spent: <Cost of={total.cost} />
      </h2>
      <p className="muted">
        {compact(total.tokens)} tokens, on {plural(total.runs, 'run')}, finished or not.
        {total.runsWithoutCost > 0 && ` ${plural(total.runsWithoutCost, 'run')} reported no cost.`}
      </p>
      <DayChart title="Spend" days={days} valueOf={(day) => usd(on(day))} textOf={(day) => textOf(on(day))} />
      <div className="shares">
        <Shares by="agent" rows={data.spentByAgent} nameOf={(key) => key ?? 'Nobody on the roster'} />
        <Shares by="project" rows={data.spentByProject} nameOf={projectName} />
        <Shares by="model" rows={data.spentByModel} nameOf={(key) => key ?? 'Not reported'} />
      </div>
    </section>
  );
}

function Shares({ by, rows, nameOf }: { by: string; rows: SpendingFragment[]; nameOf: Props['projectName'] }) {
  const sorted = rows.toSorted((a, b) => usd(b) - usd(a));
  const most = Math.max(Number.MIN_VALUE, ...rows.map(usd));
  return (
    <div>
      <h3>By {by}</h3>
      <ul aria-label={`Spend by ${by}`}>
        {sorted.map((row) => (
          <li key={row.key ?? ''}>
            <div className="row">
              <span className="clip grow">{nameOf(row.key)}</span>{' '}
              <small className="nowrap">{compact(row.tokens)} tokens</small>{' '}
              <b className="nowrap">
                <Cost of={row.cost} />
              </b>
            </div>
            <span className="meter">
              <i style={{ width: percent(usd(row) / most) }} />
            </span>
          </li>
        ))}
      </ul>
    </div>
  );
}
