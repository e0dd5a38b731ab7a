import { PlanActivityDocument, type CountFragment } from '../api/generated';
import { useApi } from '../api/queries';
import { CardLink } from '../card/CardLink';
import { Cost } from '../ui/Cost';
import { StatusIcon, Who } from '../ui/marks';

/** So many cards are named of those that run, and of those that are blocked. */
const named = 3;

interface Props {
  project: string;
  feature?: string;
}

/** What a project or a feature has cost in the last 30 days. */
export function Spent({ project, feature }: Props) {
  const { data } = useApi(PlanActivityDocument, {});
  const row = (feature ? data?.features : data?.projects)?.find(
    ({ key }) => key === (feature ? `${project}/${feature}` : project),
  );
  return (
    row && (
      <small className="nowrap">
        <Cost of={row.cost} named /> in 30 days
      </small>
    )
  );
}

/** Who is on what now, and what is blocked: in a feature, or among a project's cards that have none. */
export function Busy({ project, feature, counts }: Props & { counts?: CountFragment[] }) {
  const cards = useApi(PlanActivityDocument, {}).data?.cards.nodes.filter(
    (card) => card.project?.slug === project && card.feature?.slug === feature,
  );
  if (!cards?.length) return null;
  return (
    <ul className="busy" aria-label="Running and blocked">
      {['RUNNING', 'BLOCKED'].flatMap((status) => {
        const all = cards.filter((card) => card.status === status);
        const rest =
          (counts?.find((part) => part.status === status)?.count ?? all.length) - Math.min(named, all.length);
        return [
          ...all.slice(0, named).map((card) => (
            <li key={card.id}>
              <CardLink id={card.id} className="card-line">
                <StatusIcon status={card.status} named />
                <span className="clip grow">{card.title}</span>
                {status === 'RUNNING' && card.assignee && (
                  <small>
                    <Who name={card.assignee.name} />
                  </small>
                )}
              </CardLink>
              {status === 'BLOCKED' && card.blockReason && <small className="clip danger">{card.blockReason}</small>}
            </li>
          )),
          rest > 0 && (
            <li key={status}>
              <small>
                {rest} more {status.toLowerCase()}
              </small>
            </li>
          ),
        ];
      })}
    </ul>
  );
}
