import { PlanProgressDocument } from '../api/generated';
import { useApi } from '../api/queries';
import { statuses } from '../card/enums';
import { label, percent } from '../text/format';

/** A project's or a feature's cards in figures, once they are counted. */
export function useFigures(id: string) {
  const plans = useApi(PlanProgressDocument, {}).data?.projects.flatMap((project) => [project, ...project.features]);
  return plans?.find((plan) => plan.id === id);
}

/** A bar that fills as cards are done. That includes the cards that were archived since. */
export function Progress({ of }: { of: { id: string } }) {
  const figures = useFigures(of.id);
  if (!figures) return <span className="progress" />;
  const { counts, progress } = figures;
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
