import { useDraggable } from '@dnd-kit/core';
import { Ban, FolderGit2, Hourglass, MessageSquare, Target, Zap } from 'lucide-react';
import { memo } from 'react';
import type { TileFragment } from '../api/generated';
import { Assignee } from '../card/anyAgent';
import { CardLink } from '../card/CardLink';
import { toggleSelected } from '../card/targets';
import { waitText } from '../card/waits';
import { ChangedNothingTag } from '../change/marks';
import { GoalFigures } from '../goal/GoalFigures';
import { ChildrenDone, HomeTag, LabelTags } from '../process/tags';
import { useWorkspace } from '../shell/workspace';
import { compact, label, plural, shortId } from '../text/format';
import { PriorityMark } from '../ui/marks';
import { Elapsed } from '../ui/time';

interface Props {
  card: TileFragment;
  /** Whether its home is another board. */
  placed: boolean;
  selected: boolean;
  open: boolean;
  lifted: boolean;
  /** The side of this card on which the lifted one would land. */
  dropSide: 'before' | 'after' | undefined;
}

export const Tile = memo(function Tile({ card, placed, selected, open, lifted, dropSide }: Props) {
  const { setNodeRef, listeners } = useDraggable({ id: card.id });
  return (
    <li
      ref={setNodeRef}
      className="tile"
      data-card={card.id}
      data-selected={selected || open}
      data-lifted={lifted}
      data-drop={dropSide}
      {...listeners}
    >
      <CardLink
        id={card.id}
        draggable={false}
        onClickCapture={(event) => {
          if (!event.shiftKey && !event.currentTarget.closest('[data-selecting=true]')) return;
          event.preventDefault();
          toggleSelected(card.id);
        }}
      >
        <TileFace card={card} placed={placed} />
      </CardLink>
      <input
        type="checkbox"
        tabIndex={-1}
        aria-label={`Select ${card.title}`}
        checked={selected}
        onChange={() => toggleSelected(card.id)}
      />
    </li>
  );
});

/** Reasons that only repeat a column's heading. */
const obviousWaits = ['triage', 'column_limit'];

/** With only one repo, its name tells nothing. */
function RepoTag({ repo }: { repo: string }) {
  if (useWorkspace().repos.length < 2) return null;
  return (
    <span className="tag" title="Repo">
      <FolderGit2 />
      <span className="clip">{repo}</span>
    </span>
  );
}

export const TileFace = memo(function TileFace({ card, placed }: { card: TileFragment; placed?: boolean }) {
  const { currentRun: run, goal } = card;
  const isGoal = goal?.card.id === card.id;
  const [wait, ...otherWaits] = card.waitingOn.filter(({ kind }) => !obviousWaits.includes(kind));
  return (
    <>
      <div className="tile-head">
        <PriorityMark priority={card.priority} />
        <span className="card-id">{shortId(card.id)}</span>
        <Assignee card={card} />
      </div>
      <div className="tile-title">{card.title}</div>
      {isGoal && <GoalFigures goal={goal} />}
      {run && card.status === 'RUNNING' && (
        <div className="tile-note run-line">
          <span>
            Running <Elapsed since={run.claimedAt} />
            {run.tokens !== null && ` · ${compact(run.tokens)} tokens`}
          </span>
        </div>
      )}
      {wait && (
        <div
          className="tile-note"
          data-kind={wait.kind}
          title={card.waitingOn.map((each) => waitText(each, card)).join('\n')}
        >
          {wait.kind === 'blocked' ? <Ban /> : <Hourglass />}
          <span>{waitText(wait, card)}</span>
          {otherWaits.length > 0 && <b>+{otherWaits.length}</b>}
        </div>
      )}
      <div className="tile-tags">
        {card.shipNow && (
          <span className="tag accent">
            <Zap />
            Ship now
          </span>
        )}
        {placed && <HomeTag board={card.board.slug} />}
        {card.repo && <RepoTag repo={card.repo} />}
        <LabelTags labels={card.labels} />
        {card.progress && !isGoal && <ChildrenDone {...card.progress} />}
        {goal && !isGoal && (
          <span className="tag tile-project" title="Its goal">
            <Target />
            <span className="clip">{goal.card.title}</span>
          </span>
        )}
        {card.project && (
          <span className="tag tile-project">
            <span className="clip">{card.project.name}</span>
          </span>
        )}
        {card.kind !== 'WORK' && <span className="tag">{label(card.kind)}</span>}
        <ChangedNothingTag card={card} />
        {card.rounds > 0 && <span className="tag">Round {card.rounds + 1}</span>}
        {card.commentCount > 0 && (
          <span className="tag" role="img" aria-label={plural(card.commentCount, 'comment')}>
            <MessageSquare />
            {card.commentCount}
          </span>
        )}
      </div>
    </>
  );
});
