import type { CountFragment } from '../api/generated';
import { statuses } from '../card/enums';
import { label } from '../text/format';

/** A bar with a stretch for each status, the furthest along first. */
export function Progress({ counts }: { counts: CountFragment[] }) {
  const parts = statuses
    .toReversed()
    .flatMap((status) => counts.filter((part) => part.status === status && part.count > 0));
  const figure = (of: CountFragment[]) =>
    `${of.reduce((sum, { count }) => sum + count, 0)}${of.some(({ more }) => more) ? '+' : ''}`;
  const description = parts.map((part) => `${label(part.status)}: ${figure([part])}`).join(', ') || 'No cards';
  return (
    <span className="progress" role="img" aria-label={description} title={description}>
      <span className="progress-bar">
        {parts.map(({ status, count }) => (
          <i key={status} data-status={status} style={{ flexGrow: count }} />
        ))}
      </span>
      <small>
        {figure(parts.filter(({ status }) => status === 'DONE'))} / {figure(parts)}
      </small>
    </span>
  );
}
