package resolvers

import (
	"context"

	"agentboard/graph/model"
	"agentboard/store"
)

func labelPayload(l *model.Label, err error) (*model.LabelPayload, error) {
	return &model.LabelPayload{Label: l}, err
}

func (r mutation) LabelCreate(ctx context.Context, in model.LabelCreateInput) (*model.LabelPayload, error) {
	return labelPayload(store.Call[model.Label](ctx, r.store, "board_label_create", in))
}

func (r mutation) LabelUpdate(ctx context.Context, in model.LabelUpdateInput) (*model.LabelPayload, error) {
	return labelPayload(store.Call[model.Label](ctx, r.store, "board_label_update", in))
}

func (r mutation) LabelDelete(ctx context.Context, in model.LabelDeleteInput) (*model.LabelPayload, error) {
	return labelPayload(store.Call[model.Label](ctx, r.store, "board_label_delete", in))
}

func (r mutation) CardLabel(ctx context.Context, in model.CardLabelInput) (*model.CardPayload, error) {
	return cardPayload(store.Call[model.Card](ctx, r.store, "board_card_label", in))
}

func (r mutation) CardExtSet(ctx context.Context, in model.CardExtSetInput) (*model.CardPayload, error) {
	return cardPayload(store.Call[model.Card](ctx, r.store, "board_card_ext_set", in))
}

func (r board) Labels(ctx context.Context, b *model.Board) ([]*model.Label, error) {
	return r.store.BoardLabels(ctx, b)
}

func (r card) Labels(ctx context.Context, c *model.Card) ([]*model.Label, error) {
	return r.store.CardLabels(ctx, c)
}
