package store

import (
	"cmp"
	"context"

	"agentboard/graph/model"
)

// Board returns one board.
func (s *Store) Board(ctx context.Context, slug string) (*model.Board, error) {
	return queryOne[model.Board](ctx, s, asReader,
		`SELECT to_json(r) FROM boards r WHERE (SELECT board_names_check(board => $1)) AND r.slug = lower($1)`, slug)
}

// Boards returns every board that the caller may see.
func (s *Store) Boards(ctx context.Context) ([]*model.Board, error) {
	return query[model.Board](ctx, s, asReader, `SELECT to_json(r) FROM boards r ORDER BY r.slug`)
}

// BoardUpdate calls board_board_update.
func (s *Store) BoardUpdate(ctx context.Context, in model.BoardUpdateInput) (*model.Board, error) {
	return callRenaming[model.Board](ctx, s, "board_board_update", in)
}

// BoardOf returns a card's board.
func (s *Store) BoardOf(ctx context.Context, c *model.Card) (*model.Board, error) {
	return loadOne[model.Board](ctx, s, c, "", func(c *model.Card) string { return c.BoardSlug },
		selecting("r.slug", "r", "boards r WHERE r.slug = ANY ($1)"))
}

func boardSlug(b *model.Board) string { return b.Slug }

func (s *Store) boardCards(ctx context.Context, b *model.Board, f *model.CardFilter) (cardSet, error) {
	set := cardSet{statuses: liveStatuses, args: params{nil}, board: &b.Slug, boardKey: "parent.key"}
	return s.narrow(ctx, set, cmp.Or(f, &model.CardFilter{}))
}

// BoardCards returns a page of a board's cards.
func (s *Store) BoardCards(
	ctx context.Context, b *model.Board, f *model.CardFilter, sort *model.CardSort, p Paging,
) (*model.Page[model.Card], error) {
	set, err := s.boardCards(ctx, b, f)
	if err != nil {
		return nil, err
	}
	return loadPage[model.Card](ctx, s, b, boardSlug, set.listing(sort), p)
}

// BoardCounts counts a board's cards by status.
func (s *Store) BoardCounts(ctx context.Context, b *model.Board, f *model.CardFilter) ([]*model.StatusCount, error) {
	set, err := s.boardCards(ctx, b, f)
	if err != nil {
		return nil, err
	}
	return loadMany[model.StatusCount](ctx, s, b, boardSlug, set.counts())
}
