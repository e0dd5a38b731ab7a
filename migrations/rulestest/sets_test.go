package rulestest

import (
	"fmt"
	"strings"
	"testing"
)

// reports writes a list of reports, each given as the JSON members that follow its card and run.
func reports(runs []worker, members ...string) string {
	var items []string
	for i, run := range runs {
		items = append(items, strings.TrimSuffix(fmt.Sprintf(`{"card": %q, "run": %s, %s`, run.card, run.id, members[i%len(members)]), ", ")+"}")
	}
	return "[" + strings.Join(items, ", ") + "]"
}

func (a actor) claimSet(arguments string) (runs []worker) {
	a.t.Helper()
	for _, claim := range a.all("board_cards_claim(" + arguments + ")") {
		runs = append(runs, a.started(claim))
	}
	return runs
}

func cardsOf(runs []worker) (cards []string) {
	for _, run := range runs {
		cards = append(cards, run.card)
	}
	return cards
}

func TestASetIsClaimedInDispatchOrderEachWithItsOwnToken(t *testing.T) {
	w := newWorld(t)
	late, first := w.ann.card("assignee => 'ada', priority => 4"), w.ann.card("assignee => 'bob', priority => 1")
	nobodys, last := w.ann.card("priority => 2"), w.ann.card("assignee => 'ada', priority => 5")
	runs := w.hub.claimSet("3, unassigned => true")
	equal(t, cardsOf(runs), []string{first, nobodys, late})
	runs[0].refused(forbidden, "board_card_finish($1, 'done')", late)
	contains(t, runs[2].context, late)
	equal(t, runs[2].finish("'done'")["status"], "done")

	runs = w.ada.claimSet("500, brief => false")
	equal(t, cardsOf(runs), []string{last})
	equal(t, runs[0].context, "")
	equal(t, len(w.ada.claimSet("500")), 0)
	w.ada.refused(invalid, "board_cards_claim(501)")
	w.ada.refused(invalid, "board_cards_claim(0)")
}

func TestLimitsAndBudgetsHoldWithinASet(t *testing.T) {
	w := newWorld(t)
	spent := w.ann.card(`assignee => 'bob', priority => 1, contract => '{"budget": {"wakes": 1}}'`)
	w.bob.claim(spent).finish("'partial'")
	w.owner.do("board_member_update('ada', max_runs => 2)")
	w.owner.do("board_column_update('main', 'running', wip_limit => 5)")
	w.cardsForAda(4, "")
	for range 6 {
		w.ann.card("assignee => 'bob'")
	}
	equal(t, len(w.hub.claimSet("100")), 5)
	w.db.sees("ada2 bob3", "agent || count(*) FROM card_runs WHERE finished_at IS NULL GROUP BY agent ORDER BY agent")
	w.is(spent, "blocked:budget")
}

func TestAnUnassignedCardGoesToAnotherAgentWhenOneFillsUp(t *testing.T) {
	w := newWorld(t)
	for _, name := range []string{"ada", "bob", "eve", "lead", "hub"} {
		w.owner.do("board_member_update($1, max_runs => 2)", name)
	}
	for range 12 {
		w.ann.card("")
	}
	equal(t, len(w.hub.claimSet("12, unassigned => true")), 10)
}

func TestSetsThatRaceShareNoCardAndPassNoLimit(t *testing.T) {
	w := newWorld(t)
	w.owner.do("board_member_update('ada', max_runs => 25)")
	w.ann.do("generate_series(1, 60) n, board_card_create(title => n::text, assignee => 'ada') c OFFSET 59")
	race(append(w.crowd(w.ada, 3), w.crowd(w.hub, 3)...), "board_cards_claim(7)")
	w.db.sees("(25,25)", "(count(*), count(DISTINCT card_id)) FROM card_runs")
}

