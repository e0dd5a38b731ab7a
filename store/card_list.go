package store

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"agentboard/graph/model"
)

var (
	liveStatuses = []model.CardStatus{"triage", "todo", "scheduled", "ready", "running", "review", "blocked", "done"}
	allStatuses  = append(slices.Clone(liveStatuses), "archived")
)

// countLimit is where counting stops, since an exact count of a huge column takes as long as reading it.
const countLimit = 1000

var (
	cardKey       = orderKey{"r.id", "text"}
	positionKey   = orderKey{"r.position", "float8"}
	dispatchKeys  = []orderKey{{"r.priority", "int"}, positionKey, cardKey}
	createdKeys   = []orderKey{{"r.created_at", "timestamptz"}, positionKey, cardKey}
	dispatchOrder = order{name: "dispatch", keys: dispatchKeys}
	// doneOrder is COMPLETED_DESC for a list of only done cards, in the form that has an index.
	doneOrder = order{"completed-desc", []orderKey{{"r.completed_at", "timestamptz"}, cardKey}, true}

	cardOrders = map[model.CardSort]order{
		"dispatch":       dispatchOrder,
		"priority":       dispatchOrder,
		"created":        {"created", createdKeys, false},
		"created-desc":   {"created-desc", createdKeys, true},
		"completed-desc": {"completed-desc", []orderKey{{"coalesce(r.completed_at, '-infinity')", "timestamptz"}, cardKey}, true},
		"updated":        {"updated", []orderKey{{"r.updated_at", "timestamptz"}, cardKey}, true},
		"priority-desc":  {"priority-desc", []orderKey{{"-r.priority", "int"}, positionKey, cardKey}, false},
		"title":          {"title", []orderKey{{"lower(left(r.title, 200))", "text"}, cardKey}, false},
		"status": {"status", append([]orderKey{
			{"array_position(" + statusArray(allStatuses) + ", r.status)", "int"}}, dispatchKeys...), false},
		// Unassigned cards come last: ~ sorts after every character that a name may have.
		"assignee": {"assignee", append([]orderKey{{"coalesce(" + shownAssignee + ", '~')", "text"}}, dispatchKeys...), false},
	}
)

// columnSorts has the statuses that a board does not show in dispatch order.
var columnSorts = map[model.CardStatus]model.CardSort{"done": "completed-desc", "archived": "updated"}

// SortKey spells a card's place in the order of its column as text, so that a client can put a changed card in its
// place without knowing the order.
func SortKey(c *model.Card) string {
	switch columnSorts[c.Status] {
	case "completed-desc":
		return newestFirst(orZero(c.CompletedAt), c.ID)
	case "updated":
		return newestFirst(c.UpdatedAt, c.ID)
	}
	// With its sign bit flipped, and all its bits if it is negative, a float sorts as its bits do.
	bits := math.Float64bits(c.Position) ^ 1<<63
	if c.Position < 0 {
		bits = ^math.Float64bits(c.Position)
	}
	return fmt.Sprintf("b%d%016x%s", c.Priority, bits, c.ID)
}

func newestFirst(at time.Time, id string) string {
	reversed := []byte(id + "\x00")
	for i := range reversed {
		reversed[i] = ^reversed[i]
	}
	return fmt.Sprintf("a%016x%x", ^(uint64(at.UnixMicro()) ^ 1<<63), reversed)
}

// statusArray writes statuses into the statement, where the planner can match them to partial indexes.
// It takes them only from our own lists.
func statusArray(statuses []model.CardStatus) string {
	words := make([]string, len(statuses))
	for i, status := range statuses {
		words[i] = string(status)
	}
	return "'{" + strings.Join(words, ",") + "}'::text[]"
}

// cardSet is the cards that match a filter, aliased r.
type cardSet struct {
	statuses []model.CardStatus
	where    []string
	args     params
	// few says that the set is found through a narrow index, such as an assignee's, and is best simply sorted.
	// Any other is read from the indexes that have a board's or a project's cards in order within each status.
	few, inProject bool
	// board is the one that the cards show on, if the set is its field, and boardKey stands for it in SQL.
	board    *string
	boardKey string
	// sources is as in a listing: a board's own cards, and those that are placed on it.
	sources []string
}

