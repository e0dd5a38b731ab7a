package store

import (
	"context"
	"time"

	"agentboard/graph/model"
)

// Stats returns figures for completed cards.
func (s *Store) Stats(ctx context.Context, board *string, since *time.Time, by *model.StatsGroup, zone *string) ([]*model.StatsRow, error) {
	return query[model.StatsRow](ctx, s, asNested, `SELECT to_json(r) FROM board_figures($1, $2, $3, $4) r`, zone, board, since, (*string)(by))
}

// Spend adds up runs.
func (s *Store) Spend(ctx context.Context, since, until *time.Time, board, zone *string, by *model.SpendGroup) ([]*model.SpendRow, error) {
	return query[model.SpendRow](ctx, s, asNested, `SELECT to_json(r) FROM board_spending($1, $2, $3, $4, $5) r`,
		since, until, board, zone, (*string)(by))
}

// CardSpentTotal returns what all a card's runs have used.
func (s *Store) CardSpentTotal(ctx context.Context, c *model.Card) (*model.Spent, error) {
	return loadOne[model.Spent](ctx, s, c, "", cardID, selecting("r.card_id", "r", "(board_card_spent_total($1) JOIN board_card_cost($1, true) USING (card_id)) r"))
}

// ProjectProgress counts a project's cards.
func (s *Store) ProjectProgress(ctx context.Context, p *model.Project) (*model.Progress, error) {
	return loadOne[model.Progress](ctx, s, p, "", projectSlug, selecting("key", "r", "unnest($1::text[]) key, board_progress(key) r"))
}

// FeatureProgress counts a feature's cards.
func (s *Store) FeatureProgress(ctx context.Context, f *model.Feature) (*model.Progress, error) {
	return loadOne[model.Progress](ctx, s, f, "", featureKey,
		selecting("key", "r", "unnest($1::text[]) key, board_progress(split_part(key, '/', 1), split_part(key, '/', 2)) r"))
}
