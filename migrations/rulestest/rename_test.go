package rulestest

import (
	"testing"
	"time"
)

func (w *world) untilWaitingAtTheGate() {
	w.t.Helper()
	w.until("EXISTS (SELECT FROM pg_locks WHERE relation = 'board_private.write_gate'::regclass AND NOT granted " +
		"AND database = (SELECT oid FROM pg_database WHERE datname = current_database()))")
}

func (w *world) until(condition string) {
	w.t.Helper()
	for start := time.Now(); w.db.value(condition) != "t"; time.Sleep(10 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			w.t.Fatalf("gave up waiting until %s", condition)
		}
	}
}

// A lock on one old event stands for a history that takes as long as the test likes to rewrite.
func TestWorkGoesOnWhileARenamingRewritesHistory(t *testing.T) {
	for rename, old := range map[string]string{
		"board_member_update('ada', 'adele')": "ada", "board_board_update('red', 'rouge')": "red",
		"board_project_update('shop', 'store')": "shop", "board_feature_update('shop', 'cart', 'basket')": "cart",
	} {
		t.Run(old, func(t *testing.T) {
			w := newWorld(t)
			w.ann.do("board_project_create('shop', 'Shop') p, board_feature_create('shop', 'cart', 'Cart') f")
			w.lead.do("board_column_create('red', 'Next', 'ready')")
			const fields = "board => 'red', assignee => 'ada', feature => 'cart'"
			past := w.ada.card(fields)
			w.ada.do("board_card_comment($1, 'Begun')", past)
			w.ada.complete(past)
			w.db.exec("INSERT INTO card_events (board_slug, kind, actor) SELECT 'red', 'board_updated', 'ada' FROM generate_series(1, 1001)")
			running, next := w.ada.claim(w.ann.card(fields)), w.ann.card(fields)
			w.ann.do(`board_card_move($1, "column" => 'Next')`, w.ann.card(fields+", priority => 5"))
			w.ann.do("board_cursor()")

			w.db.exec("BEGIN; SELECT FROM cards WHERE id = $1 FOR UPDATE", past)
			renamed := make(chan error)
			go func() {
				_, err := w.owner.try(rename)
				renamed <- err
			}()
			w.until("EXISTS (SELECT FROM pg_locks WHERE NOT granted AND transactionid = pg_current_xact_id()::xid)")
			ada := w.apart(w.ada)
			ada.do("board_card_heartbeat($1, run => $2)", running.card, running.id)
			meanwhile := ada.next()
			equal(t, meanwhile.card, next)
			meanwhile.do("board_card_comment($1, 'Going on')", next)
			meanwhile.finish("'done'")
			ada.card(fields)
			w.db.exec("COMMIT")
			equal(t, <-renamed, nil)

			ada.do("board_card_finish($1, 'done', run => $2)", running.card, running.id)
			for _, column := range w.db.all("board_private.name_columns()") {
				w.db.sees("0", "count(*) FROM "+column["source"]+" WHERE "+column["name"]+" = $1", old)
			}
		})
	}
}

// The renaming is held at an old card, and then at an old comment, by when it has passed over the runs.
func TestARunThatStartsDuringARenamingCanBeKeptAlive(t *testing.T) {
	w := newWorld(t)
	past, pooled := w.ada.card("board => 'red', assignee => 'ada'"), w.ann.card("board => 'red'")
	w.ada.do("board_card_comment($1, 'Begun')", past)
	w.ada.complete(past)
	w.db.exec("INSERT INTO card_events (board_slug, kind, actor) SELECT 'red', 'board_updated', 'ann' FROM generate_series(1, 1001)")
	w.ann.do("board_cursor()")

	const waitedFor = "EXISTS (SELECT FROM pg_locks l JOIN pg_locks held USING (transactionid) WHERE NOT l.granted AND held.pid = pg_backend_pid())"
	w.db.exec("BEGIN; SELECT FROM card_comments FOR UPDATE; SAVEPOINT comment")
	w.db.exec("SELECT id FROM cards WHERE id = $1 FOR UPDATE", past)
	renamed := make(chan error)
	go func() {
		_, err := w.owner.try("board_member_update('ada', 'adele')")
		renamed <- err
	}()
	w.until(waitedFor)
	ada := w.apart(w.ada)
	run := ada.claim(pooled)
	w.db.exec("ROLLBACK TO comment")
	w.until("EXISTS (SELECT FROM pg_locks WHERE NOT granted AND transactionid = pg_current_xact_id()::xid)")
	ada.exec("SET lock_timeout = '3s'")
	ada.do("board_card_heartbeat($1, run => $2)", run.card, run.id)
	w.db.exec("COMMIT")
	equal(t, <-renamed, nil)
	w.db.sees("adele", "agent FROM card_runs WHERE id = $1", run.id)
}

