import { PlanProgressDocument, type CountFragment } from '../api/generated';
import { useApi } from '../api/queries';
import { statuses } from '../card/enums';
import { label, percent } from '../text/format';

/** A bar that fills as cards are done. That includes the cards that were archived since. */
export function Progress({ of: { id, counts } }: { of: { id: string; counts: CountFragment[] } }) {
  const plans = useApi(PlanProgressDocument, {}).data?.projects.flatMap((project) => [project, ...project.features]);
  const progress = plans?.find((plan) => plan.id === id)?.progress;
  if (!progress) return <span className="progress" />;
  const parts = statuses
    .toReversed()
    .flatMap((status) => counts.filter((part) => part.status === status))
    .map((part) => (part.status === 'DONE' ? { ...part, count: progress.done, more: false } : part))
    .filter(({ count }) => count > 0);
  const description =
    parts.map(({ status, count, more }) => `${label(status)}: ${count}${more ? '+' : ''}`).join(', ') || 'No cards';
  return (
    <span className="progress" role="img" aria-label={description} title={description}>
      <span className="meter">
        <i style={{ width: percent(progress.done / (progress.total || 1)) }} />
      </span>
      <small>
        {progress.done} / {progress.total}
      </small>
    </span>
  );
}
