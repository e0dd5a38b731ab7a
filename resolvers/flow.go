package resolvers

import (
	"context"

	"agentboard/graph/model"
)

func (r mutation) FlowsLoad(ctx context.Context, in model.FlowsLoadInput) (*model.BoardPayload, error) {
	return boardPayload(r.store.FlowsLoad(ctx, in))
}

func (r mutation) BoardFlowSet(ctx context.Context, in model.BoardFlowSetInput) (*model.BoardPayload, error) {
	return boardPayload(r.store.BoardFlowSet(ctx, in))
}

func (r mutation) CardFlowSet(ctx context.Context, in model.CardFlowSetInput) (*model.CardPayload, error) {
	return cardPayload(r.store.CardFlowSet(ctx, in))
}

func (r board) Flows(ctx context.Context, b *model.Board) ([]*model.Flow, error) {
	return r.store.BoardFlows(ctx, b)
}

func (r query) MyWork(ctx context.Context, board *string, first *int) ([]*model.Card, error) {
	return r.store.MyWork(ctx, board, first)
}
