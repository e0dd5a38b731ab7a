import { useState } from 'react';
import { Link } from 'wouter';
import { useRefreshOnSpend } from '../api/feed';
import { DigestDocument } from '../api/generated';
import { useApi } from '../api/queries';
import { CardLine } from '../card/CardLink';
import { localTime, plural, withLocalTimes } from '../text/format';
import { Cost } from '../ui/Cost';
import { Empty, Problem, ShowMore } from '../ui/notices';
import { useParam } from '../ui/useParam';

const periods = [
  { name: 'The last 12 hours', hours: 12 },
  { name: 'The last day', hours: 24 },
  { name: 'The last week', hours: 7 * 24 },
];
const few = 4;
const most = 500;

export function Digest() {
  const [since, setSince] = useParam('since');
  const [whole, setWhole] = useState<string[]>([]);
  const first = whole.length > 0 ? most : few;
  const { data, error } = useApi(DigestDocument, { since, first }, { keepPrevious: true });
  useRefreshOnSpend(DigestDocument, 5000);
  if (!data) return <Problem error={error} />;
  const { spend } = data.digest;
  const sections = data.digest.sections.filter(({ count }) => count > 0);
  return (
    <>
      <div className="section-head">
        <p>
          <b>
            <Cost of={spend.cost} named />
          </b>{' '}
          on {plural(spend.runs, 'run')} since {localTime(data.digest.since)}.
          {spend.runsWithoutCost > 0 && ` ${plural(spend.runsWithoutCost, 'run')} reported no cost.`}
        </p>
        <select
          aria-label="Period"
          value=""
          onChange={({ target }) => setSince(new Date(Date.now() - Number(target.value) * 3_600_000).toISOString())}
        >
          <option value="" hidden>
            Period
          </option>
          {periods.map(({ name, hours }) => (
            <option key={hours} value={hours}>
              {name}
            </option>
          ))}
        </select>
      </div>
      {sections.length === 0 && <Empty title="Nothing happened, and nothing is waiting" />}
      <div className="digest">
        {sections.map(({ kind, title, count, lines }) => (
          <section key={kind}>
            <div className="section-head">
              <h2>
                {title} <span className="muted">{count}</span>
              </h2>
              {kind === 'NEEDS_YOU' && <Link href="/inbox">Open the inbox</Link>}
            </div>
            <ul className="rows" aria-label={title}>
              {lines.slice(0, whole.includes(kind) ? most : few).map(({ card, text }, index) => (
                <li key={index}>
                  {card && <CardLine card={card} />}
                  {text && <small>{withLocalTimes(text)}</small>}
                </li>
              ))}
            </ul>
            <ShowMore onClick={count > few && !whole.includes(kind) ? () => setWhole([...whole, kind]) : undefined}>
              Show {count > most ? `the first ${most}` : `all ${count}`}
            </ShowMore>
          </section>
        ))}
      </div>
    </>
  );
}