func projectCards(where string) cardSet {
	return cardSet{statuses: liveStatuses, where: []string{where}, args: params{nil}, inProject: true}
}

func (c cardSet) listing(sort *model.CardSort) listing {
	l := listing{from: "cards r", order: dispatchOrder, args: slices.Clone(c.args), sources: c.sources}
	if orZero(sort) == "column" && len(c.statuses) == 1 {
		sort = new(columnSorts[c.statuses[0]])
	}
	onlyDone := slices.Equal(c.statuses, []model.CardStatus{"done"})
	if onlyDone && (sort == nil || *sort == "completed-desc") {
		l.order = doneOrder
	} else if o, ok := cardOrders[orZero(sort)]; ok {
		l.order = o
	}

	where := slices.Clone(c.where)
	indexed := !c.few && (l.order.name == dispatchOrder.name || onlyDone)
	if indexed && c.board == nil && !c.inProject {
		l.each = []string{"boards every"}
		where = append(where, "r.board_slug = every.slug")
	}
	status := "r.status = ANY (" + statusArray(c.statuses) + ")"
	if len(c.statuses) == 1 {
		status = fmt.Sprintf("r.status = '%s'", c.statuses[0])
	} else if indexed {
		l.each = append(l.each, "unnest("+statusArray(c.statuses)+") each (value)")
		status = "r.status = each.value"
	}
	l.where = strings.Join(append(where, status), " AND ")
	return l
}

// counts is the nested statement that counts the set for each parent and status.
func (c cardSet) counts() nested {
	sources := c.sources
	if sources == nil {
		sources = []string{"true"}
	}
	parts := make([]string, len(sources))
	for i, source := range sources {
		parts[i] = "SELECT FROM cards r WHERE r.status = each.value AND " + strings.Join(append([]string{source}, c.where...), " AND ")
	}
	n := selecting("parent.key",
		fmt.Sprintf("json_build_object('status', each.value, 'count', least(n, %d), 'more', n > %[1]d)", countLimit),
		fmt.Sprintf(`unnest($1::text[]) parent (key), unnest(%s) WITH ORDINALITY each (value, place), LATERAL (
				SELECT count(*) FROM (%s LIMIT %d) head
			) counted (n) ORDER BY each.place`,
			statusArray(c.statuses), strings.Join(parts, " UNION ALL "), countLimit+1))
	n.args = c.args[1:]
	return n
}

// Cards returns a page of the cards that the caller may see.
func (s *Store) Cards(ctx context.Context, f *model.CardFilter, sort *model.CardSort, p Paging) (*model.Page[model.Card], error) {
	set, err := s.narrow(ctx, cardSet{statuses: liveStatuses}, f)
	if err != nil {
		return nil, err
	}
	page, err := queryPage[model.Card](ctx, s, set.listing(sort), p)
	if err == nil && len(page.Nodes) == 0 && f != nil {
		err = s.checkNames(ctx, f)
	}
	return page, err
}

var myWorkOrder = order{name: "my-work", keys: append([]orderKey{
	{"CASE WHEN r.status = 'running' THEN 0 WHEN r.assignee IS NOT NULL THEN 1 ELSE 2 END", "int"}}, dispatchKeys...)}

// MyWorkPage returns a page of what the caller can continue or take.
func (s *Store) MyWorkPage(ctx context.Context, board *string, p Paging) (*model.Page[model.Card], error) {
	size, sizeErr := pageSize(p.First)
	place, err := myWorkOrder.place(p.After)
	if err := cmp.Or(sizeErr, err); err != nil {
		return nil, err
	}
	return queryPage[model.Card](ctx, s,
		listing{from: "board_my_work_after($1, $2, $3) r", where: "true", order: myWorkOrder, args: params{place, board, size + 1}}, p)
}
