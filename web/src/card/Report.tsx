import './report.css';
import { Circle, CircleCheck, CircleDot, CircleX, Dot } from 'lucide-react';
import type { ReportEntryFragment } from '../api/generated';
import { label } from '../text/format';
import { Markdown } from '../text/Markdown';
import { When } from '../ui/time';

/** A longer list starts folded. */
const mostUnfolded = 12;

const icons = { OPEN: Circle, ACTIVE: CircleDot, DONE: CircleCheck, FAILED: CircleX };

/** The work report, as its writers left it. A card that has none shows nothing. */
export function Report({ entries }: { entries: ReportEntryFragment[] }) {
  const sections = [...new Set(entries.map(({ section }) => section))];
  return (
    sections.length > 0 && (
      <section className="report" aria-label="Work report">
        <h3>Work report</h3>
        {sections.map((name) => (
          <Section key={name} name={label(name)} entries={entries.filter(({ section }) => section === name)} />
        ))}
      </section>
    )
  );
}

function Section({ name, entries }: { name: string; entries: ReportEntryFragment[] }) {
  const latest = entries.reduce((a, b) => (Date.parse(b.updatedAt) > Date.parse(a.updatedAt) ? b : a));
  const tracked = entries.filter(({ state, itemId }) => state && itemId);
  const done = tracked.filter(({ state }) => state === 'DONE');
  return (
    <details open={entries.length <= mostUnfolded}>
      <summary>
        <b>{name}</b>
        {tracked.length > 0 && ` ${done.length} of ${tracked.length}`}
        <small>
          {latest.author.name} · <When time={latest.updatedAt} />
        </small>
      </summary>
      <ul aria-label={name}>
        {entries.map(({ itemId, text, state, author }) => {
          const Icon = state && icons[state];
          return (
            <li key={itemId ?? ''} data-state={state} title={`By ${author.name}`}>
              {Icon ? <Icon role="img" aria-label={label(state)} /> : itemId && <Dot />}
              <Markdown text={text} />
            </li>
          );
        })}
      </ul>
    </details>
  );
}
