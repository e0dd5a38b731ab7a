package client

import "context"

// SteppedInCard reads a card, or for a review the card that it judges.
func SteppedInCard(ctx context.Context, c *Client, id string) (SteppedIn, error) {
	answer, err := SteppedInGet(ctx, c, id)
	card := Value(answer.Card)
	if err == nil && card.Kind == CardKindReview && len(card.DependsOn.Nodes) > 0 {
		return SteppedInCard(ctx, c, card.DependsOn.Nodes[0].Id)
	}
	return card, err
}
