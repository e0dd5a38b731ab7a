package resolvers

import (
	"context"

	"agentboard/graph"
	"agentboard/graph/model"
	"agentboard/store"
)

func (r query) Boards(ctx context.Context) ([]*model.Board, error) {
	return r.store.Boards(ctx)
}

func (r query) Board(ctx context.Context, slug string) (*model.Board, error) {
	return r.store.Board(ctx, slug)
}

func boardPayload(b *model.Board, err error) (*model.BoardPayload, error) {
	return &model.BoardPayload{Board: b}, err
}

func (r mutation) BoardCreate(ctx context.Context, in model.BoardCreateInput) (*model.BoardPayload, error) {
	return boardPayload(store.Call[model.Board](ctx, r.store, "board_board_create", in))
}

func (r mutation) BoardUpdate(ctx context.Context, in model.BoardUpdateInput) (*model.BoardPayload, error) {
	return boardPayload(r.store.BoardUpdate(ctx, in))
}

func (r mutation) BoardPause(ctx context.Context, in model.BoardPauseInput) (*model.BoardPayload, error) {
	return boardPayload(store.Call[model.Board](ctx, r.store, "board_board_pause", in))
}

func (r mutation) BoardResume(ctx context.Context, in model.BoardPauseInput) (*model.BoardPayload, error) {
	return boardPayload(store.Call[model.Board](ctx, r.store, "board_board_resume", in))
}

type board struct{ *root }

func (r *root) Board() graph.BoardResolver { return board{r} }

func (r board) Team(ctx context.Context, b *model.Board) (*model.Team, error) {
	return store.TeamOf(ctx, r.store, b, func(b *model.Board) string { return b.TeamSlug })
}

func (r board) Cards(
	ctx context.Context, b *model.Board, filter *model.CardFilter, sort *model.CardSort, first *int, after *string,
) (*model.CardConnection, error) {
	page, err := r.store.BoardCards(ctx, b, filter, sort, store.Paging{First: first, After: after})
	return (*model.CardConnection)(page), err
}

func (r board) Counts(ctx context.Context, b *model.Board, filter *model.CardFilter) ([]*model.StatusCount, error) {
	return r.store.BoardCounts(ctx, b, filter)
}
