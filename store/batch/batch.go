// Package batch makes a nested read cost one statement for each field, however many rows it has.
//
// The rows that one statement returned are a group. The first row to be asked for a field loads it for the whole
// group, and what that returns is the next group. Unlike a dataloader this needs no timer to guess when a batch is
// full: the number of statements is exact, a lone row does not wait, and nothing outlives the rows themselves.
package batch

import (
	"context"
	"sync"
)

// Row is embedded in a record of type T. The zero value is a group of one.
type Row[T any] struct{ group *group[T] }

func (r *Row[T]) row() *Row[T] { return r }

type member[T any] interface{ row() *Row[T] }

type group[T any] struct {
	rows  []*T
	loads sync.Map // by Field
}

// Field identifies a load within a group.
type Field struct {
	Name   string // with its arguments
	Viewer string // empty if every caller gets the same answer; the feed shares its rows among callers
}

type load[K comparable, V any] struct {
	mu     sync.Mutex
	done   bool
	values map[K]V
	err    error
}

// Join makes rows one group, if their type embeds Row.
func Join[T any](rows []*T) {
	g := &group[T]{rows: rows}
	for _, r := range rows {
		if m, ok := any(r).(member[T]); ok {
			m.row().group = g
		}
	}
}

// Load returns parent's value of a field, or V's zero value if it has none. fetch gets the distinct keys of the
// parent's whole group, less the zero key.
func Load[T any, K comparable, V any](
	ctx context.Context, parent *T, field Field, key func(*T) K, fetch func([]K) (map[K]V, error),
) (V, error) {
	var none K
	l := &load[K, V]{}
	if key(parent) == none {
		return l.values[none], nil
	}
	rows := []*T{parent}
	if m, ok := any(parent).(member[T]); ok && m.row().group != nil {
		rows = m.row().group.rows
		shared, _ := m.row().group.loads.LoadOrStore(field, l)
		l = shared.(*load[K, V])
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.done {
		l.values, l.err = fetch(distinct(rows, key))
		// One caller's failure is not passed on to another.
		l.done = l.err == nil || field.Viewer != "" && ctx.Err() == nil
	}
	return l.values[key(parent)], l.err
}

func distinct[T any, K comparable](rows []*T, key func(*T) K) []K {
	var none K
	var keys []K
	seen := map[K]bool{none: true}
	for _, r := range rows {
		if k := key(r); !seen[k] {
			seen[k] = true
			keys = append(keys, k)
		}
	}
	return keys
}