func TestOneRefusalInASetFailsNoOther(t *testing.T) {
	w := newWorld(t)
	cards := w.cardsForAda(6, "")
	after := w.ann.card("assignee => 'ada', deps => ARRAY[$1, $2]", cards[0], cards[5])
	runs := w.ada.claimSet("6")
	w.lapse(runs[1])
	w.ann.do("board_card_comment($1, 'Use the blue one')", cards[2])
	missing := worker{card: "t_000000", id: "1"}

	w.ada.sees("f t:LEASE_LOST f:1 f:INVALID f:NOT_FOUND",
		"concat_ws(':', stop, error_code, nullif(jsonb_array_length(comments), 0)) FROM board_cards_heartbeat($1)",
		reports(append(runs[:4:4], missing), `"tokens": 5`, "", "", `"tokens": "many"`, ""))
	w.db.sees("5", "sum(tokens) FROM card_runs")

	set := reports(append(runs, runs[0], runs[2]), `"outcome": "done"`, `"outcome": "done"`, `"outcome": "failed"`, `"outcome": "won"`,
		`"outcome": "done", "reviewer": "bob"`, `"outcome": "done", "idempotency_key": "own"`, `"outcome": "done"`, `"outcome": "done"`)
	for range 2 {
		w.ada.sees("done LEASE_LOST scheduled INVALID review done done LEASE_LOST", "coalesce(status, error_code) FROM board_cards_finish($1, 'k')", set)
	}
	w.is(after, "ready")
	w.hasEvents(cards[0], "created claimed heartbeat finished")
	w.ada.refused(conflict, "board_cards_finish('[]', 'k')")
	w.bob.sees("FORBIDDEN", "error_code FROM board_cards_finish($1)", reports(runs[3:4], `"outcome": "done"`))
	w.ada.sees("", "status FROM board_cards_finish('[]')")
	w.ada.refused(invalid, "board_cards_finish((SELECT jsonb_agg(n) FROM generate_series(1, 501) n))")
}

func TestLogsGoInSetsAndInOrder(t *testing.T) {
	w := newWorld(t)
	w.cardsForAda(2, "")
	runs := w.ada.claimSet("2")
	w.ada.sees("3 NOT_FOUND 1 6", "coalesce(next::text, error_code) FROM board_run_logs_append($1)", fmt.Sprintf(
		`[{"run": %s, "text": "one"}, {"run": 999, "text": "x"}, {"run": %s, "text": "x"}, {"run": %[1]s, "text": "etwo", "offset": 2}]`, runs[0].id, runs[1].id))
	w.ann.sees("onetwo", "text FROM board_run_log($1)", runs[0].id)
}

func TestARepeatedClaimOfASetGetsTheSameRuns(t *testing.T) {
	w := newWorld(t)
	w.cardsForAda(4, "")
	first, again := w.ada.claimSet("2, idempotency_key => 'k'"), w.ada.claimSet("2, idempotency_key => 'k'")
	equal(t, cardsOf(again), cardsOf(first))
	equal(t, again[1].finish("'done'")["status"], "done")
	w.ada.refused(conflict, "board_cards_claim(3, idempotency_key => 'k')")
}

func TestEveryWayOfAskingAgreesThatACardCannotStart(t *testing.T) {
	w := newWorld(t)
	w.owner.do("board_member_update('ada', capabilities => '{web}', repos => '{shop}')")
	cards := []string{w.ann.card("assignee => 'ada', needs => 'web'"), w.ann.card("assignee => 'ada', work => 'coding', repo => 'shop'")}
	fit := w.ann.card("assignee => 'ada'")
	w.owner.do("board_member_update('ada', capabilities => '{}', repos => '{other}')")
	equal(t, cardsOf(w.ada.claimSet("3")), []string{fit})
	for _, card := range cards {
		why := w.ann.value("text FROM board_card_waits(ARRAY[$1])", card)
		contains(t, why, "ada ")
		contains(t, w.ada.refused(forbidden, "board_card_claim(card => $1)", card), why)
		w.ann.sees(why, "problem FROM board_stuck_cards() WHERE card_id = $1", card)
		w.ann.sees("t", "board_wakeup_held(w) FROM org_wakeups w WHERE card_id = $1", card)
	}
	w.hub.sees("", "card_id FROM board_card_claim()")
}

func TestAPersonsConclusionCanBeRepeated(t *testing.T) {
	w := newWorld(t)
	card, own := w.ann.card("assignee => 'ada'"), w.ann.card("assignee => 'ann'")
	for range 2 {
		equal(t, w.ann.do("board_card_conclude($1, 'done', 'By hand', idempotency_key => 'a')", card)["result"], "By hand")
		equal(t, w.ann.do("board_card_conclude($1, 'blocked', 'No key', idempotency_key => 'b')", own)["status"], "blocked")
	}
	w.hasEvents(card, "created moved")
	w.hasRuns(own, "blocked")
}

func TestARepeatedFinishShowsItsCardAsItNowStands(t *testing.T) {
	w := newWorld(t)
	card := w.ann.card("assignee => 'ada'")
	const finish = "board_card_finish($1, 'partial', $2, idempotency_key => 'k')"
	w.ada.claim(card)
	equal(t, w.ada.do(finish, card, "Half")["status"], "ready")
	w.ada.claim(card)
	equal(t, w.ada.do(finish, card, "Half")["status"], "running")
	w.ada.refused(conflict, finish, card, "More")
	w.db.sees("1", "count(*) FROM card_runs WHERE finished_at IS NULL")
}
