package rulestest

import (
	"strconv"
	"testing"
)

func TestOldProcessCannotSpeakForTheNewRun(t *testing.T) {
	w := newWorld(t)
	old := w.ada.claim(w.cardIn("ready"))
	w.lapse(old)
	w.ada.refused(leaseLost, "board_card_heartbeat($1)", old.card)
	fresh := w.ada.next()
	before := w.db.value("r FROM card_runs r WHERE id = $1", fresh.id)

	for _, call := range []string{"board_card_heartbeat($1", "board_card_finish($1, 'done'", "board_card_release($1"} {
		old.refused(leaseLost, call+")", old.card)
		old.refused(forbidden, call+", run => $2)", old.card, fresh.id)
		w.ada.refused(leaseLost, call+", run => $2)", old.card, old.id)
		contains(t, w.ada.refused(runRequired, call+")", old.card), "--run")
	}
	w.db.sees(before, "r FROM card_runs r WHERE id = $1", fresh.id)
	w.ada.do("board_card_finish($1, 'done', run => $2)", fresh.card, fresh.id)
	w.hasRuns(old.card, "lost done")
}

func TestRunNeedNotBeNamedAfterOneThatReportedOrWasImported(t *testing.T) {
	w := newWorld(t)
	card := w.cardIn("ready")
	w.db.exec(`INSERT INTO card_runs (card_id, agent, runtime, claimed_by, finished_at, outcome, imported)
		VALUES ($1, 'ada', 'codex', 'ada', now(), 'lost', true)`, card)
	for range 2 {
		w.ada.claim(card)
		w.ada.do("board_card_finish($1, 'partial')", card)
	}
	w.hasRuns(card, "lost partial partial")
}

func TestCardCanBeClaimedAgainHoweverItsRunEnded(t *testing.T) {
	w := newWorld(t)
	lane := w.owner.do("board_token_create('ada')")
	for _, end := range []struct {
		by            actor
		call, outcome string
		back          []string
	}{
		{w.ada, "board_card_finish($1, 'done')", "done", []string{"ready"}},
		{w.ada, "board_card_finish($1, 'partial')", "partial", nil},
		{w.ada, "board_card_finish($1, 'released')", "released", nil},
		{w.ada, "board_card_finish($1, 'blocked')", "blocked", []string{"ready"}},
		{w.ada, "board_card_finish($1, 'budget')", "budget", []string{"ready"}},
		{w.ada, "board_card_finish($1, 'failed', fatal => true)", "failed", []string{"ready"}},
		{w.ada, "board_card_release($1)", "released", nil},
		{w.lead, "board_card_move($1, 'todo')", "cancelled", nil},
		{w.hub, "board_card_move($1, 'ready')", "cancelled", nil},
		{w.lead, "board_card_move($1, 'blocked')", "cancelled", []string{"ready"}},
		{w.ann, "board_card_move($1, 'done')", "cancelled", []string{"ready"}},
		{w.ann, "board_card_move($1, 'archived', force => true)", "cancelled", []string{"triage", "ready"}},
		{w.owner, "board_token_revoke(" + lane["id"] + ") t, board_card($1) c", "cancelled", nil},
	} {
		run := w.ada.with(lane["secret"]).claim(w.cardIn("ready"))
		end.by.do(end.call, run.card)
		w.hasRuns(run.card, end.outcome)
		if _, err := run.try("board_card_heartbeat($1)", run.card); codeOf(err) != leaseLost && codeOf(err) != unauthenticated {
			t.Errorf("after %s, a heartbeat got %v", end.call, err)
		}
		for _, status := range end.back {
			w.ann.move(run.card, status)
		}
		equal(t, w.ada.next().card, run.card)
	}
}

func TestLapsedLeaseIsReclaimedAsAFailure(t *testing.T) {
	w := newWorld(t)
	run := w.ada.claim(w.cardIn("ready"))
	w.ada.claim(w.cardIn("ready"))
	w.lapse(run)
	w.bob.sees("1", "board_reclaim()")
	w.bob.sees("(ready,1)", "(status, failures) FROM cards WHERE id = $1", run.card)
	w.hasEvents(run.card, "created claimed reclaimed")

	w.lapse(w.ada.claim(run.card))
	w.lapse(w.ada.claim(run.card))
	w.ada.findsNothing("")
	w.is(run.card, "blocked:tool-error")
	w.hasRuns(run.card, "lost lost lost")
}

