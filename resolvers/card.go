package resolvers

import (
	"context"

	"agentboard/graph/model"
	"agentboard/store"
)

func (r query) Card(ctx context.Context, id string) (*model.Card, error) {
	return r.store.Card(ctx, id)
}

func (r query) Cards(
	ctx context.Context, filter *model.CardFilter, sort *model.CardSort, first *int, after *string,
) (*model.CardConnection, error) {
	page, err := r.store.Cards(ctx, filter, sort, store.Paging{First: first, After: after})
	return (*model.CardConnection)(page), err
}

func (r query) CardGroups(ctx context.Context, filter *model.CardFilter, by model.CardGrouping) ([]*model.CardGroup, error) {
	return r.store.CardGroups(ctx, filter, by)
}

func (r query) MyWorkConnection(ctx context.Context, board *string, first *int, after *string) (*model.MyWorkConnection, error) {
	page, err := r.store.MyWorkPage(ctx, board, store.Paging{First: first, After: after})
	return (*model.MyWorkConnection)(page), err
}

func (r mutation) CardsUpdate(ctx context.Context, in model.CardsUpdateInput) (*model.CardsPayload, error) {
	cards, err := r.store.CardsUpdate(ctx, in)
	return &model.CardsPayload{Cards: cards}, err
}

func cardPayload(c *model.Card, err error) (*model.CardPayload, error) {
	return &model.CardPayload{Card: c}, err
}

func (r mutation) CardCreate(ctx context.Context, in model.CardCreateInput) (*model.CardPayload, error) {
	return cardPayload(r.store.CardCreate(ctx, in))
}

func (r mutation) CardUpdate(ctx context.Context, in model.CardUpdateInput) (*model.CardPayload, error) {
	return cardPayload(store.Call[model.Card](ctx, r.store, "board_card_update", in))
}

func (r mutation) CardAssign(ctx context.Context, in model.CardAssignInput) (*model.CardPayload, error) {
	return cardPayload(store.Call[model.Card](ctx, r.store, "board_card_assign", in))
}

func (r mutation) CardMove(ctx context.Context, in model.CardMoveInput) (*model.CardPayload, error) {
	return cardPayload(store.Call[model.Card](ctx, r.store, "board_card_move", in))
}

func (r mutation) CardReorder(ctx context.Context, in model.CardReorderInput) (*model.CardPayload, error) {
	return cardPayload(store.Call[model.Card](ctx, r.store, "board_card_reorder", in))
}

func (r mutation) CardLink(ctx context.Context, in model.CardLinkInput) (*model.CardPayload, error) {
	return cardPayload(store.Call[model.Card](ctx, r.store, "board_card_link", in))
}

func (r mutation) CardFlags(ctx context.Context, in model.CardFlagsInput) (*model.CardPayload, error) {
	return cardPayload(store.Call[model.Card](ctx, r.store, "board_card_flags", in))
}

func (r mutation) CardRedo(ctx context.Context, in model.CardRedoInput) (*model.CardPayload, error) {
	return cardPayload(store.Call[model.Card](ctx, r.store, "board_card_redo", in))
}

func (r mutation) CardUnlink(ctx context.Context, in model.CardLinkInput) (*model.CardPayload, error) {
	return cardPayload(store.Call[model.Card](ctx, r.store, "board_card_unlink", in))
}

func (r mutation) CardUndo(ctx context.Context, in model.CardUndoInput) (*model.CardPayload, error) {
	return cardPayload(store.Call[model.Card](ctx, r.store, "board_card_undo", in))
}

func (r mutation) ApprovalWithdraw(ctx context.Context, in model.ApprovalWithdrawInput) (*model.CardPayload, error) {
	return cardPayload(store.Call[model.Card](ctx, r.store, "board_approval_withdraw", in))
}
