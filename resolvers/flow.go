package resolvers

import (
	"context"

	"agentboard/graph/model"
	"agentboard/store"
)

func (r mutation) FlowsLoad(ctx context.Context, in model.FlowsLoadInput) (*model.BoardPayload, error) {
	return boardPayload(store.Call[model.Board](ctx, r.store, "board_flows_load", in))
}

func (r mutation) BoardFlowSet(ctx context.Context, in model.BoardFlowSetInput) (*model.BoardPayload, error) {
	return boardPayload(store.Call[model.Board](ctx, r.store, "board_board_flow_set", in))
}

func (r mutation) CardFlowSet(ctx context.Context, in model.CardFlowSetInput) (*model.CardPayload, error) {
	return cardPayload(store.Call[model.Card](ctx, r.store, "board_card_flow_set", in))
}

func (r board) Flows(ctx context.Context, b *model.Board) ([]*model.Flow, error) {
	return r.store.BoardFlows(ctx, b)
}

func (r query) MyWork(ctx context.Context, board *string, first *int) ([]*model.Card, error) {
	return r.store.MyWork(ctx, board, first)
}