func TestHeartbeatRenewsTheLeaseAndBringsNewComments(t *testing.T) {
	w := newWorld(t)
	card := w.cardIn("ready")
	w.ann.do("board_card_comment($1, 'In the context')", card)
	run := w.ada.claim(card)
	w.ann.do("board_card_comment($1, 'Use tabs')", card)
	w.db.exec("UPDATE card_runs SET lease_until = now() + '1 minute'")

	beat := run.do("board_card_heartbeat($1, 50, 2, cost_usd => 0.25, lane_run_id => 'abc')", card)
	equal(t, beat["stop"], "f")
	contains(t, beat["comments"], "Use tabs")
	lacks(t, beat["comments"], "In the context")
	equal(t, run.do("board_card_heartbeat($1, 10)", card)["comments"], "[]")
	run.sees("(t,50,2,0.25,abc)", "(lease_until > now() + '50 minutes', tokens, turns, cost_usd, run_id) FROM card_runs")
	w.hasEvents(card, "created commented claimed commented heartbeat")

	w.db.exec("UPDATE card_runs SET announced_at = now() - interval '61 seconds'")
	run.do("board_card_heartbeat($1)", card)
	w.hasEvents(card, "created commented claimed commented heartbeat heartbeat")
	run.refused(invalid, "board_card_heartbeat($1, -1)", card)
	run.refused(invalid, "board_card_heartbeat($1, cost_usd => 'NaN')", card)
}

func TestOnlyTheHolderReports(t *testing.T) {
	w := newWorld(t)
	run, sibling := w.ada.claim(w.cardIn("ready")), w.ada.claim(w.cardIn("ready"))
	for _, a := range []actor{w.owner, w.lead, w.hub, w.bob, sibling.actor} {
		a.refused(forbidden, "board_card_finish($1, 'done')", run.card)
		a.refused(forbidden, "board_card_heartbeat($1, run => $2)", run.card, run.id)
	}
	w.ada.refused(notFound, "board_card_release($1, run => $2)", run.card, sibling.id)
	run.refused(forbidden, "board_card_finish($1, 'done')", w.cardIn("ready"))
}

func TestTokenOfAClosedRunOnlyRepeatsItsFinishAndFlushesItsLog(t *testing.T) {
	w := newWorld(t)
	run, other := w.ada.claim(w.cardIn("ready")), w.cardIn("ready")
	equal(t, run.finish("'done', 'Shipped'"), run.finish("'done', 'Shipped'"))
	w.hasEvents(run.card, "created claimed finished")
	run.do("board_run_log_append($1, 'bye')", run.id)

	run.refused(leaseLost, "board_card_finish($1, 'done', 'Something else')", run.card)
	run.refused(leaseLost, "board_card_comment($1, 'x')", run.card)
	run.refused(leaseLost, "board_card_create(title => 'x')")
	run.refused(leaseLost, "board_card($1)", other)
	run.sees(run.card, "id FROM cards")
	run.sees("0", "count(*) FROM card_events")
}

func TestAssigneeFinishesACardThatWasNeverClaimed(t *testing.T) {
	w := newWorld(t)
	card := w.cardIn("ready")
	w.bob.refused(forbidden, "board_card_finish($1, 'done')", card)
	w.ada.refused(conflict, "board_card_finish($1, 'done')", w.cardIn("todo"))
	w.ada.do("board_card_finish($1, 'done', 'Was trivial')", card)
	w.ada.sees("t", "finished_at = claimed_at FROM card_runs")
	w.is(card, "done")
}

func TestBadReportLeavesTheRunOpen(t *testing.T) {
	w := newWorld(t)
	run := w.ada.claim(w.cardIn("ready"))
	for _, arguments := range []string{
		"NULL", "'lost'", "'done', fatal => true", "'done', block_kind => 'other'", "'failed', reviewer => 'bob'",
		"'blocked', block_kind => 'tired'", "'done', metadata => '[]'", "'done', reviewer => 'nobody'",
		`'done', verification => '{"passed": true}'`,
	} {
		run.refused(invalid, "board_card_finish($1, "+arguments+")", run.card)
	}
	w.hasRuns(run.card, "open")
}

