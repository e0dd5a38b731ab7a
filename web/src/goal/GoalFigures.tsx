import './goal.css';
import type { GoalHeadFragment } from '../api/generated';
import { dollars, percent, plural } from '../text/format';
import { Cost } from '../ui/Cost';

/** How far a goal has come, and what it has spent of its budget. */
export function GoalFigures({ goal: { approvedAt, progress, card } }: { goal: GoalHeadFragment }) {
  const { done, total } = progress;
  const [cost, budget] = [card.spent.cost, card.contract.budget?.usd];
  const hasSpent = cost.partial || Boolean(cost.usd);
  return (
    <div className="goal-figures">
      {total > 0 && <small>{approvedAt ? `${done} of ${total} done` : `${plural(total, 'card')} proposed`}</small>}
      {hasSpent ? (
        <small>
          <Cost of={cost} named />
          {budget && ` of ${dollars(budget)}`}
        </small>
      ) : (
        budget && <small>Up to {dollars(budget)}</small>
      )}
      {approvedAt && (
        <span className="meter">
          <i style={{ width: percent(done / (total || 1)) }} />
        </span>
      )}
    </div>
  );
}
