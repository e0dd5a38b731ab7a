import { useState } from 'react';
import { Link } from 'wouter';
import { useRefreshOnSpend } from '../api/feed';
import { DigestDocument, type DigestPartFragment } from '../api/generated';
import { useApi } from '../api/queries';
import { CardLine } from '../card/CardLink';
import { GoalFigures } from '../goal/GoalFigures';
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
  const { spend, groups } = data.digest;
  const byGoal = groups.some(({ goal }) => goal);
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
      {groups.length === 0 && <Empty title="Nothing happened, and nothing is waiting" />}
      {groups.map(({ goal, sections }) => (
        <div
          key={goal?.card.id ?? ''}
          className="digest-group"
          role="group"
          aria-label={goal?.card.title ?? 'Other cards'}
        >
          {byGoal && <h2>{goal ? <CardLine card={goal.card} /> : 'Other cards'}</h2>}
          {goal && <GoalFigures goal={goal} />}
          <div className="digest">
            {sections.map((section) => {
              const name = `${goal?.card.id ?? ''} ${section.kind}`;
              return (
                <Section
                  key={name}
                  section={section}
                  heading={byGoal ? 'h3' : 'h2'}
                  inbox={goal ? `/inbox?goal=${goal.card.id}` : '/inbox'}
                  showAll={whole.includes(name) ? undefined : () => setWhole([...whole, name])}
                />
              );
            })}
          </div>
        </div>
      ))}
    </>
  );
}

interface SectionProps {
  section: DigestPartFragment;
  heading: 'h2' | 'h3';
  inbox: string;
  /** Left out once all its lines are shown. */
  showAll?: () => void;
}

function Section({ section: { kind, title, count, lines }, heading: Heading, inbox, showAll }: SectionProps) {
  return (
    <section>
      <div className="section-head">
        <Heading>
          {title} <span className="muted">{count}</span>
        </Heading>
        {kind === 'NEEDS_YOU' && <Link href={inbox}>Open the inbox</Link>}
      </div>
      <ul className="rows" aria-label={title}>
        {lines.slice(0, showAll ? few : most).map(({ card, text }, index) => (
          <li key={index}>
            {card && <CardLine card={card} />}
            {text && <small>{withLocalTimes(text)}</small>}
          </li>
        ))}
      </ul>
      <ShowMore onClick={count > few ? showAll : undefined}>
        Show {count > most ? `the first ${most}` : `all ${count}`}
      </ShowMore>
    </section>
  );
}
