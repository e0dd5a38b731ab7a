package resolvers

import (
	"context"

	"agentboard/graph/model"
)

func (r mutation) ImportAppend(ctx context.Context, in model.ImportAppendInput) (bool, error) {
	return r.store.ImportAppend(ctx, in)
}

func (r mutation) ImportCommit(ctx context.Context, in model.ImportCommitInput) (*model.ImportReport, error) {
	return r.store.ImportCommit(ctx, in)
}

func (r mutation) ExportCreate(ctx context.Context, in model.ExportCreateInput) (*model.Export, error) {
	return r.store.ExportCreate(ctx, in)
}

func (r query) ExportPart(ctx context.Context, transfer string, part int) (string, error) {
	return r.store.ExportPart(ctx, transfer, part)
}

func (r mutation) TransferDiscard(ctx context.Context, in model.TransferDiscardInput) (bool, error) {
	return r.store.TransferDiscard(ctx, in)
}

func (r card) Original(ctx context.Context, c *model.Card) (*model.CardOriginal, error) {
	return r.store.CardOriginal(ctx, c)
}
