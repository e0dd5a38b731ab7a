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
  /** Draws it from top to bottom, narrow enough for a phone. */
  downward?: boolean;
  hideStatus?: boolean;
}

const downwardWidth = () => (innerWidth < 720 ? 320 : 440);

/** Draws cards from left to right, each after those that it waits for. */
export function Graph({ cards, edges, marked = [], downward, hideStatus }: Props) {
  const layered = layers(cards, edges);
  const most = Math.max(...layered.map((layer) => layer.length));
  const node = downward
    ? { width: Math.min(164, Math.max(54, downwardWidth() / most - 6)), height: 38 }
    : { width: 164, height: cards.some(({ caption }) => caption) ? 42 : 30 };
  const step = downward ? { x: node.width + 6, y: node.height + 22 } : { x: node.width + 36, y: node.height + 10 };
  const at = (layer: number, place: number) =>
    downward ? { x: place * step.x, y: layer * step.y } : { x: layer * step.x, y: place * step.y };
  const placed = layered.flatMap((layer, index) =>
    layer.map((card, place) => ({ card, ...at(index, place + (most - layer.length) / 2) })),
  );
  const last = at(layered.length - 1, most - 1);
  const size = { width: last.x + node.width, height: last.y + node.height };

  const places = new Map(placed.map((place) => [place.card.id, place]));
  const lines = (some: Edge[]) =>
    some.flatMap(({ card, dependsOn }) => {
      const [from, to] = [dependsOn, card].map((id) => places.get(id));
      if (!from || !to) return [];
      if (downward) {
        const [x1, y1, x2, y2] = [from.x + node.width / 2, from.y + node.height, to.x + node.width / 2, to.y - 2];
        return `M${x1} ${y1}C${x1} ${y1 + 10} ${x2} ${y2 - 14} ${x2} ${y2}m-3.5 -4l3.5 4l3.5 -4`;
      }
      const [x1, y1, x2, y2] = [from.x + node.width, from.y + node.height / 2, to.x - 2, to.y + node.height / 2];
      return `M${x1} ${y1}C${x1 + 18} ${y1} ${x2 - 22} ${y2} ${x2} ${y2}m-4 -3.5l4 3.5l-4 3.5`;
    });

  return (
    <div className="graph" data-downward={downward} role="group" aria-label="Dependency graph">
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
            {!hideStatus && <StatusIcon status={card.status} named />}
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
