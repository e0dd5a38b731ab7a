package client

import "context"

// PlanOf reads a goal with its cards.
func PlanOf(ctx context.Context, c *Client, goal string) (Plan, error) {
	answer, err := PlanGet(ctx, c, goal)
	return Value(Value(answer.Card).Goal), err
}
