import type { GoalPartFragment } from '../api/generated';
import { Graph } from '../card/Graph';

/** A goal's cards from top to bottom, numbered as in its list. */
export function GoalGraph({ parts, proposed }: { parts: GoalPartFragment[]; proposed?: boolean }) {
  const edges = parts.flatMap(({ card, after }) => after.map((dependsOn) => ({ card: card.id, dependsOn })));
  if (edges.length === 0) return null;
  const cards = parts.map(({ card }, index) => ({ ...card, title: `${index + 1}. ${card.title}` }));
  return <Graph cards={cards} edges={edges} downward hideStatus={proposed} />;
}
