package rulestest

import "testing"

func TestSweepArchivesWhatHasBeenDoneForThirtyDays(t *testing.T) {
	w := newWorld(t)
	old, recent := w.cardIn("done"), w.cardIn("done")
	after := w.ann.card("deps => ARRAY[$1]", old)
	subject, approval := w.inReview()
	w.reviewOf(subject, "bob")
	w.eve.complete(approval)
	w.db.exec("UPDATE cards SET completed_at = completed_at - interval '1 day' * CASE id WHEN $1 THEN 29 ELSE 31 END", recent)

	w.ann.sees("1", "board_sweep()")
	w.is(old, "archived")
	w.is(after, "ready")
	w.ann.move(old, "done")
	w.ann.sees("0", "board_sweep()")
}

func TestSweepDropsExpiredKeysAndRunTokens(t *testing.T) {
	w := newWorld(t)
	closed, open := w.ada.claim(w.cardIn("ready")), w.ada.claim(w.cardIn("ready"))
	closed.finish("'done', idempotency_key => 'k'")
	w.db.exec("UPDATE card_runs SET finished_at = finished_at - interval '2 hours'")
	w.db.exec("UPDATE board_private.run_tokens SET created_at = created_at - interval '2 hours'")
	w.db.exec("UPDATE board_private.idempotency SET created_at = now() - interval '25 hours'")
	w.ann.do("board_sweep()")
	closed.refused(unauthenticated, "board_authenticate()")
	open.sees("ada", "org_me()")
	w.db.sees("0", "count(*) FROM board_private.idempotency")
}

func TestAbsentAgentIsReportedOnce(t *testing.T) {
	w := newWorld(t)
	card := w.cardIn("ready")
	w.ann.card("assignee => 'sam'")
	w.ann.waitsOn(card, "agent_absent")
	w.ann.sees("0", "board_sweep()")
	w.db.exec("UPDATE cards SET status_at = now() - interval '6 minutes'")
	w.ann.sees("1", "board_sweep()")
	w.ann.sees("0", "board_sweep()")
	w.hasEvents(card, "created stalled")

	w.hub.findsNothing("agent => 'bob'")
	w.ann.waitsOn(card, "")
}

func TestWaitsSayWhyACardIsNotRunning(t *testing.T) {
	w := newWorld(t)
	for status, kinds := range map[string]string{
		"triage": "triage", "todo": "dependency", "scheduled": "parked", "running": "", "review": "review",
		"blocked": "blocked", "done": "", "archived": "",
	} {
		w.ann.waitsOn(w.cardIn(status), kinds)
	}
	unassigned := w.ann.card("")
	w.ann.waitsOn(unassigned, "no_assignee")
	w.ann.waitsOn(w.ann.card("scheduled_for => now() + '1 day', deps => ARRAY[$1]", unassigned), "dependency time")

	card := w.ann.card("board => 'red', assignee => 'ada'")
	w.owner.do("board_member_update('ada', team => 'blue')")
	w.ann.waitsOn(card, "agent_unfit")
}

func TestStuckCardsComeWorstFirstWithWhatToDo(t *testing.T) {
	w := newWorld(t)
	run := w.ada.claim(w.cardIn("ready"))
	helper := run.actor.card("deps => ARRAY[$1]", run.card)
	run.finish("'blocked', 'Needs a key', block_kind => 'missing-input'")
	w.ann.card("deps => ARRAY[$1]", w.cardIn("archived"))
	w.ann.card("assignee => 'bob'")
	w.ann.card("deps => ARRAY[$1]", w.ann.card(""))
	w.cardIn("ready")

	w.ann.card("deps => ARRAY[$1]", run.card) // An ordinary wait on a blocked card.

	w.ann.sees("deadlock abandoned_dependency blocked agent_absent no_assignee", "kind FROM board_stuck_cards()")
	contains(t, w.ann.value("advice FROM board_stuck_cards('main', 1)"), "board unlink "+helper+" --after "+run.card)
	w.ann.sees("", "kind FROM board_stuck_cards('red')")
}

func TestStats(t *testing.T) {
	w := newWorld(t)
	const figures = `(key, finished, median_cycle_seconds, first_run_rate, tokens_per_card, cost_usd_per_card)
		FROM board_stats(group_by => $1, since => $2)`
	w.ann.sees("(,0,,,,)", figures, "total", nil)
	w.ann.do("board_project_create('shop', 'Shop')")
	w.ada.claim(w.ann.card("project => 'shop'")).finish("'done', tokens => 100, cost_usd => 1")
	twice := w.ann.card("")
	w.bob.claim(twice).finish("'partial', tokens => 100, cost_usd => 1")
	w.bob.claim(twice).finish("'done', tokens => 200, cost_usd => 2")
	w.ann.move(twice, "archived")
	w.cardIn("running")
	w.db.exec(`UPDATE cards SET completed_at = '2020-01-02 12:00Z',
		started_at = '2020-01-02 12:00Z'::timestamptz - interval '1 minute' * CASE id WHEN $1 THEN 3 ELSE 1 END
		WHERE completed_at IS NOT NULL`, twice)

	const since = "2020-01-01Z"
	w.ann.sees("(,2,120,0.5,200,2)", figures, "total", since)
	w.ann.sees("(2020-01-02,2,120,0.5,200,2)", figures, "day", since)
	w.ann.sees("(ada,1,60,1,100,1) (bob,1,180,0,300,3)", figures, "agent", since)
	w.ann.sees("(shop,1,60,1,100,1) (,1,180,0,300,3)", figures, "project", since)
	w.ann.sees("", figures, "agent", nil)
	w.ann.refused(invalid, "board_stats(group_by => 'week')")
}
