package store

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"agentboard/graph/model"
	"agentboard/store/batch"
	"agentboard/store/fault"
)

// MaxPage is the most rows that one page may ask for.
const MaxPage = 500

// DefaultPage is the size of a page whose first is null.
const DefaultPage = 50

// Paging is a connection's arguments.
type Paging struct {
	First *int
	After *string
}

func pageSize(first *int) (int, error) {
	if first == nil {
		return DefaultPage, nil
	}
	if *first < 0 || *first > MaxPage {
		return 0, fault.About("first", "is %d; it must be from 0 to %d, and after gets the next page", *first, MaxPage)
	}
	return *first, nil
}

// order is a total order of rows that are aliased r. A page goes on from the last row's place in it, so rows that
// come and go meanwhile never shift it.
type order struct {
	name       string
	keys       []orderKey
	descending bool
}

type orderKey struct{ expression, sqlType string }

func byID(newestFirst bool) order {
	return order{fmt.Sprint("id ", newestFirst), []orderKey{{"r.id", "bigint"}}, newestFirst}
}

func (o order) list(format string) string {
	parts := make([]string, len(o.keys))
	for i, key := range o.keys {
		parts[i] = fmt.Sprintf(format, key.expression)
	}
	return strings.Join(parts, ", ")
}

func (o order) by() string {
	if o.descending {
		return "ORDER BY " + o.list("%s DESC")
	}
	return "ORDER BY " + o.list("%s")
}

func (o order) cursor(place []string) *string {
	text, _ := json.Marshal(append([]string{o.name}, place...)) // strings always marshal
	return new(base64.RawURLEncoding.EncodeToString(text))
}

// place is a cursor's value for each key, or nil for no cursor.
func (o order) place(cursor *string) ([]string, error) {
	if cursor == nil || *cursor == "" {
		return nil, nil
	}
	var place []string
	text, err := base64.RawURLEncoding.DecodeString(*cursor)
	if err != nil || json.Unmarshal(text, &place) != nil || len(place) != len(o.keys)+1 || place[0] != o.name {
		return nil, fault.About("after", "is not a cursor of this list in this order; pass the endCursor of the page before")
	}
	return place[1:], nil
}

// after is the condition for the rows that follow a cursor.
func (o order) after(cursor *string, args *params) (string, error) {
	place, err := o.place(cursor)
	if place == nil {
		return "true", err
	}
	values := make([]string, len(o.keys))
	for i, key := range o.keys {
		values[i] = args.add(place[i]) + "::" + key.sqlType
	}
	comparison := ">"
	if o.descending {
		comparison = "<"
	}
	return fmt.Sprintf("(%s) %s (%s)", o.list("%s"), comparison, strings.Join(values, ", ")), nil
}

// listing is the rows of a connection. In a nested one, where may refer to parent.key.
type listing struct {
	from, where string
	order       order
	args        params // in a nested listing, the first is a placeholder for the parents' keys
	// each, if set, are further tables that where refers to: the rows for every combination of theirs are read in
	// index order and merged, which stays flat where one condition over them all would have to sort.
	each []string
	// sources, if set, are conditions that no row meets two of. The rows for each are likewise read apart and merged.
	sources []string
}

func childListing(from, where string, o order) listing {
	return listing{from: from, where: where, order: o, args: params{nil}}
}

// rows is the subquery for a page and one row more, which tells whether another follows.
func (l *listing) rows(p Paging) (sql string, size int, err error) {
	if size, err = pageSize(p.First); err != nil {
		return "", 0, err
	}
	after, err := l.order.after(p.After, &l.args)
	tail := fmt.Sprintf("%s LIMIT %d", l.order.by(), size+1)
	sql = fmt.Sprintf("SELECT r.* FROM %s WHERE %s AND %s %s", l.from, l.where, after, tail)
	if len(l.sources) > 0 {
		parts := make([]string, len(l.sources))
		for i, source := range l.sources {
			parts[i] = fmt.Sprintf("(SELECT r.* FROM %s WHERE %s AND %s AND %s %s)", l.from, source, l.where, after, tail)
		}
		sql = fmt.Sprintf("SELECT r.* FROM (%s) r %s", strings.Join(parts, " UNION ALL "), tail)
	}
	if len(l.each) > 0 {
		sql = fmt.Sprintf("SELECT r.* FROM %s, LATERAL (%s) r %s", strings.Join(l.each, ", "), sql, tail)
	}
	return sql, size, err
}

// count is the subquery that counts the rows of all pages, up to one more than model.MaxTotal.
func (l *listing) count() string {
	from := strings.Join(append(slices.Clone(l.each), l.from), ", ")
	var parts []string
	for _, source := range l.sourcesOrAll() {
		parts = append(parts, fmt.Sprintf("SELECT FROM %s WHERE %s AND %s", from, source, l.where))
	}
	return fmt.Sprintf("(SELECT count(*) FROM (%s LIMIT %d) head)", strings.Join(parts, " UNION ALL "), model.MaxTotal+1)
}

func (l *listing) sourcesOrAll() []string {
	if len(l.sources) == 0 {
		return []string{"true"}
	}
	return l.sources
}

func (l *listing) selecting(key string) string {
	return fmt.Sprintf("SELECT json_build_object('key', %s, 'row', r, 'place', ARRAY[%s])", key, l.order.list("(%s)::text"))
}

func pageOf[V any](found []*keyed[string, V], size int, o order) *model.Page[V] {
	page := &model.Page[V]{PageInfo: model.PageInfo{HasNextPage: len(found) > size}}
	found = found[:min(size, len(found))]
	page.Nodes = rowsOf(found)
	if len(found) > 0 {
		page.PageInfo.EndCursor = o.cursor(found[len(found)-1].Place)
	}
	return page
}

// loadPage returns one parent's page. Every parent of its group gets its own, from one statement.
func loadPage[V, P any](ctx context.Context, s *Store, parent *P, key func(*P) string, l listing, p Paging) (*model.Page[V], error) {
	counting := selecting("parent.key", l.count(), "unnest($1::text[]) parent (key)")
	counting.args = slices.Clone(l.args[1:])
	rows, size, err := l.rows(p)
	if err != nil {
		return nil, err
	}
	found, err := loadKeyed[P, string, V](ctx, s, parent, key, "", nested{
		sql:  l.selecting("parent.key") + " FROM unnest($1::text[]) parent (key), LATERAL (" + rows + ") r",
		args: l.args[1:],
	})
	page := pageOf(found, size, l.order)
	page.Count = func(ctx context.Context) (int, error) { return loadValue[int](ctx, s, parent, key, counting) }
	return page, err
}

// queryPage returns a page of a list that has no parent.
func queryPage[V any](ctx context.Context, s *Store, l listing, p Paging) (*model.Page[V], error) {
	countArgs := slices.Clone(l.args)
	rows, size, err := l.rows(p)
	if err != nil {
		return nil, err
	}
	found, err := query[keyed[string, V]](ctx, s, asReader, l.selecting("''")+" FROM ("+rows+") r", l.args...)
	page := pageOf(found, size, l.order)
	batch.Join(page.Nodes)
	count := sync.OnceValues(func() (int, error) {
		return queryValue[int](ctx, s, asNested, "SELECT to_json("+l.count()+")", countArgs...)
	})
	page.Count = func(context.Context) (int, error) { return count() }
	return page, err
}