func TestHugeReportIsCutAndMarked(t *testing.T) {
	w := newWorld(t)
	for _, outcome := range []string{"done", "failed", "blocked"} {
		run := w.ada.claim(w.cardIn("ready"))
		run.finish("$1, '`a` 🎉' || repeat('x', 1000000) || 'the end'", outcome)
		kept := w.ann.value("coalesce(summary, error) FROM card_runs WHERE id = $1", run.id)
		contains(t, kept, "`a` 🎉", "characters cut …]", "the end")
		equal(t, len([]rune(kept)) <= 20000, true)
	}
}

func TestFailingCardBacksOffAndStopsAtTheLimit(t *testing.T) {
	w := newWorld(t)
	card, late := w.cardIn("ready"), w.ann.card("")
	for attempt, seconds := range []string{"5", "10"} {
		equal(t, w.ada.next().finish("'failed', $1", "Error "+strconv.Itoa(attempt))["status"], "scheduled")
		w.db.sees(seconds, "extract(epoch FROM scheduled_for - status_at)::int FROM cards WHERE id = $1", card)
		w.due(card)
	}
	run := w.ada.next()
	run.do("board_card_link($1, $2)", card, late)
	equal(t, run.finish("'failed', 'Last error'")["block_reason"], "Last error")
	w.ann.sees(`[3, 3, "board", "Last error", false]`,
		`jsonb_build_array(payload -> 'failures', payload -> 'limit', payload -> 'limit_source',
			payload -> 'error', payload -> 'fatal') FROM card_events WHERE kind = 'gave_up'`)

	w.bob.complete(late)
	w.ada.do("board_sweep() s, board_reclaim() r")
	w.ada.findsNothing("")
	w.is(card, "blocked:tool-error")
	equal(t, w.ann.do("board_card_move($1, 'ready')", card)["failures"], "0")
}

func TestFatalFailureOrALimitOfOneNeverRetries(t *testing.T) {
	w := newWorld(t)
	equal(t, w.ada.claim(w.cardIn("ready")).finish("'failed', fatal => true")["status"], "blocked")
	equal(t, w.ada.claim(w.ann.card("failure_limit => 1")).finish("'failed'")["status"], "blocked")
	w.ann.sees("(true,board) (false,card)",
		"(payload ->> 'fatal', payload ->> 'limit_source') FROM card_events WHERE kind = 'gave_up' ORDER BY id")
}

func TestSuccessResetsTheFailures(t *testing.T) {
	w := newWorld(t)
	w.owner.do("board_board_update('main', backoff_seconds => 0)")
	card := w.cardIn("ready")
	w.ada.claim(card).finish("'failed'")
	equal(t, w.ada.claim(card).finish("'partial'")["failures"], "1")
	equal(t, w.ada.claim(card).finish("'done'")["failures"], "0")
}

func TestRateLimitPausesOnlyThatAgentUntilItsTime(t *testing.T) {
	w := newWorld(t)
	w.ann.all("generate_series(1, 50) n, board_card_create(title => 'Card ' || n, assignee => 'ada')")
	bobs := w.ann.card("assignee => 'bob'")
	run := w.ada.next()
	run.refused(invalid, "board_card_release($1, retry_at => now())", run.card)
	run.refused(invalid, "board_card_release($1, retry_at => now() + '25 hours')", run.card)
	equal(t, run.do("board_card_release($1, 'Rate limit', now() + '1 hour')", run.card)["failures"], "0")

	w.ada.findsNothing("")
	equal(t, w.hub.next().card, bobs)
	w.ann.sees("0", "wakes FROM board_card_spent(ARRAY[$1])", run.card)
	w.db.exec("UPDATE org_agents SET paused_until = now() WHERE name = 'ada'")
	equal(t, w.ada.next().card, run.card)
}

func TestEndlessRateLimitsComeToCostWakes(t *testing.T) {
	w := newWorld(t)
	card := w.cardIn("ready")
	for range 12 {
		w.ada.next().do("board_card_release($1, retry_at => now() + '1 hour')", card)
		w.ann.do("board_member_resume('ada')")
	}
	w.ann.sees("2", "wakes FROM board_card_spent(ARRAY[$1])", card)
}
