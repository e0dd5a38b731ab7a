package store

import (
	"context"

	"agentboard/graph/model"
)

// BoardFlows returns free-roam and a board's own flows, with their moves in the order of the columns.
func (s *Store) BoardFlows(ctx context.Context, b *model.Board) ([]*model.Flow, error) {
	return loadMany[model.Flow](ctx, s, b, boardSlug, selecting("r.board_slug", "r", "board_flows_list($1) r"))
}

// MyWork returns the cards that the caller can continue or take.
func (s *Store) MyWork(ctx context.Context, board *string, first *int) ([]*model.Card, error) {
	return query[model.Card](ctx, s, asNested, `SELECT to_json(r) FROM board_my_work($1, $2::bigint::int) r`, board, first)
}
