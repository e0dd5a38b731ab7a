package rulestest

import (
	"fmt"
	"strings"
	"sync"
)

// openDependency says again, apart from the rules, what a card c waits for.
const openDependency = `EXISTS (
	SELECT FROM card_deps d JOIN cards u ON u.id = d.depends_on
	WHERE d.card_id = c.id AND NOT d.waived AND u.completed_at IS NULL AND NOT (c.kind = 'review' AND u.status = 'review'))`

// canBeStackedOn is the least that such a dependency u must be, for c to start all the same.
const canBeStackedOn = `EXISTS (
	SELECT FROM card_changes h JOIN repos p ON p.name = h.repo
	WHERE h.card_id = u.id AND p.stack AND p.name = c.repo AND p.name = u.repo AND h.state IN ('review', 'queued', 'landing', 'pull-request'))`

// faults are conditions that no card c may ever meet.
var faults = map[string]string{
	"is not running exactly when it has one open run": `
		(c.status = 'running')::int <> (SELECT count(*) FROM card_runs r WHERE r.card_id = c.id AND r.finished_at IS NULL)`,
	"runs under another name than its assignee's": `EXISTS (
		SELECT FROM card_runs r WHERE r.card_id = c.id AND r.finished_at IS NULL AND r.agent IS DISTINCT FROM c.assignee)`,
	"waits for itself": `c.id IN (
		WITH RECURSIVE reach (origin, id) AS (
			SELECT card_id, depends_on FROM card_deps
			UNION SELECT r.origin, d.depends_on FROM reach r JOIN card_deps d ON d.card_id = r.id)
		SELECT id FROM reach WHERE id = origin)`,
	"is ready with an open dependency":    `c.status = 'ready' AND ` + strings.TrimSuffix(openDependency, ")") + " AND NOT " + canBeStackedOn + ")",
	"is ready before its time":            `c.status = 'ready' AND c.scheduled_for > now()`,
	"is in todo with nothing to wait for": `c.status = 'todo' AND c.planned_at IS NULL AND NOT ` + openDependency,
	"is blocked with nothing to wait for": `c.block_kind IN ('dependency', 'review-changes') AND NOT ` + openDependency,
	"is not completed exactly when done":  `c.status <> 'archived' AND (c.status = 'done') <> (c.completed_at IS NOT NULL)`,
	"reviews more than one card":          `c.kind = 'review' AND (SELECT count(*) FROM card_deps d WHERE d.card_id = c.id) > 1`,
	"reviews its assignee's own work": `c.kind = 'review' AND c.status NOT IN ('done', 'archived') AND EXISTS (
		SELECT FROM card_deps d JOIN cards u ON u.id = d.depends_on
		WHERE d.card_id = c.id AND u.assignee = c.assignee AND NOT (c.any_agent AND u.any_agent AND u.status <> 'review'))`,
	"is in review with no review to wait for": `c.status = 'review' AND c.kind <> 'goal' AND NOT ` + waitsToLand + ` AND NOT EXISTS (
		SELECT FROM card_deps d JOIN cards r ON r.id = d.card_id
		WHERE d.depends_on = c.id AND r.kind = 'review' AND r.status NOT IN ('done', 'archived'))`,
	"waits to land outside review": `c.status <> 'review' AND ` + waitsToLand,
	"is not blocked for the base exactly when its change waits for it": `(c.block_cause IS NOT DISTINCT FROM 'base-fails')
		<> EXISTS (SELECT FROM card_changes h WHERE h.card_id = c.id AND h.state = 'waiting')`,
	"is held up, though its change waits for nothing": `NOT ` + waitsToLand + ` AND EXISTS (
		SELECT FROM card_changes h WHERE h.card_id = c.id AND h.hold IS NOT NULL AND h.state <> 'waiting')`,
	"has a change in review whose head has not passed": `EXISTS (
		SELECT FROM card_changes h WHERE h.card_id = c.id AND h.state IN ('review', 'queued') AND h.checked_head IS DISTINCT FROM h.head)`,
	"has two inbox items about one holdup": `EXISTS (
		SELECT FROM card_attention a JOIN card_attention o ON o.topic = a.topic AND o.id <> a.id AND o.card_id = a.card_id
		WHERE a.card_id = c.id AND a.topic LIKE 'holdup %')`,
	"is not in exactly one column of its status": `1 <> (
		SELECT count(*) FROM board_columns k
		WHERE k.board_slug = c.board_slug AND k.status = c.status AND CASE WHEN k.entry THEN c.column_name IS NULL ELSE k.name = c.column_name END)`,
	"follows a flow that its board lacks": `(
		SELECT coalesce(c.flow, b.flow) <> ALL ('free-roam'::text || ARRAY(SELECT f.name FROM board_flows f WHERE f.board_slug = b.slug))
		FROM boards b WHERE b.slug = c.board_slug)`,
	"is its own ancestor or duplicate": `c.id IN (
		WITH RECURSIVE reach (origin, kind, id) AS (
			SELECT card_id, kind, other_id FROM card_relations WHERE kind <> 'relates'
			UNION SELECT r.origin, r.kind, k.other_id FROM reach r JOIN card_relations k ON k.card_id = r.id AND k.kind = r.kind)
		SELECT id FROM reach WHERE id = origin)`,
	"is not held exactly while its plan waits for approval": `c.goal <> c.id AND c.status <> 'archived'
		AND (c.block_cause IS NOT DISTINCT FROM 'plan') <> (SELECT g.planned_at IS NULL FROM cards g WHERE g.id = c.goal)`,
	"goes on though its goal is archived": `c.status NOT IN ('done', 'archived') AND c.goal IN (SELECT id FROM cards WHERE status = 'archived')`,
	"is a goal, and not done exactly when its cards are": `c.kind = 'goal' AND c.status <> 'archived' AND (c.status = 'done') <> (
		SELECT bool_and(s.completed_at IS NOT NULL) IS TRUE FROM cards s
		WHERE s.goal = c.id AND s.id IN (SELECT card_id FROM card_relations WHERE kind = 'parent') AND s.id <> c.id
			AND (s.status <> 'archived' OR s.completed_at IS NOT NULL))`,
	"has a block with no cause": `(c.status = 'blocked') <> (c.block_cause IS NOT NULL)`,
	"is not held by a question exactly when its cause says so": `(c.block_cause IS NOT DISTINCT FROM 'question')
		<> EXISTS (SELECT FROM card_attention a WHERE a.card_id = c.id AND a.blocking)`,
	"names what is not there": `c.board_slug NOT IN (SELECT slug FROM boards) OR c.created_by NOT IN (SELECT name FROM org_agents)
		OR c.assignee NOT IN (SELECT name FROM org_agents) OR c.project_slug IS NOT NULL AND c.project_slug NOT IN (SELECT slug FROM projects)
		OR c.feature_slug IS NOT NULL AND (c.project_slug, c.feature_slug) NOT IN (SELECT project_slug, slug FROM features)`,
	"changed status with no event": `(
		SELECT bool_and(was IS NOT DISTINCT FROM before) AND (array_agg(became ORDER BY id DESC))[1] = c.status
		FROM (
			SELECT e.id, e.payload ->> 'from' AS was, e.payload ->> 'to' AS became, lag(e.payload ->> 'to') OVER (ORDER BY e.id) AS before
			FROM card_events e WHERE e.card_id = c.id AND e.payload ? 'to') moves) IS NOT TRUE`,
}

var faultQuery = sync.OnceValue(func() string {
	var parts []string
	for fault, condition := range faults {
		parts = append(parts, fmt.Sprintf("SELECT c.id, c.status, $$%s$$ AS fault FROM cards c WHERE %s", fault, condition))
	}
	return "(" + strings.Join(parts, " UNION ALL ") + ") found"
})

func checkInvariants(db actor) {
	db.t.Helper()
	for _, found := range db.all(faultQuery()) {
		db.t.Errorf("%s (%s) %s", found["id"], found["status"], found["fault"])
	}
}

const waitsToLand = `EXISTS (SELECT FROM card_changes h WHERE h.card_id = c.id AND h.state IN ('queued', 'landing', 'pull-request'))`
