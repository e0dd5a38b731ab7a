package resolvers

import (
	"context"
	"time"

	"agentboard/graph"
	"agentboard/graph/model"
	"agentboard/store"
)

func (r query) StuckCards(ctx context.Context, board *string, first *int) ([]*model.StuckCard, error) {
	return r.store.StuckCards(ctx, board, first)
}

func (r query) Stats(ctx context.Context, board *string, since *time.Time, groupBy *model.StatsGroup) ([]*model.StatsRow, error) {
	return r.store.Stats(ctx, board, since, groupBy)
}

type stuckCard struct{ *root }

func (r *root) StuckCard() graph.StuckCardResolver { return stuckCard{r} }

func (r stuckCard) Card(ctx context.Context, s *model.StuckCard) (*model.Card, error) {
	return store.CardOf(ctx, r.store, s, func(s *model.StuckCard) string { return s.CardID })
}
