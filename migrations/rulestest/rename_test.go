package rulestest

import (
	"testing"
	"time"
)

func (w *world) untilWaitingForCards() {
	w.t.Helper()
	w.until("EXISTS (SELECT FROM pg_locks WHERE relation = 'cards'::regclass AND NOT granted " +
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

func TestARenameReachesEveryRowAndCostsNoLease(t *testing.T) {
	for old, rename := range map[string]string{
		"ada": "board_member_update('ada', 'adele')", "red": "board_board_update('red', 'rouge')",
		"shop": "board_project_update('shop', 'store')", "cart": "board_feature_update('shop', 'cart', 'basket')",
	} {
		t.Run(old, func(t *testing.T) {
			w := newWorld(t)
			w.ann.do("board_project_create('shop', 'Shop') p, board_feature_create('shop', 'cart', 'Cart') f")
			w.lead.do("board_column_create('red', 'Next', 'ready')")
			const fields = "board => 'red', assignee => 'ada', feature => 'cart'"
			past := w.ada.card(fields)
			w.ada.do("board_card_comment($1, 'Begun')", past)
			w.ada.complete(past)
			running := w.ada.claim(w.ann.card(fields))
			w.ann.do(`board_card_move($1, "column" => 'Next')`, w.ann.card(fields))

			// The lease runs out just after the rename's transaction begins.
			owner := w.apart(w.owner)
			owner.exec("BEGIN")
			w.db.exec("UPDATE card_runs SET lease_until = now() WHERE id = $1", running.id)
			owner.do(rename)
			owner.exec("COMMIT")

			w.ada.sees("0", "board_reclaim()")
			w.ada.do("board_card_finish($1, 'done', run => $2)", running.card, running.id)
			w.db.sees("3", "count(*) FROM cards WHERE feature_slug IS NOT NULL")
			w.db.sees("", `name FROM (
				SELECT unnest(ARRAY[assignee, created_by, board_slug, project_slug, feature_slug]) FROM cards
				UNION SELECT unnest(ARRAY[agent, claimed_by]) FROM card_runs
				UNION SELECT unnest(ARRAY[actor, board_slug]) FROM card_events
				UNION SELECT author FROM card_comments UNION SELECT author FROM org_messages) used (name) WHERE name = $1`, old)
		})
	}
}

func TestAReportThatWaitedForItsOwnRenameIsToBeSentAgain(t *testing.T) {
	for name, report := range map[string]string{
		"heartbeat": "board_card_heartbeat($1, run => $2)",
		"finish":    "board_card_finish($1, 'done', run => $2)",
		"output":    "board_run_log_append($2, $1)",
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			run, owner := w.ada.claim(w.ann.card("assignee => 'ada'")), w.apart(w.owner)
			ada := w.apart(w.ada)
			w.ada.do("board_card_comment($1, 'Once', idempotency_key => 'k')", run.card)
			owner.exec("BEGIN")
			owner.exec("SELECT board_member_update('ada', 'adele'); SET LOCAL idle_in_transaction_session_timeout = 0")
			reported := make(chan error)
			go func() {
				_, err := ada.try(report, run.card, run.id)
				reported <- err
			}()
			w.untilWaitingForCards()
			w.ann.sees("ada", "assignee FROM cards")
			owner.exec("COMMIT")
			equal(t, codeOf(<-reported), "40001")
			ada.do(report, run.card, run.id)
			w.ada.do("board_card_comment($1, 'Once', idempotency_key => 'k')", run.card)
			w.db.sees("adele", "author FROM card_comments")
		})
	}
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
