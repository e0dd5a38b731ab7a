package rulestest

import (
	"fmt"
	"testing"
)

// trouble claims a card and gives it back, as a lane would whose agent met this trouble.
func (a actor) trouble(card, arguments string) {
	a.t.Helper()
	a.do("board_card_release($1, 'The cause.', run => $2, trouble => "+arguments+")", card, a.claim(card).id)
}

// wakeUp lets an agent's pause run out.
func (w *world) wakeUp(agent string) {
	w.t.Helper()
	w.db.exec("UPDATE org_agents SET paused_until = now() - interval '1 second' WHERE name = $1", agent)
}

// crash claims a card under the breaker, and fails it at once.
func (a actor) crash(card string) {
	a.t.Helper()
	a.started(a.do("board_card_claim(card => $1, breaker => true)", card)).finish("'failed', 'It crashed.'")
}

func (w *world) cardsForAda(count int, more string) (cards []string) {
	w.t.Helper()
	for range count {
		cards = append(cards, w.ann.card("assignee => 'ada'"+more))
	}
	return cards
}

func TestAUsageLimitCostsACardNothingHoweverOften(t *testing.T) {
	w := newWorld(t)
	card := w.ann.card("assignee => 'ada'")
	for range 30 {
		w.wakeUp("ada")
		w.ada.trouble(card, "'usage-limit', retry_at => now() + '6 days'")
	}
	w.is(card, "ready")
	w.ann.sees("0", "wakes FROM board_card_spent(ARRAY[$1])", card)
	contains(t, w.ann.value("text FROM board_card_waits(ARRAY[$1])", card), "ada is paused until", "usage limit")
	w.ann.sees("", "id FROM board_inbox()")
	w.ada.sees("", "card_id FROM board_card_claim()")
	w.wakeUp("ada")
	lacks(t, w.ada.next().context, "Earlier attempts")
}

func TestAnOutagesPauseGrowsUntilARunEndsWell(t *testing.T) {
	w := newWorld(t)
	cards := w.cardsForAda(2, "")
	const pause = "round(extract(epoch FROM a.paused_until - max(r.finished_at))) FROM org_agents a, card_runs r WHERE a.name = 'ada' GROUP BY a.paused_until"
	for _, seconds := range []string{"5", "10", "20", "40", "80", "160", "320", "640", "900", "900"} {
		w.ada.trouble(cards[0], "'outage'")
		w.db.sees(seconds, pause)
		w.wakeUp("ada")
	}
	w.ada.complete(cards[1])
	w.ada.trouble(cards[0], "'usage-limit'")
	w.db.sees("5", pause)
}

func TestTroubleThatNeedsAPersonStopsTheAgentWithOneInboxItem(t *testing.T) {
	w := newWorld(t)
	cards := w.cardsForAda(2, "")
	for _, trouble := range []string{"credentials", "billing", "program"} {
		inFlight := w.ada.claim(cards[1])
		w.ada.trouble(cards[0], "'"+trouble+"'")
		w.ada.do("board_card_release($1, run => $2, trouble => $3)", cards[1], inFlight.id, trouble)
		w.ann.sees(cards[0], "card_id FROM board_inbox()")
		contains(t, w.ann.value("text FROM board_inbox()"), "> The cause.", "board resume --agent ada")
		lacks(t, w.eve.value("pause_reason FROM org_agents WHERE name = 'ada'"), "The cause.")
		w.ada.refused(conflict, "board_card_claim(card => $1)", cards[0])
		equal(t, w.ann.do("board_member_resume('ada')")["pause_reason"], "")
		w.ann.sees("", "id FROM board_inbox()")
	}
	w.db.sees("0 0", "failures FROM cards")
}

func TestAWorkerCannotExcuseItself(t *testing.T) {
	w := newWorld(t)
	run := w.ada.claim(w.ann.card("assignee => 'ada'"))
	run.refused(forbidden, "board_card_release($1, trouble => 'outage')", run.card)
	w.bob.refused(forbidden, "board_card_release($1, run => $2, trouble => 'outage')", run.card, run.id)
	w.ada.refused(invalid, "board_card_release($1, run => $2, trouble => 'breaker')", run.card, run.id)
	w.ada.refused(invalid, "board_card_release($1, retry_at => now() + '36 days', trouble => 'usage-limit')", run.card)
}

func TestTheBreakerExcusesThreeCardsOnceAndNotTwice(t *testing.T) {
	w := newWorld(t)
	cards := w.cardsForAda(3, ", failure_limit => 1")
	crashAll := func() {
		for _, card := range cards {
			w.ada.crash(card)
		}
	}
	crashAll()
	w.db.sees("ready0 ready0 ready0", "status || failures FROM cards")
	w.ann.sees("attention", "kind FROM board_inbox()")

	w.ann.do("board_member_resume('ada')")
	crashAll()
	w.db.sees("blocked1 blocked1 blocked1", "status || failures FROM cards")

	w.ann.do("board_member_resume('ada')")
	for _, card := range cards {
		w.ann.move(card, "ready")
	}
	crashAll()
	w.db.sees("f", "paused FROM org_agents WHERE name = 'ada'")
}

