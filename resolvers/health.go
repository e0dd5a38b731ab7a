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

func (r query) StuckCardsConnection(ctx context.Context, board *string, first *int, after *string) (*model.StuckCardConnection, error) {
	page, err := r.store.StuckPage(ctx, board, store.Paging{First: first, After: after})
	return (*model.StuckCardConnection)(page), err
}

func (r query) Stats(ctx context.Context, board *string, since *time.Time, by *model.StatsGroup, zone *string) ([]*model.StatsRow, error) {
	return r.store.Stats(ctx, board, since, by, zone)
}

func (r query) Spend(ctx context.Context, since, until *time.Time, board, zone *string, by *model.SpendGroup) ([]*model.SpendRow, error) {
	return r.store.Spend(ctx, since, until, board, zone, by)
}

type stuckCard struct{ *root }

func (r *root) StuckCard() graph.StuckCardResolver { return stuckCard{r} }

func (r stuckCard) Card(ctx context.Context, s *model.StuckCard) (*model.Card, error) {
	return store.CardOf(ctx, r.store, s, func(s *model.StuckCard) string { return s.CardID })
}
