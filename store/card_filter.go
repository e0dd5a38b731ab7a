package store

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"agentboard/graph/model"
	"agentboard/store/fault"
)

// maxFilterParts bounds a filter with its branches, each of which may take a statement to prepare.
const maxFilterParts = 50

func (c *cardSet) match(condition string, value *string) {
	if value != nil {
		c.where = append(c.where, strings.ReplaceAll(condition, "?", "lower("+c.args.add(*value)+")"))
	}
}

func (c *cardSet) within(column string, period *model.TimeRange) {
	if period == nil {
		return
	}
	c.where = append(c.where, column+" IS NOT NULL")
	if period.Since != nil {
		c.where = append(c.where, column+" >= "+c.args.add(*period.Since))
	}
	if period.Until != nil {
		c.where = append(c.where, column+" < "+c.args.add(*period.Until))
	}
}

func countParts(f *model.CardFilter) int {
	if f == nil {
		return 0
	}
	parts := 1 + countParts(f.Not)
	for _, branch := range f.Or {
		parts += countParts(branch)
	}
	return parts
}

// narrow keeps the cards of a set that match a filter.
func (s *Store) narrow(ctx context.Context, c cardSet, f *model.CardFilter) (cardSet, error) {
	if f == nil {
		return c, nil
	}
	if parts := countParts(f); parts > maxFilterParts {
		return c, fault.About("filter", "has %d parts; it may have %d", parts, maxFilterParts)
	}
	if _, _, err := (encoder{}).statement("", f); err != nil {
		return c, err
	}
	c.matchColumns(f)
	c, err := s.onBoard(ctx, c, f)
	if err == nil && f.Label != nil {
		c, err = s.labeled(ctx, c, *f.Label)
	}
	if err == nil && len(f.Labels) > 0 {
		c, err = s.labeled(ctx, c, f.Labels...)
	}
	if q := strings.TrimSpace(orZero(f.Q)); err == nil && q != "" {
		c, err = s.search(ctx, c, q)
	}
	if err == nil && len(f.Or) > 0 {
		c, err = s.either(ctx, c, f)
	}
	if err == nil && f.Not != nil {
		var condition string
		_, condition, err = s.branch(ctx, &c, allStatuses, f.Not)
		c.where = append(c.where, condition+" IS NOT TRUE")
	}
	return c, err
}

func (c *cardSet) matchColumns(f *model.CardFilter) {
	if len(f.Status) > 0 {
		c.statuses = slices.DeleteFunc(slices.Clone(allStatuses), func(s model.CardStatus) bool { return !slices.Contains(f.Status, s) })
	}
	c.few = f.Assignee != nil || len(f.Assignees) > 0
	c.inProject = c.inProject || f.Project != nil
	if f.Assignee != nil {
		c.matchAssignees(*f.Assignee)
	}
	c.match("r.created_by = ?", f.CreatedBy)
	c.match("r.project_slug = ?", f.Project)
	c.match("r.feature_slug = ?", f.Feature)
	c.match("r.kind = ?", (*string)(f.Kind))
	c.match("r.status = 'blocked' AND r.block_kind = ?", (*string)(f.BlockKind))
	c.match("lower(r.graph) = ?", f.Graph)
	c.match("lower(r.repo) = ?", f.Repo)
	c.match(`(r.assignee IN (SELECT a.name FROM org_agents a WHERE a.team_slug = ?)
		OR r.board_slug IN (SELECT b.slug FROM boards b WHERE b.team_slug = ?))`, f.Team)
	c.within("r.created_at", f.Created)
	c.within("r.updated_at", f.Updated)
	c.within("r.completed_at", f.Completed)
	if f.Unassigned != nil {
		c.where = append(c.where, fmt.Sprintf("(r.assignee IS NULL AND NOT r.any_agent) = %t", *f.Unassigned))
	}
	if f.Proposed != nil {
		c.where = append(c.where, fmt.Sprintf("(r.block_cause IS NOT DISTINCT FROM 'plan') = %t", *f.Proposed))
	}
	if f.HasSubject != nil {
		c.where = append(c.where, fmt.Sprintf(`(r.kind = 'review' AND coalesce((
			SELECT u.board_slug = r.board_slug AND (u.status <> 'archived' OR r.status IN ('done', 'archived'))
			FROM card_deps d JOIN cards u ON u.id = d.depends_on WHERE d.card_id = r.id LIMIT 1), false)) = %t`, *f.HasSubject))
	}
	if len(f.Assignees) > 0 {
		c.matchAssignees(f.Assignees...)
	}
	if len(f.Priorities) > 0 {
		c.where = append(c.where, "r.priority = ANY ("+c.args.add(f.Priorities)+"::bigint[])")
	}
}

