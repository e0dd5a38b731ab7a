package store

import (
	"context"
	"fmt"

	"agentboard/store/batch"
)

// A nested statement takes the keys of a whole group of parents as $1, and selects json_build_object('key', …,
// 'row', …) for each child. The text and the other arguments identify the load within the group.

type keyed[K comparable, V any] struct {
	Key   K        `json:"key"`
	Row   *V       `json:"row"`
	Place []string `json:"place"` // on a page, what the rows are ordered by
}

// nested is a statement that reads one field for a group of parents.
type nested struct {
	sql  string
	args params // from $2
	// shared says that every member gets the same answer, so the feed's subscribers need only one between them.
	shared bool
}

func loadKeyed[P any, K comparable, V any](
	ctx context.Context, s *Store, parent *P, key func(*P) K, name string, n nested,
) ([]*keyed[K, V], error) {
	field := batch.Field{Name: name + n.sql + fmt.Sprintf("%q", n.args)}
	if !n.shared {
		field.Viewer = credentialOf(ctx).key()
		noteCallerRead(ctx)
	}
	return batch.Load(ctx, parent, field, key, func(keys []K) (map[K][]*keyed[K, V], error) {
		rows, err := query[keyed[K, V]](ctx, s, asNested, n.sql, append(params{keys}, n.args...)...)
		byKey := map[K][]*keyed[K, V]{}
		for _, row := range rows {
			byKey[row.Key] = append(byKey[row.Key], row)
		}
		batch.Join(rowsOf(rows))
		return byKey, err
	})
}

func rowsOf[K comparable, V any](found []*keyed[K, V]) []*V {
	rows := make([]*V, 0, len(found))
	for _, f := range found {
		if f.Row != nil {
			rows = append(rows, f.Row)
		}
	}
	return rows
}

// loadMany returns a parent's children.
func loadMany[V, P any, K comparable](ctx context.Context, s *Store, parent *P, key func(*P) K, n nested) ([]*V, error) {
	found, err := loadKeyed[P, K, V](ctx, s, parent, key, "", n)
	return rowsOf(found), err
}

// loadOne returns the row that a parent refers to, or nil. The name tells apart two references of one kind.
func loadOne[V, P any, K comparable](
	ctx context.Context, s *Store, parent *P, name string, key func(*P) K, n nested,
) (*V, error) {
	found, err := loadKeyed[P, K, V](ctx, s, parent, key, name, n)
	if len(found) == 0 {
		return nil, err
	}
	return found[0].Row, err
}

// loadValue returns a value that is worked out for a parent, or the zero value.
func loadValue[V, P any, K comparable](ctx context.Context, s *Store, parent *P, key func(*P) K, n nested) (V, error) {
	value, err := loadOne[V](ctx, s, parent, "", key, n)
	if value == nil {
		value = new(V)
	}
	return *value, err
}

// selecting is the usual nested statement: row for each key, from the rest.
func selecting(key, row, rest string) nested {
	return nested{sql: fmt.Sprintf("SELECT json_build_object('key', %s, 'row', %s) FROM %s", key, row, rest)}
}

func (n nested) forEveryone() nested {
	n.shared = true
	return n
}

// joinParts makes one group, for nested reads, of a part that each row holds.
func joinParts[R, P any](rows []*R, part func(*R) *P) {
	var parts []*P
	for _, row := range rows {
		if p := part(row); p != nil {
			parts = append(parts, p)
		}
	}
	batch.Join(parts)
}
