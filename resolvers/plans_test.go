package resolvers_test

import (
	"context"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"agentboard/store/storetest"
)

// rowsRead repeats a statement as the role that requests use, and counts the table and index rows that its plan, and
// the plans of the functions that it calls, went through. Unlike a time, that is the same on every machine.
func rowsRead(t *testing.T, conn *pgx.Conn, token, planMode string, statement *pgx.QueuedQuery) int {
	t.Helper()
	ctx := t.Context()
	tx, err := conn.Begin(ctx)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = tx.Rollback(context.WithoutCancel(ctx)) }()
	const count = `SELECT sum(pg_stat_get_xact_tuples_returned(c.oid)) FROM pg_class c
		WHERE c.relnamespace = 'public'::regnamespace AND c.relname ~ '^card'`
	var before, after int
	var steps pgx.Batch
	steps.Queue(`SELECT set_config('role', 'board_agent', true), set_config('org.token', $1, true),
		set_config('plan_cache_mode', $2, true), set_config('jit', 'off', true)`, token, planMode)
	steps.Queue(count).QueryRow(func(row pgx.Row) error { return row.Scan(&before) })
	steps.Queue(statement.SQL, statement.Arguments...)
	steps.Queue(count).QueryRow(func(row pgx.Row) error { return row.Scan(&after) })
	if err := tx.SendBatch(ctx, &steps).Close(); err != nil {
		t.Fatalf("%s: %v", statement.SQL, err)
	}
	return after - before
}

func TestPlansReadFewRowsOfALargeBoard(t *testing.T) {
	if testing.Short() {
		t.Skip("it fills a large board")
	}
	t.Parallel()
	r, owner := newBoard(t)
	seed, err := os.ReadFile("../cmd/board-bench/seed.sql")
	if err != nil {
		t.Fatal(err)
	}
	storetest.Exec(t, r.database, strings.ReplaceAll(string(seed), ":cards", "30000")) // 3,000 of them ready
	storetest.Exec(t, r.database, `
		INSERT INTO boards (slug, name) VALUES ('view', 'View');
		INSERT INTO board_columns (board_slug, name, status, position) VALUES ('main', 'Next', 'ready', 10);
		INSERT INTO board_labels (board_slug, name) VALUES ('main', 'rare'), ('main', 'common');
		UPDATE board_columns SET wip_limit = 50 WHERE board_slug = 'main' AND name = 'running';
		UPDATE cards SET column_name = 'Next' WHERE status = 'ready' AND position::int % 100 = 0;
		INSERT INTO card_labels SELECT id, 'main', 'rare' FROM cards WHERE title LIKE '%needle%';
		INSERT INTO card_labels SELECT id, 'main', 'common' FROM cards WHERE title LIKE '%common%';
		INSERT INTO card_placements SELECT id, 'view' FROM cards WHERE title LIKE '%needle%';
		INSERT INTO card_relations SELECT card_id, 'parent', depends_on FROM card_deps`)
	storetest.Exec(t, r.database, "VACUUM ANALYZE")
	last, dispatch := owner.add("last", `runtime: "other"`), owner.add("dispatch", `runtime: "bench", role: DISPATCH`)
	for range 2 {
		owner.create(`title: "x", assignee: "last", priority: 5`)
	}

	const (
		page = `(first: 20) { nodes { id commentCount waitingOn { kind } currentRun { id } dependsOn(first: 5) { nodes { id } }
			labels { name } progress { done } parent { id } placements { slug } } }`
		claim = `mutation { cardClaim(input: {}) { run { id } } }`
	)
	with := func(arguments string) string { return strings.Replace(page, "(", "("+arguments+", ", 1) }
	conn := storetest.Connect(t, r.database)
	for _, c := range []struct {
		name, query string
		who         member
		most        int // rows for any one statement
	}{
		{"claim of the last card", claim, last, 100},
		{"claim for 200 agents", claim, dispatch, 400},
		{"show", `{ card(id: "t_c4ca42") { context latestSummary spent { wakes } moves { status } verbs dependents { nodes { id } }
			comments { nodes { id } } events(newestFirst: true) { nodes { id } } runs { nodes { id } } } }`, owner, 100},
		{"ready column", `{ board(slug: "main") { cards` + with(`filter: {status: [READY]}`) + ` } }`, owner, 300},
		{"done column", `{ board(slug: "main") { cards` + with(`filter: {status: [DONE]}`) + ` } }`, owner, 300},
		{"whole board", `{ cards` + with(`filter: {board: "main"}`) + ` }`, owner, 300},
		{"every board", `{ cards` + page + ` }`, owner, 300},
		{"ready on every board", `{ cards` + with(`filter: {status: [READY]}`) + ` }`, owner, 300},
		{"counts", `{ board(slug: "main") { counts { count } } }`, owner, 3000},
		{"features", `{ project(slug: "project1") { cards` + page + ` features { cards` + page + ` } } }`, owner, 800},
		{"rare word", `{ cards` + with(`filter: {q: "needle"}`) + ` }`, owner, 700},
		{"common word", `{ cards` + with(`filter: {q: "common"}`) + ` }`, owner, 700},
		{"named column", `{ cards` + with(`filter: {board: "main", column: "Next"}`) + ` }`, owner, 300},
		{"entry column", `{ cards` + with(`filter: {board: "main", column: "ready"}`) + ` }`, owner, 300},
		{"placed cards", `{ cards` + with(`filter: {board: "view"}`) + ` }`, owner, 300},
		{"rare label", `{ cards` + with(`filter: {board: "main", label: "rare"}`) + ` }`, owner, 300},
		{"common label", `{ cards` + with(`filter: {board: "main", label: "common"}`) + ` }`, owner, 1500},
		{"my work", `{ myWork { moves { column } } }`, last, 100},
		{"my work, paged", `{ myWorkConnection { nodes { id } } }`, last, 100},
		{"inbox", `{ inboxCount inbox { nodes { actions { label } } } }`, owner, 400},
		{"a day's spend", `{ spend(since: "` + time.Now().Add(-27*time.Hour).Format(time.RFC3339) + `", groupBy: AGENT) { costUsd } }`, owner, 100},
		{"branches", `{ cards` + with(`filter: {or: [{priorities: [1]}, {label: "common"}], not: {assignee: "agent1"}}`) + ` }`, owner, 1500},
		{"limits", `{ board(slug: "main") { columns { wip { count } } } }`, owner, 100},
		{"changes", `{ changes(since: "5", first: 20) { events { card { id } } } }`, owner, 100},
	} {
		r.statements.take()
		c.who.do("%s", c.query)
		sent := r.statements.take()
		if len(sent) == 0 {
			t.Fatalf("%s sent nothing", c.name)
		}
		for _, statement := range sent {
			for _, mode := range []string{"force_custom_plan", "force_generic_plan"} {
				if rows := rowsRead(t, conn, c.who.token, mode, statement); rows > c.most {
					t.Errorf("%s, %s: read %d rows, want at most %d, in\n%s", c.name, mode, rows, c.most, statement.SQL)
				}
			}
		}
	}
}
