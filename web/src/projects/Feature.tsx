import { ChevronRight, CircleCheck, CircleX } from 'lucide-react';
import { Link } from 'wouter';
import { isNotHeartbeat, useRefreshOn } from '../api/feed';
import { FeatureGraphDocument, type FeatureOverviewFragment } from '../api/generated';
import { useApi } from '../api/queries';
import { CardLine, CardLink } from '../card/CardLink';
import { Graph } from '../card/Graph';
import { shortId } from '../text/format';
import { Markdown } from '../text/Markdown';
import { openDialog } from '../ui/Dialog';
import { Who } from '../ui/marks';
import { Problem } from '../ui/notices';
import { When } from '../ui/time';
import { Busy, Spent } from './Activity';
import { FeatureDialog, VerifyDialog } from './dialogs';
import { Progress, useFigures } from './Progress';

interface Props {
  feature: FeatureOverviewFragment;
}

function Verdict({ passed }: { passed: boolean }) {
  return (
    <span className="tag" data-outcome={passed ? 'DONE' : 'FAILED'}>
      {passed ? <CircleCheck /> : <CircleX />}
      {passed ? 'Passed' : 'Failed'}
    </span>
  );
}

export function Feature({ feature, unfolded, onToggle }: Props & { unfolded: boolean; onToggle: () => void }) {
  const [latest] = feature.verifications.nodes;
  const counts = useFigures(feature.id)?.counts;
  return (
    <li className="feature" data-unfolded={unfolded}>
      <button className="feature-head" aria-expanded={unfolded} onClick={onToggle}>
        <b className="clip grow">{feature.name}</b>
        <ChevronRight />
        <Progress of={feature} />
      </button>
      <div className="row wrap">
        {latest && (
          <>
            <Verdict passed={latest.passed} />
            <small>
              <When time={latest.createdAt} />
            </small>
          </>
        )}
        <span className="grow" />
        <Spent project={feature.projectSlug} feature={feature.slug} />
      </div>
      {unfolded ? (
        <FeatureBody feature={feature} />
      ) : (
        <Busy project={feature.projectSlug} feature={feature.slug} counts={counts} />
      )}
    </li>
  );
}

function FeatureBody({ feature }: Props) {
  const { slug, projectSlug, description, verifications } = feature;
  const { data, error } = useApi(FeatureGraphDocument, { project: projectSlug, feature: slug });
  useRefreshOn(FeatureGraphDocument, isNotHeartbeat, 2000);
  const graph = data?.project?.feature?.graph;
  if (!graph) return <Problem error={error} />;
  const { cards } = graph;
  const ids = new Set(cards.map(({ id }) => id));
  const edges = graph.dependencies.filter(({ dependsOn }) => ids.has(dependsOn));
  const linked = cards.filter(({ id }) => edges.some((edge) => edge.card === id || edge.dependsOn === id));
  const onBoard = new URLSearchParams({ board: cards[0]?.board.slug ?? '', project: projectSlug, feature: slug });
  return (
    <div className="feature-body">
      {description && <Markdown text={description} />}
      {linked.length > 0 && <Graph cards={linked} edges={edges} />}
      <ul aria-label="Cards">
        {cards.map((card) => (
          <li key={card.id} className="row">
            <CardLine card={card} />
            <small className="assignee">{card.assignee && <Who name={card.assignee.name} />}</small>
          </li>
        ))}
        {cards.length === 0 && <li className="muted">No card belongs to this feature yet.</li>}
        {graph.more && <li className="muted">These are the first {cards.length}. The board has the rest.</li>}
      </ul>
      {verifications.nodes.length > 0 && (
        <ul className="posts" aria-label="Verifications">
          {verifications.nodes.map(({ id, passed, evidence, cardId, verifiedBy, createdAt }) => (
            <li key={id} className="post">
              <div className="row">
                <Verdict passed={passed} />
                <small>
                  {verifiedBy.name} · <When time={createdAt} />{' '}
                  {cardId && (
                    <>
                      · <CardLink id={cardId}>{shortId(cardId)}</CardLink>
                    </>
                  )}
                </small>
              </div>
              {evidence && <Markdown text={evidence} />}
            </li>
          ))}
        </ul>
      )}
      <div className="row wrap">
        <Link className="button" href={`/?${onBoard.toString()}`}>
          Show on the board
        </Link>
        <button className="button" onClick={() => openDialog(<VerifyDialog feature={feature} />)}>
          Record a check
        </button>
        <button
          className="button"
          onClick={() => openDialog(<FeatureDialog project={projectSlug} feature={feature} />)}
        >
          Edit feature
        </button>
      </div>
    </div>
  );
}