// shownAssignee is "any" for a card for any agent that none has taken.
const shownAssignee = "coalesce(r.assignee, CASE WHEN r.any_agent THEN 'any' END)"

func (c *cardSet) matchAssignees(names ...string) {
	column := "r.assignee"
	if slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, "any") }) {
		column, c.few = shownAssignee, false // No index has it.
	}
	c.where = append(c.where, column+" = ANY (lower("+c.args.add(names)+"::text[]::text)::text[])")
}

// branch turns a part of a filter into one condition. It also returns the statuses that its cards can have.
func (s *Store) branch(ctx context.Context, c *cardSet, statuses []model.CardStatus, f *model.CardFilter) ([]model.CardStatus, string, error) {
	part, err := s.narrow(ctx, cardSet{statuses: statuses, args: c.args, board: c.board, boardKey: c.boardKey}, f)
	c.args = part.args
	conditions := append(part.where, "r.status = ANY ("+statusArray(part.statuses)+")") //nolint:gocritic // part is not used again.
	if part.sources != nil {
		conditions = append(conditions, "("+strings.Join(part.sources, " OR ")+")")
	}
	return part.statuses, "(" + strings.Join(conditions, " AND ") + ")", err
}

// EventMatches reports whether an event's card matches a filter. All who see the card get the same answer.
func (s *Store) EventMatches(ctx context.Context, e *model.Event, f *model.CardFilter) (bool, error) {
	if e.CardID == nil {
		return false, nil
	}
	set := cardSet{args: params{nil}}
	_, condition, err := s.branch(ctx, &set, liveStatuses, f)
	if err != nil {
		return false, err
	}
	n := selecting("r.id", "true", "cards r WHERE r.id = ANY ($1) AND "+condition).forEveryone()
	n.args = set.args[1:]
	return loadValue[bool](ctx, s, e, func(e *model.Event) string { return orZero(e.CardID) }, n)
}

// either keeps the cards that match any branch of a filter. A branch can name archived cards, unless the filter itself
// has said which statuses it wants.
func (s *Store) either(ctx context.Context, c cardSet, f *model.CardFilter) (cardSet, error) {
	var conditions []string
	var possible []model.CardStatus
	for _, part := range f.Or {
		statuses, condition, err := s.branch(ctx, &c, c.statuses, part)
		if err != nil {
			return c, err
		}
		conditions = append(conditions, condition)
		possible = append(possible, statuses...)
	}
	if len(f.Status) == 0 && f.Column == nil {
		c.statuses = allStatuses
	}
	c.statuses = slices.DeleteFunc(slices.Clone(c.statuses), func(s model.CardStatus) bool { return !slices.Contains(possible, s) })
	c.where = append(c.where, "("+strings.Join(conditions, " OR ")+")")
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

// checkNames refuses a name in a filter that matches nothing, so that a typing slip does not pass for an empty list.
func (s *Store) checkNames(ctx context.Context, f *model.CardFilter) error {
	_, err := queryValue[bool](ctx, s, asNested, `
		SELECT to_json(bool_and(board_names_check($1, member, $2, $3))) FROM unnest($4::text[] || $5::text || $6::text) member`,
		f.Board, f.Team, f.Project, f.Assignees, f.Assignee, f.CreatedBy)
	for _, branch := range f.Or {
		if err == nil {
			err = s.checkNames(ctx, branch)
		}
	}
	return err
}
