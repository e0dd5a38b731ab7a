package store

import (
	"context"
	"slices"

	"agentboard/graph/model"
	"agentboard/store/fault"
)

func columnsOf[P any](ctx context.Context, s *Store, parent *P, board func(*P) string) ([]*model.Column, error) {
	return loadMany[model.Column](ctx, s, parent, board,
		selecting("r.board_slug", "r", "board_columns r WHERE r.board_slug = ANY ($1) ORDER BY r.position"))
}

// BoardColumns returns a board's columns, from left to right.
func (s *Store) BoardColumns(ctx context.Context, b *model.Board) ([]*model.Column, error) {
	return columnsOf(ctx, s, b, boardSlug)
}

// CardColumn returns a card's column. If that was renamed since the card was read, the entry column stands in for it.
func (s *Store) CardColumn(ctx context.Context, c *model.Card) (*model.Column, error) {
	columns, err := columnsOf(ctx, s, c, func(c *model.Card) string { return c.BoardSlug })
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(columns, func(k *model.Column) bool { return k.Name == orZero(c.ColumnName) })
	if i < 0 {
		i = slices.IndexFunc(columns, func(k *model.Column) bool { return k.Entry && k.Status == c.Status })
	}
	if i < 0 {
		return nil, fault.New(fault.NotFound, "there is no board %q", c.BoardSlug)
	}
	return columns[i], nil
}

// ColumnCount counts a column's cards.
func (s *Store) ColumnCount(ctx context.Context, k *model.Column) (int, error) {
	return s.columnCount(ctx, k, "board_column_counts($1)")
}

// ColumnWip returns how a column stands to its limit, or nil if it has none.
func (s *Store) ColumnWip(ctx context.Context, k *model.Column) (wip *model.Wip, err error) {
	if k.WipLimit != nil {
		wip = &model.Wip{Limit: *k.WipLimit}
		wip.Count, err = s.columnCount(ctx, k, "board_column_counts($1, only_limited => true)")
		wip.Over = wip.Count > wip.Limit
	}
	return wip, err
}

func (s *Store) columnCount(ctx context.Context, k *model.Column, from string) (int, error) {
	counts, err := loadValue[map[string]int](ctx, s, k, func(k *model.Column) string { return k.BoardSlug },
		selecting("r.board_slug", "json_object_agg(r.name, r.count)", from+" r GROUP BY r.board_slug"))
	return counts[k.Name], err
}

// onBoard narrows a set to what shows on one board, or in one of its columns.
func (s *Store) onBoard(ctx context.Context, c cardSet, f *model.CardFilter) (cardSet, error) {
	switch {
	case c.board != nil:
		c.match("r.board_slug = ?", f.Board)
	case f.Board != nil:
		c.board, c.boardKey = f.Board, "lower("+c.args.add(*f.Board)+")"
	case f.Column != nil || f.Placed != nil:
		return c, fault.New(fault.Invalid, "the filters column and placed need a board; name one")
	default:
		return c, nil
	}
	own, withPlaced := "r.board_slug = "+c.boardKey, f.Placed == nil || *f.Placed
	if f.Column != nil {
		column, err := queryOne[model.Column](ctx, s, asNested, `SELECT to_json(r) FROM board_column($1, $2) r`, c.board, f.Column)
		if err != nil {
			return c, err
		}
		c.statuses = slices.DeleteFunc(slices.Clone(allStatuses), func(status model.CardStatus) bool {
			return status != column.Status || len(f.Status) > 0 && !slices.Contains(f.Status, status)
		})
		if column.Entry {
			own += " AND r.column_name IS NULL"
		} else {
			own, withPlaced = own+" AND r.column_name = "+c.args.add(column.Name), false
		}
	}
	if orZero(f.Placed) {
		own += " AND false"
	}
	c.sources = []string{own}
	if withPlaced {
		c.sources = append(c.sources, "r.id = ANY (ARRAY(SELECT p.card_id FROM card_placements p WHERE p.board_slug = "+c.boardKey+"))")
	}
	return c, nil
}
