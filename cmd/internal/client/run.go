package client

import (
	"context"

	"agentboard/store/fault"
)

// FindRun returns the id of a card's latest run, which is empty if it never ran; or, if run is
// given, checks that it is one of that card's.
func FindRun(ctx context.Context, c *Client, card, run string) (string, error) {
	if run != "" {
		answer, err := runOfCard(ctx, c, card, run)
		if err == nil && answer.Run.Card.Id != answer.Card.Id {
			err = fault.New(fault.NotFound, "run %s is not a run of %s", run, answer.Card.Id)
		}
		return run, err
	}
	answer, err := RunList(ctx, c, card, 1, nil, true)
	if err != nil || len(answer.Card.Runs.Nodes) == 0 {
		return "", err
	}
	return answer.Card.Runs.Nodes[0].Id, nil
}
