package store

import (
	"context"

	"agentboard/graph/model"
)

// GoalOf returns the goal that a parent refers to, or nil.
func GoalOf[P any](ctx context.Context, s *Store, parent *P, id func(*P) *string) (*model.Goal, error) {
	if id(parent) == nil {
		return nil, nil //nolint:nilnil // Most cards have no goal, and cost no read.
	}
	return loadOne[model.Goal](ctx, s, parent, "", func(p *P) string { return orZero(id(p)) },
		selecting("r.card_id", "r", "board_goals($1) r"))
}

// GoalCards returns a goal's cards, in its order.
func (s *Store) GoalCards(ctx context.Context, g *model.Goal) ([]*model.GoalCard, error) {
	return loadMany[model.GoalCard](ctx, s, g, func(g *model.Goal) string { return g.CardID },
		selecting("r.goal", "r", "board_goal_cards($1) r ORDER BY r.place"))
}
