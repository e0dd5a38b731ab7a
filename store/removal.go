package store

import (
	"context"

	"agentboard/graph/model"
)

// CardPurge calls board_card_purge, and returns the card's whole id.
func (s *Store) CardPurge(ctx context.Context, in model.CardPurgeInput) (string, error) {
	id, err := call[string](ctx, s, "board_card_purge", in)
	return orZero(id), err
}

// CommentDelete calls board_comment_delete, and returns the comment's card.
func (s *Store) CommentDelete(ctx context.Context, in model.CommentDeleteInput) (*model.Card, error) {
	return call[model.Card](ctx, s, "board_comment_delete", in)
}

// BoardDelete calls board_board_delete, and returns the board's slug.
func (s *Store) BoardDelete(ctx context.Context, in model.BoardDeleteInput) (string, error) {
	slug, err := call[string](ctx, s, "board_board_delete", in)
	return orZero(slug), err
}
