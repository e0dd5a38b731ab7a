import type { SpendGroup, SpendingFragment } from '../api/generated';
import { compact, dollars, label, plural } from '../text/format';
import { EnumOptions } from '../ui/fields';
import { timeZone } from './measures';

const groups: SpendGroup[] = ['AGENT', 'PROJECT', 'MODEL', 'DAY'];

const cost = ({ runs, runsWithoutCost, costUsd }: SpendingFragment) =>
  runs === runsWithoutCost ? 'Unknown' : dollars(costUsd);

interface Props {
  total: SpendingFragment;
  rows: SpendingFragment[];
  by: SpendGroup;
  onGroup: (by: SpendGroup) => void;
}

/** What every run cost, whether or not its card was finished. */
export function Spend({ total, rows, by, onGroup }: Props) {
  if (total.runs === 0) return null;
  return (
    <section aria-label="Spend">
      <div className="section-head">
        <h2>Spent: {cost(total)}</h2>
        <select
          aria-label="Spend by"
          value={by}
          onChange={(event) => onGroup(groups.find((group) => group === event.target.value) ?? by)}
        >
          <EnumOptions values={groups} />
        </select>
      </div>
      <p className="muted">
        On {plural(total.runs, 'run')}, finished or not.
        {total.runsWithoutCost > 0 && ` ${plural(total.runsWithoutCost, 'run')} reported no cost.`}
      </p>
      <div className="breakdown" role="region" aria-label="Spend in groups" tabIndex={0}>
        <table>
          <thead>
            <tr>
              <th>{by === 'DAY' ? `Day in ${timeZone}` : label(by)}</th>
              <th>Runs</th>
              <th>Tokens</th>
              <th>Cost</th>
            </tr>
          </thead>
          <tbody>
            {rows.map((row) => (
              <tr key={row.key ?? ''}>
                <th scope="row" className="clip">
                  {row.key ?? 'None'}
                </th>
                <td>{row.runs}</td>
                <td>{compact(row.tokens)}</td>
                <td>{cost(row)}</td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </section>
  );
}
