package store

import (
	"context"

	"agentboard/graph/model"
)

// StuckCards returns the cards that need someone to act.
func (s *Store) StuckCards(ctx context.Context, board *string, first *int) ([]*model.StuckCard, error) {
	return query[model.StuckCard](ctx, s, asNested, `SELECT to_json(r) FROM board_stuck_cards($1, $2::bigint::int) r`, board, first)
}

var stuckOrder = order{name: "stuck", keys: []orderKey{{"r.rank", "int"}, {"r.priority", "int"}, positionKey, {"r.card_id", "text"}}}

// StuckPage returns a page of them.
func (s *Store) StuckPage(ctx context.Context, board *string, p Paging) (*model.Page[model.StuckCard], error) {
	return queryPage[model.StuckCard](ctx, s, listing{from: "board_stuck($1) r", where: "true", order: stuckOrder, args: params{board}}, p)
}
