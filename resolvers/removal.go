package resolvers

import (
	"context"

	"agentboard/graph/model"
	"agentboard/store"
)

func (r mutation) CardPurge(ctx context.Context, in model.CardPurgeInput) (*model.CardPurgePayload, error) {
	id, err := r.store.CardPurge(ctx, in)
	return &model.CardPurgePayload{CardID: id}, err
}

func (r mutation) CommentDelete(ctx context.Context, in model.CommentDeleteInput) (*model.CardPayload, error) {
	return cardPayload(store.Call[model.Card](ctx, r.store, "board_comment_delete", in))
}

func (r mutation) BoardDelete(ctx context.Context, in model.BoardDeleteInput) (*model.BoardDeletePayload, error) {
	slug, err := r.store.BoardDelete(ctx, in)
	return &model.BoardDeletePayload{BoardSlug: slug}, err
}
