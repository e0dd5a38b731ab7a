package resolvers

import (
	"context"

	"agentboard/graph/model"
	"agentboard/store"
)

func (r mutation) CardRelate(ctx context.Context, in model.CardRelateInput) (*model.CardPayload, error) {
	return cardPayload(store.Call[model.Card](ctx, r.store, "board_card_relate", in))
}

func (r mutation) CardUnrelate(ctx context.Context, in model.CardRelateInput) (*model.CardPayload, error) {
	return cardPayload(store.Call[model.Card](ctx, r.store, "board_card_unrelate", in))
}

func (r mutation) CardPlace(ctx context.Context, in model.CardPlaceInput) (*model.CardPayload, error) {
	return cardPayload(store.Call[model.Card](ctx, r.store, "board_card_place", in))
}

func (r mutation) CardUnplace(ctx context.Context, in model.CardPlaceInput) (*model.CardPayload, error) {
	return cardPayload(store.Call[model.Card](ctx, r.store, "board_card_unplace", in))
}

func (r card) Parent(ctx context.Context, c *model.Card) (*model.Card, error) {
	return r.store.CardParent(ctx, c)
}

func (r card) Progress(ctx context.Context, c *model.Card) (*model.Progress, error) {
	return r.store.CardProgress(ctx, c)
}

func (r card) Placements(ctx context.Context, c *model.Card) ([]*model.Board, error) {
	return r.store.CardPlacements(ctx, c)
}

func (r card) Children(ctx context.Context, c *model.Card, first *int, after *string) (*model.CardConnection, error) {
	return r.Related(ctx, c, "child", first, after)
}

func (r card) Related(
	ctx context.Context, c *model.Card, kind model.RelationKind, first *int, after *string,
) (*model.CardConnection, error) {
	page, err := r.store.CardRelated(ctx, c, kind, store.Paging{First: first, After: after})
	return (*model.CardConnection)(page), err
}
