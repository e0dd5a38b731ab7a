package client

import (
	"context"

	"agentboard/store/fault"
)

// ChangeOf returns a card's change with its patches, or for a review card its subject's.
func ChangeOf(ctx context.Context, c *Client, card string) (*ChangeDetail, error) {
	answer, err := ChangeShow(ctx, c, card)
	switch {
	case err != nil:
		return nil, err
	case answer.Card.Change != nil:
		return answer.Card.Change, nil
	case answer.Card.ChangedNothing:
		return nil, fault.New(fault.NotFound, "%s has no change: it was finished with no file changed", card)
	case answer.Card.Kind == CardKindReview && len(answer.Card.DependsOn.Nodes) > 0:
		return ChangeOf(ctx, c, answer.Card.DependsOn.Nodes[0].Id)
	}
	return nil, fault.New(fault.NotFound, "%s has no change: it is in no registered repo, or no work of its has been checked yet", card)
}
