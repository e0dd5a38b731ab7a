package store

import (
	"context"

	"agentboard/graph/model"
)

// CardPurge calls board_card_purge, and returns the card's whole id.
func (s *Store) CardPurge(ctx context.Context, in model.CardPurgeInput) (string, error) {
	id, err := Call[string](ctx, s, "board_card_purge", in)
	return orZero(id), err
}

// BoardDelete calls board_board_delete, and returns the board's slug.
func (s *Store) BoardDelete(ctx context.Context, in model.BoardDeleteInput) (string, error) {
	slug, err := Call[string](ctx, s, "board_board_delete", in)
	return orZero(slug), err
}
