package store

import (
	"context"
	"fmt"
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
		// A name has no ~, which sorts after all that it may have.
		"assignee": {"assignee", append([]orderKey{{"coalesce(r.assignee, '~')", "text"}}, dispatchKeys...), false},
	}
)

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

func (c *cardSet) match(condition string, value *string) {
	if value != nil {
		c.where = append(c.where, strings.ReplaceAll(condition, "?", "lower("+c.args.add(*value)+")"))
	}
}

func (s *Store) narrow(ctx context.Context, c cardSet, f *model.CardFilter) (cardSet, error) {
	if f == nil {
		return c, nil
	}
	if _, _, err := (encoder{}).statement("", f); err != nil {
		return c, err
	}
	if len(f.Status) > 0 {
		c.statuses = slices.DeleteFunc(slices.Clone(allStatuses), func(s model.CardStatus) bool { return !slices.Contains(f.Status, s) })
	}
	c.few, c.inProject = f.Assignee != nil, c.inProject || f.Project != nil
	c.match("r.assignee = ?", f.Assignee)
	c.match("r.project_slug = ?", f.Project)
	c.match("r.feature_slug = ?", f.Feature)
	c.match("r.kind = ?", (*string)(f.Kind))
	c.match("lower(r.graph) = ?", f.Graph)
	c.match(`(r.assignee IN (SELECT a.name FROM org_agents a WHERE a.team_slug = ?)
		OR r.board_slug IN (SELECT b.slug FROM boards b WHERE b.team_slug = ?))`, f.Team)
	if f.Unassigned != nil {
		c.where = append(c.where, fmt.Sprintf("(r.assignee IS NULL) = %t", *f.Unassigned))
	}
	c, err := s.onBoard(ctx, c, f)
	if err == nil && f.Label != nil {
		c, err = s.labeled(ctx, c, *f.Label)
	}
	if err != nil {
		return c, err
	}
	if q := strings.TrimSpace(orZero(f.Q)); q != "" {
		return s.search(ctx, c, q)
	}
	return c, nil
}

// search collects the matches of a rare word from its index. For a common word that would read most of the board,
// so it walks the cards in order and tests each, which fills a page almost at once.
func (s *Store) search(ctx context.Context, c cardSet, q string) (cardSet, error) {
	common, err := queryValue[bool](ctx, s, asNested, `SELECT to_json(board_search_is_common($1))`, q)
	if common {
		c.where = append(c.where,
			"(SELECT w.words @@ (SELECT board_search_query("+c.args.add(q)+")) FROM card_words w WHERE w.card_id = r.id)")
	} else {
		c.where = append(c.where, "r.id = ANY (ARRAY(SELECT board_search("+c.args.add(q)+")))")
		c.few = true
	}
	return c, err
}

func (c cardSet) listing(sort *model.CardSort) listing {
	l := listing{from: "cards r", order: dispatchOrder, args: c.args, sources: c.sources}
	onlyDone := slices.Equal(c.statuses, []model.CardStatus{"done"})
	if onlyDone && (sort == nil || *sort == "completed-desc") {
		l.order = doneOrder
	} else if o, ok := cardOrders[orZero(sort)]; ok {
		l.order = o
	}

	where, indexed := slices.Clone(c.where), !c.few && (l.order.name == dispatchOrder.name || onlyDone)
	if indexed && c.board == nil && !c.inProject {
		where, l.each = append(where, "r.board_slug = every.slug"), []string{"boards every"}
	}
	status := "r.status = ANY (" + statusArray(c.statuses) + ")"
	if len(c.statuses) == 1 {
		status = fmt.Sprintf("r.status = '%s'", c.statuses[0])
	} else if indexed {
		status, l.each = "r.status = each.value", append(l.each, "unnest("+statusArray(c.statuses)+") each (value)")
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
		_, err = queryValue[bool](ctx, s, asNested, `SELECT to_json(board_names_check($1, $2, $3, $4))`,
			f.Board, f.Assignee, f.Team, f.Project)
	}
	return page, err
}

// StuckCards returns the cards that need someone to act.
func (s *Store) StuckCards(ctx context.Context, board *string, first *int) ([]*model.StuckCard, error) {
	return query[model.StuckCard](ctx, s, asNested, `SELECT to_json(r) FROM board_stuck_cards($1, $2::bigint::int) r`, board, first)
}

// Stats returns figures for completed cards.
func (s *Store) Stats(ctx context.Context, board *string, since *time.Time, by *model.StatsGroup) ([]*model.StatsRow, error) {
	return query[model.StatsRow](ctx, s, asNested, `SELECT to_json(r) FROM board_stats($1, $2, $3) r`, board, since, (*string)(by))
}
