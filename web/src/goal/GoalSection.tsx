import { Link } from 'wouter';
import { PlanApproveDocument, type GoalDetailFragment, type GoalHeadFragment } from '../api/generated';
import { request } from '../api/request';
import { CardLine, CardLink } from '../card/CardLink';
import { editCard } from '../card/edits';
import { nameCards } from '../card/names';
import { waitText } from '../card/waits';
import { useWorkspace } from '../shell/workspace';
import { Problem } from '../ui/notices';
import { attempt } from '../ui/toast';
import { GoalFigures } from './GoalFigures';
import { GoalGraph } from './GoalGraph';
import { Plan } from './Plan';
import { useGoal } from './useGoal';

/**
 * In a goal's panel: its plan, and once that is approved, where each of its cards stands. The figures come from the
 * panel's own reading, so that they agree with its budget.
 */
export default function GoalSection({ head }: { head: GoalHeadFragment }) {
  const { goal, error } = useGoal(head.card.id);
  if (!goal) return <Problem error={error} />;
  return (
    <section aria-label="Goal">
      <GoalFigures goal={head} />
      {goal.planVersion ? <Proposal goal={goal} version={goal.planVersion} /> : <Cards goal={goal} />}
    </section>
  );
}

function Proposal({ goal, version }: { goal: GoalDetailFragment; version: string }) {
  const { card } = goal;
  const approve = () =>
    attempt(
      editCard(card.id, request(PlanApproveDocument, { input: { card: card.id, version } }), {
        said: () => `Approved the plan of ${nameCards([card])}.`,
      }),
    );
  return (
    <>
      <Plan goal={goal} />
      {useWorkspace().me.runtime === 'human' && (
        <div className="row" data-steady={version}>
          <button className="button primary" onClick={approve}>
            Approve the plan
          </button>
        </div>
      )}
    </>
  );
}

function Cards({ goal }: { goal: GoalDetailFragment }) {
  if (goal.cards.length === 0)
    return <small>It has no cards{!goal.approvedAt && ' until its plan is proposed'}.</small>;
  const inReview = goal.cards.some(({ card }) => card.waitingOn.some(({ kind }) => kind === 'review'));
  return (
    <>
      {inReview && (
        <div className="row">
          <Link className="button" href={`/inbox?goal=${goal.card.id}`}>
            Read its changes in order
          </Link>
        </div>
      )}
      <div className="plan">
        <div className="goal-cards">
          <GoalGraph parts={goal.cards} />
          <ol aria-label="Its cards">
            {goal.cards.map(({ card }, index) => (
              <li key={card.id}>
                <CardLine card={{ ...card, title: `${index + 1}. ${card.title}` }} />
                {card.currentRun && <small>{card.currentRun.agent.name} is on it.</small>}
                {card.revertedBy && !['DONE', 'ARCHIVED'].includes(card.revertedBy.status) && (
                  <small>
                    It is being reverted. <CardLink id={card.revertedBy.id}>View</CardLink>
                  </small>
                )}
                {card.waitingOn[0] && <small>{waitText(card.waitingOn[0], card)}</small>}
              </li>
            ))}
          </ol>
        </div>
      </div>
    </>
  );
}
