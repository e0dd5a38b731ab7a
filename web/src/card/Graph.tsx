import './graph.css';
import type { CardRefFragment } from '../api/generated';
import { StatusIcon } from '../ui/marks';
import { CardLink } from './CardLink';
import { layers, type Edge } from './layers';

interface Props {
  cards: (CardRefFragment & { caption?: string })[];
  edges: Edge[];
  /** The ids of a card, or of a chain, to pick out. */
  marked?: string[];
}

/** Draws cards from left to right, each after those that it waits for. */
export function Graph({ cards, edges, marked = [] }: Props) {
  const node = { width: 164, height: cards.some(({ caption }) => caption) ? 42 : 30 };
  const step = { x: node.width + 36, y: node.height + 10 };
  const columns = layers(cards, edges);
  const tallest = Math.max(...columns.map((column) => column.length));
  const placed = columns.flatMap((column, index) =>
    column.map((card, row) => ({ card, x: index * step.x, y: (row + (tallest - column.length) / 2) * step.y })),
  );
  const size = { width: (columns.length - 1) * step.x + node.width, height: (tallest - 1) * step.y + node.height };

  const places = new Map(placed.map((place) => [place.card.id, place]));
  const lines = (some: Edge[]) =>
    some.flatMap(({ card, dependsOn }) => {
      const [from, to] = [dependsOn, card].map((id) => places.get(id));
      if (!from || !to) return [];
      const [x1, y1, x2, y2] = [from.x + node.width, from.y + node.height / 2, to.x - 2, to.y + node.height / 2];
      return `M${x1} ${y1}C${x1 + 18} ${y1} ${x2 - 22} ${y2} ${x2} ${y2}m-4 -3.5l4 3.5l-4 3.5`;
    });

  return (
    <div className="graph" role="group" aria-label="Dependency graph">
      <div style={size}>
        <svg {...size} aria-hidden>
          <path d={lines(edges).join('')} />
          <path
            className="marked"
            d={lines(marked.slice(1).map((card, index) => ({ card, dependsOn: marked[index] ?? '' }))).join('')}
          />
        </svg>
        {placed.map(({ card, x, y }) => (
          <CardLink
            key={card.id}
            id={card.id}
            title={card.title}
            aria-current={marked.includes(card.id)}
            style={{ left: x, top: y, ...node }}
          >
            <StatusIcon status={card.status} named />
            <span className="clip">
              {card.title}
              {card.caption && <small className="clip">{card.caption}</small>}
            </span>
          </CardLink>
        ))}
      </div>
    </div>
  );
}
