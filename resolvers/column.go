package resolvers

import (
	"context"

	"agentboard/graph"
	"agentboard/graph/model"
	"agentboard/store"
)

func columnPayload(c *model.Column, err error) (*model.ColumnPayload, error) {
	return &model.ColumnPayload{Column: c}, err
}

func (r mutation) ColumnCreate(ctx context.Context, in model.ColumnCreateInput) (*model.ColumnPayload, error) {
	return columnPayload(store.Call[model.Column](ctx, r.store, "board_column_create", in))
}

func (r mutation) ColumnUpdate(ctx context.Context, in model.ColumnUpdateInput) (*model.ColumnPayload, error) {
	return columnPayload(store.Call[model.Column](ctx, r.store, "board_column_update", in))
}

func (r mutation) ColumnDelete(ctx context.Context, in model.ColumnDeleteInput) (*model.ColumnPayload, error) {
	return columnPayload(store.Call[model.Column](ctx, r.store, "board_column_delete", in))
}

func (r board) Columns(ctx context.Context, b *model.Board) ([]*model.Column, error) {
	return r.store.BoardColumns(ctx, b)
}

func (r card) Column(ctx context.Context, c *model.Card) (*model.Column, error) {
	return r.store.CardColumn(ctx, c)
}

type column struct{ *root }

func (r *root) Column() graph.ColumnResolver { return column{r} }

func (r column) Count(ctx context.Context, k *model.Column) (int, error) {
	return r.store.ColumnCount(ctx, k)
}

func (r column) Wip(ctx context.Context, k *model.Column) (*model.Wip, error) {
	return r.store.ColumnWip(ctx, k)
}