func TestTheBreakerCountsOnlyQuickFailuresOfDifferentCardsInARow(t *testing.T) {
	w := newWorld(t)
	w.owner.do("board_board_update('main', backoff_seconds => 0, failure_limit => 100)")
	cards := w.cardsForAda(3, "")
	for _, interruption := range []func(){
		func() { w.ada.claim(cards[2]).finish("'partial'") },
		func() { w.ada.claim(cards[2]).finish("'failed'") },
		func() {
			slow := w.ada.started(w.ada.do("board_card_claim(card => $1, breaker => true)", cards[2]))
			w.db.exec("UPDATE card_runs SET claimed_at = now() - interval '11 seconds' WHERE id = $1", slow.id)
			slow.finish("'failed'")
		},
	} {
		w.ada.crash(cards[0])
		w.ada.crash(cards[1])
		w.ada.crash(cards[0])
		interruption()
	}
	w.db.sees("f", "paused FROM org_agents WHERE name = 'ada'")
}

func TestRunsThatCrashTogetherTripTheBreakerOnce(t *testing.T) {
	w := newWorld(t)
	var calls []string
	for _, card := range w.cardsForAda(8, "") {
		w.ada.do("board_card_claim(card => $1, breaker => true)", card)
		calls = append(calls, fmt.Sprintf("board_card_finish('%s', 'failed')", card))
	}
	equal(t, tally(race(w.crowd(w.ada, 8), calls...)), map[string]int{"won": 8})
	w.ann.do("board_reclaim()")
	w.db.sees("ready0", "DISTINCT status || failures FROM cards")
	w.ann.sees("attention", "kind FROM board_inbox()")
}

func TestALaneThatSleptTakesBackTheFailureAndTheBlockItLedTo(t *testing.T) {
	w := newWorld(t)
	card := w.ann.card("assignee => 'ada', failure_limit => 1")
	run := w.ada.claim(card)
	w.lapse(run)
	w.ann.do("board_reclaim()")
	w.is(card, "blocked:tool-error")
	for range 2 {
		equal(t, w.ada.do("board_card_release($1, run => $2, trouble => 'asleep')", card, run.id)["failures"], "0")
	}
	w.is(card, "ready")

	run = w.ada.claim(card)
	run.finish("'failed'")
	w.ada.refused(leaseLost, "board_card_release($1, run => $2, trouble => 'asleep')", card, run.id)
}

func TestAStrictRunMustSayWhetherAVerificationPassed(t *testing.T) {
	w := newWorld(t)
	run := w.ada.started(w.ada.do(`board_card_claim(card => $1, "strict" => true)`, w.ann.card("assignee => 'ada', kind => 'verify'")))
	run.refused(invalid, "board_card_finish($1, 'done')", run.card)
	equal(t, run.finish(`'done', verification => '{"passed": true}'`)["status"], "done")
}

func TestAHeartbeatCanAskAgainForCommentsWhoseAnswerWasLost(t *testing.T) {
	w := newWorld(t)
	run := w.ada.claim(w.ann.card("assignee => 'ada'"))
	comment := w.ann.do("board_card_comment($1, 'Use the blue one')", run.card)["id"]
	for range 2 {
		contains(t, run.do("board_card_heartbeat($1, comments_after => 0)", run.card)["comments"], "blue")
	}
	equal(t, run.do("board_card_heartbeat($1, comments_after => $2)", run.card, comment)["comments"], "[]")
}

func TestATranscriptKeepsItsEndsAndIgnoresRepeats(t *testing.T) {
	w := newWorld(t)
	run := w.ada.claim(w.ann.card("assignee => 'ada'"))
	for _, first := range []int{1, 1, 201, 401, 601, 801, 1001, 1201, 1401, 1601, 1801, 2001} {
		run.do(`board_run_log_append($1, '', steps => (SELECT jsonb_agg(jsonb_build_object(
			'number', n, 'kind', 'said', 'text', repeat('x', CASE n WHEN 1 THEN 9000 ELSE 1 END))) FROM generate_series($2::int, $2 + 199) n))`, run.id, first)
	}
	w.ann.sees("2000 0 t", "concat_ws(' ', count(*), count(*) FILTER (WHERE number BETWEEN 501 AND 700), max(length(text)) <= 8000) FROM card_steps")
	run.refused(invalid, `board_run_log_append($1, '', steps => '[{"number": 3000, "kind": "sung"}]')`, run.id)
}
