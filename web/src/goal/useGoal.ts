import { isNotHeartbeat, useRefreshOn } from '../api/feed';
import { AnyGoalDocument, GoalDocument } from '../api/generated';
import { useApi } from '../api/queries';
import { statuses } from '../card/enums';

/** A goal with its cards, kept current. An edit of one of them makes no event on the goal itself. */
export function useGoal(id: string) {
  const { data, error, isFetchedAfterMount } = useApi(GoalDocument, { id });
  // A copy from an earlier visit may be of another proposal.
  const goal = isFetchedAfterMount ? data?.card?.goal : undefined;
  useRefreshOn(GoalDocument, isNotHeartbeat, 1000);
  return { goal, error };
}

/** Whether anyone has made a goal. Until then, the pages keep quiet about them. */
export const useHasGoals = (enabled = true) =>
  Boolean(useApi(AnyGoalDocument, { status: statuses }, { enabled }).data?.cards.nodes.length);
