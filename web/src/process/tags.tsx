import './process.css';
import { CornerDownRight } from 'lucide-react';
import type { LabelFragment } from '../api/generated';
import { useWorkspace } from '../shell/workspace';

export const LabelDot = ({ color }: { color: string }) => <i className="label-dot" style={{ background: color }} />;

export function LabelTags({ labels }: { labels: LabelFragment[] }) {
  return labels.map(({ name, color }) => (
    <span key={name} className="tag">
      <LabelDot color={color} />
      <span className="clip">{name}</span>
    </span>
  ));
}

/** On a card that is placed here: the board that it belongs to. */
export function HomeTag({ board }: { board: string }) {
  const name = useWorkspace().boards.find(({ slug }) => slug === board)?.name ?? board;
  return (
    <span className="tag" title="Its home board decides its status, limits and flow">
      <CornerDownRight />
      <span className="clip">From {name}</span>
    </span>
  );
}

export function ChildrenDone({ done, total }: { done: number; total: number }) {
  return (
    <span className="tag" role="img" aria-label={`${done} of ${total} children done`}>
      <svg className="ring" viewBox="0 0 12 12">
        <circle cx="6" cy="6" r="4.5" />
        <circle cx="6" cy="6" r="4.5" pathLength={total} strokeDasharray={`${done} ${total}`} />
      </svg>
      {done}/{total}
    </span>
  );
}
