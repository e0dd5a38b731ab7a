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
	card, err := call[model.Card](ctx, s, "board_card_create", in)
	if err == nil && card.Status == "ready" {
		s.waiters.offer(card.AssigneeName, 1)
	}
	return card, err
}

// CardUpdate calls board_card_update.
func (s *Store) CardUpdate(ctx context.Context, in model.CardUpdateInput) (*model.Card, error) {
	return call[model.Card](ctx, s, "board_card_update", in)
}

// CardAssign calls board_card_assign.
func (s *Store) CardAssign(ctx context.Context, in model.CardAssignInput) (*model.Card, error) {
	return call[model.Card](ctx, s, "board_card_assign", in)
}

// CardMove calls board_card_move.
func (s *Store) CardMove(ctx context.Context, in model.CardMoveInput) (*model.Card, error) {
	return call[model.Card](ctx, s, "board_card_move", in)
}

// CardReorder calls board_card_reorder.
func (s *Store) CardReorder(ctx context.Context, in model.CardReorderInput) (*model.Card, error) {
	return call[model.Card](ctx, s, "board_card_reorder", in)
}

// CardLink calls board_card_link.
func (s *Store) CardLink(ctx context.Context, in model.CardLinkInput) (*model.Card, error) {
	return call[model.Card](ctx, s, "board_card_link", in)
}

// CardFlags calls board_card_flags.
func (s *Store) CardFlags(ctx context.Context, in model.CardFlagsInput) (*model.Card, error) {
	return call[model.Card](ctx, s, "board_card_flags", in)
}

// CardRedo calls board_card_redo.
func (s *Store) CardRedo(ctx context.Context, in model.CardRedoInput) (*model.Card, error) {
	return call[model.Card](ctx, s, "board_card_redo", in)
}

// CardUnlink calls board_card_unlink.
func (s *Store) CardUnlink(ctx context.Context, in model.CardLinkInput) (*model.Card, error) {
	return call[model.Card](ctx, s, "board_card_unlink", in)
}

// CardComment calls board_card_comment.
func (s *Store) CardComment(ctx context.Context, in model.CardCommentInput) (*model.Comment, error) {
	return call[model.Comment](ctx, s, "board_card_comment", in)
}

// GraphApply calls board_graph_apply.
func (s *Store) GraphApply(ctx context.Context, in model.GraphApplyInput) ([]*model.GraphNode, error) {
	return callRows[model.GraphNode](ctx, s, "board_graph_apply", in)
}
