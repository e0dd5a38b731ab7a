package store

import (
	"context"

	"agentboard/graph/model"
)

// Card returns the card with this id, or with this unique beginning of one.
func (s *Store) Card(ctx context.Context, id string) (*model.Card, error) {
	return queryOne[model.Card](ctx, s, asNested, `SELECT to_json(c) FROM board_card($1) c`, id)
}

// CardCreate calls board_card_create. A waiting claim hears of the card at once, without waiting for the feed.
func (s *Store) CardCreate(ctx context.Context, in model.CardCreateInput) (*model.Card, error) {
	card, err := Call[model.Card](ctx, s, "board_card_create", in)
	if err == nil && card.Status == "ready" {
		s.waiters.offerCard(card, false)
	}
	return card, err
}

// GraphApply calls board_graph_apply.
func (s *Store) GraphApply(ctx context.Context, in model.GraphApplyInput) ([]*model.GraphNode, error) {
	return callRows[model.GraphNode](ctx, s, "board_graph_apply", encoder{}, in)
}

// CardsUpdate calls board_cards_update.
func (s *Store) CardsUpdate(ctx context.Context, in model.CardsUpdateInput) ([]*model.Card, error) {
	return callRows[model.Card](ctx, s, "board_cards_update", encoder{}, in)
}
