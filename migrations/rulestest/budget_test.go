package rulestest

import "testing"

func (w *world) budgeted(budget string) string {
	w.t.Helper()
	return w.ann.card("assignee => 'ada', contract => $1", `{"budget": `+budget+`}`)
}

func TestHeartbeatThatCrossesTheBudgetStopsTheRun(t *testing.T) {
	w := newWorld(t)
	for _, unit := range []string{"tokens", "turns"} {
		card := w.budgeted(`{"` + unit + `": 100}`)
		w.ada.claim(card).finish("'partial', " + unit + " => 60")
		run := w.ada.claim(card)
		contains(t, run.context, "40 of 100 "+unit)
		equal(t, run.do("board_card_heartbeat($1, "+unit+" => 40)", card)["stop"], "f")
		beat := run.do("board_card_heartbeat($1, "+unit+" => 41)", card)
		equal(t, beat["stop"], "t")
		contains(t, beat["reason"], "101 of 100 "+unit)
		w.is(card, "blocked:budget")
		w.hasRuns(card, "partial budget")
		w.ann.sees("101", unit+" FROM board_card_spent(ARRAY[$1])", card)
	}
}

func TestMinutesRunOutWithoutAHeartbeat(t *testing.T) {
	w := newWorld(t)
	run := w.ada.claim(w.budgeted(`{"minutes": 10}`))
	w.ann.sees("0", "board_reclaim()")
	w.db.exec("UPDATE card_runs SET claimed_at = now() - interval '11 minutes'")
	w.ann.sees("1", "board_reclaim()")
	w.is(run.card, "blocked:budget")
	run.refused(leaseLost, "board_card_heartbeat($1)", run.card)
}

func TestClaimBlocksASpentCardAndTakesTheNext(t *testing.T) {
	w := newWorld(t)
	spent, other := w.cardIn("ready"), w.cardIn("ready")
	for range 20 {
		w.ada.next().finish("'partial'")
	}
	w.ann.waitsOn(spent, "budget")
	contains(t, w.ada.refused(conflict, "board_card_claim(card => $1)", spent), "20 of 20 runs")
	equal(t, w.ada.next().card, other)
	w.is(spent, "blocked:budget")
}

func TestOnlyAPersonsLiftGrantsASpentBudgetAfresh(t *testing.T) {
	w := newWorld(t)
	card := w.budgeted(`{"tokens": 100}`)
	w.ada.claim(card).finish("'blocked', tokens => 30")
	w.ann.move(card, "ready")
	run := w.ada.claim(card)
	contains(t, run.context, "70 of 100 tokens")

	run.do("board_card_heartbeat($1, 500)", card)
	w.hub.refused(forbidden, "board_card_move($1, 'ready')", card)
	w.ann.move(card, "ready")
	contains(t, w.ada.claim(card).context, "100 of 100 tokens")
}

func TestChainOfCardsThatABotMakesForItselfMeetsACap(t *testing.T) {
	w := newWorld(t)
	w.owner.do("board_board_update('main', chain_limit => 3)")
	w.cardIn("ready")
	var last string
	for range 4 {
		run := w.ada.next()
		run.do("board_card_comment($1, 'Note to @ada')", run.card)
		last = run.actor.card("assignee => 'ada'")
		if w.db.value("status FROM cards WHERE id = $1", last) == "blocked" {
			w.is(run.actor.card("assignee => 'ada'"), "blocked:needs-owner")
		}
		run.finish("'done'")
	}
	w.is(last, "blocked:needs-owner")
	w.ada.findsNothing("")
	w.ann.sees(last, "card_id FROM card_events WHERE kind = 'chain_capped'")
	w.ann.sees("1", "count(*) FROM org_messages WHERE body LIKE '%@owner%'")

	w.ann.move(last, "ready")
	w.is(w.ada.next().actor.card("assignee => 'ada'"), "ready")
}

func TestChainIsCappedInBreadthToo(t *testing.T) {
	w := newWorld(t)
	w.owner.do("board_board_update('main', chain_limit => 2)")
	w.ada.claim(w.cardIn("ready"))
	for _, status := range []string{"ready", "ready", "blocked:needs-owner"} {
		w.is(w.ada.card(""), status)
	}
}

func TestReviewsOfReviewsMeetTheChainsCap(t *testing.T) {
	w := newWorld(t)
	w.owner.do("board_board_update('main', chain_limit => 2)")
	w.ann.card("assignee => 'ada'")
	for range 2 {
		w.ada.next().finish("'done', reviewer => 'bob'")
		w.bob.next().finish("'done', reviewer => 'ada'")
	}
	w.ann.sees("review review review review blocked", "status FROM cards ORDER BY position")
	w.ann.sees("1", "count(*) FROM card_events WHERE kind = 'chain_capped'")
}

func TestReviewerContinuesTheChainOfItsSubject(t *testing.T) {
	w := newWorld(t)
	w.owner.do("board_board_update('main', chain_limit => 1)")
	first := w.ada.claim(w.ann.card("assignee => 'ada'"))
	w.ada.claim(first.actor.card("assignee => 'ada'")).finish("'done', reviewer => 'bob'")
	w.is(w.bob.next().actor.card("assignee => 'bob'"), "blocked:needs-owner")
}