func TestARenamingLeavesLittleForTheMomentThatWritesWait(t *testing.T) {
	w := newWorld(t)
	run := w.ada.claim(w.ann.card("board => 'red', assignee => 'ada'"))
	w.db.exec(`BEGIN; SET LOCAL search_path = board_private, public;
		INSERT INTO cards (id, board_slug, title, status, assignee, created_by)
		SELECT 't_0000' || n, 'red', 'Later', 'todo', 'ada', 'ann' FROM generate_series(1000, 2999) n;
		INSERT INTO card_events (cursor, board_slug, card_id, kind, actor) SELECT -n, 'red', 't_0000' || n, 'created', 'ann' FROM generate_series(1000, 2999) n;
		ANALYZE cards, card_events`)
	defer w.db.exec("ROLLBACK")
	const last = "t_00002999"
	w.db.exec("INSERT INTO card_deps (card_id, depends_on) VALUES ($1, $2)", last, run.card)

	const read = "pg_stat_get_xact_tuples_returned('card_events'::regclass) + pg_stat_get_xact_tuples_fetched('card_events'::regclass)"
	before := w.db.value(read)
	w.db.sees("{"+run.card+"}", "cards_changed_after(0)")
	w.db.sees("t", read+" - $1 < 100", before)
	w.db.sees(run.card, "DISTINCT unnest(cards_in_use('lead', 0))")
	w.db.sees("(t,t)", "(cardinality(ids) < 1100, $1 = ANY (ids)) FROM cards_in_use('red', 0) ids", last)
}

func TestAWriteThatWaitsForARenamingGoesOnUnderTheNewName(t *testing.T) {
	w := newWorld(t)
	run, owner := w.ada.claim(w.ann.card("assignee => 'ada'")), w.apart(w.owner)
	w.ada.do("board_card_comment($1, 'Once', 'k')", run.card)
	owner.exec("BEGIN")
	owner.exec("SELECT board_member_update('ada', 'adele'); SET LOCAL idle_in_transaction_session_timeout = 0")
	beat := make(chan error)
	go func() {
		_, err := w.ada.try("board_card_heartbeat($1, run => $2)", run.card, run.id)
		beat <- err
	}()
	w.untilWaitingAtTheGate()
	owner.exec("COMMIT")
	equal(t, <-beat, nil)
	w.ada.do("board_card_comment($1, 'Once', 'k')", run.card)
	w.db.sees("adele", "author FROM card_comments")
}

func TestAnIdOutlastsARenaming(t *testing.T) {
	w := newWorld(t)
	agent, board := "member:"+w.db.value("id FROM org_agents WHERE name = 'ada'"), "board:"+w.db.value("id FROM boards WHERE slug = 'red'")
	project := "project:" + w.ann.do("board_project_create('shop', 'Shop')")["id"]
	feature := "feature:" + w.ann.do("board_feature_create($1, 'cart', 'Cart')", project)["id"]
	w.owner.do("board_member_update($1, 'adele') m, board_board_update($2, 'rouge') b, board_project_update($3, 'store') p", agent, board, project)
	card := w.ann.card("board => $1, assignee => $2, project => $3, feature => $4", board, agent, project, feature)
	w.ann.sees("(rouge,adele,store,cart)", "(board_slug, assignee, project_slug, feature_slug) FROM cards")
	w.lead.refused(conflict, "board_board_update($1, 'main')", board)
	w.eve.refused(notFound, "board_card_claim(board => $1)", board)
	w.ada.sees(card, "card_id FROM board_card_claim(agent => $1, board => $2)", agent, board)
}
