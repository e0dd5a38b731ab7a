package store

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"agentboard/graph/model"
)

// grouping is how cards fall into groups. A group's parent.key is "=" and then its key, since a nested read skips a
// parent whose key is empty.
type grouping struct{ key, join, member string }

func byColumn(key string) grouping {
	return grouping{key: key, member: "coalesce(" + key + ", '') = substr(parent.key, 2)"}
}

var groupings = map[model.CardGrouping]grouping{
	"assignee": byColumn(shownAssignee),
	"project":  byColumn("r.project_slug"),
	"kind":     byColumn("upper(r.kind)"),
	"priority": byColumn("r.priority::text"),
	"label": {"l.label", " LEFT JOIN card_labels l ON l.card_id = r.id",
		"(SELECT coalesce(bool_or(l.label = substr(parent.key, 2)), parent.key = '=') FROM card_labels l WHERE l.card_id = r.id)"},
}

// CardGroups counts the cards that match a filter by group. One more statement reads a page for every group.
func (s *Store) CardGroups(ctx context.Context, f *model.CardFilter, by model.CardGrouping) ([]*model.CardGroup, error) {
	set, err := s.narrow(ctx, cardSet{statuses: liveStatuses, args: params{nil}}, f)
	if err != nil {
		return nil, err
	}
	g := groupings[by]
	where := append(slices.Clone(set.where), "r.status = ANY ("+statusArray(set.statuses)+")", "$1::text[] IS NULL")
	if set.sources != nil {
		where = append(where, "("+strings.Join(set.sources, " OR ")+")")
	}
	groups, err := query[model.CardGroup](ctx, s, asReader, fmt.Sprintf(
		"SELECT json_build_object('key', %s, 'count', count(*)) FROM cards r%s WHERE %s GROUP BY %[1]s ORDER BY lower(%[1]s), %[1]s",
		g.key, g.join, strings.Join(where, " AND ")), set.args...)
	if err == nil && len(groups) == 0 && f != nil {
		err = s.checkNames(ctx, f)
	}

	set.where = append(set.where, g.member)
	key := func(group *model.CardGroup) string { return "=" + orZero(group.Key) }
	for _, group := range groups {
		group.Page = func(ctx context.Context, sort *model.CardSort, first *int, after *string) (*model.Page[model.Card], error) {
			return loadPage[model.Card](ctx, s, group, key, set.listing(sort), Paging{first, after})
		}
	}
	return groups, err
}
