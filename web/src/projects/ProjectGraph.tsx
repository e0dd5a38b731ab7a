import { isNotHeartbeat, useRefreshOn } from '../api/feed';
import { ProjectGraphDocument } from '../api/generated';
import { useApi } from '../api/queries';
import { Graph } from '../card/Graph';
import { longestChain } from '../card/layers';
import { plural } from '../text/format';
import { Problem } from '../ui/notices';

/** The open cards of a project that wait for one another, with the longest chain marked. */
export function ProjectGraph({ project }: { project: string }) {
  const { data, error } = useApi(ProjectGraphDocument, { project });
  useRefreshOn(ProjectGraphDocument, isNotHeartbeat, 2000);
  const graph = data?.project?.graph;
  if (!graph) return <Problem error={error} />;
  const open = graph.cards
    .filter(({ completedAt }) => !completedAt)
    .map((card) => ({ ...card, caption: card.feature?.name }));
  const ids = new Set(open.map(({ id }) => id));
  const edges = graph.dependencies.filter(({ card, dependsOn }) => ids.has(card) && ids.has(dependsOn));
  if (edges.length === 0) return <p className="muted">No open card of this project waits for another.</p>;
  const linked = new Set(edges.flatMap(({ card, dependsOn }) => [card, dependsOn]));
  const cards = open.filter(({ id }) => linked.has(id));
  const chain = longestChain(cards, edges);
  return (
    <>
      <Graph cards={cards} edges={edges} marked={chain} />
      <small>
        The longest open chain is marked: {plural(chain.length, 'card')}, one after another.
        {graph.more && open.length === graph.cards.length && ' It has more open cards than can be drawn.'}
      </small>
    </>
  );
}
