package rulestest

import (
	"fmt"
	"testing"
	"time"
)

func (a actor) findsNothing(arguments string) {
	a.t.Helper()
	a.sees("", "card_id FROM board_card_claim("+arguments+")")
}

func TestClaimsFollowPriorityThenAge(t *testing.T) {
	w := newWorld(t)
	old, urgent, young := w.cardIn("ready"), w.ann.card("assignee => 'ada', priority => 1"), w.cardIn("ready")
	w.ann.card("assignee => 'bob', priority => 1")
	w.ann.card("priority => 1")
	for _, card := range []string{urgent, old, young} {
		equal(t, w.ada.next().card, card)
	}
	w.ada.findsNothing("")
	w.ada.sees("task task task", "wakeup FROM card_runs")
	w.ada.sees("0", "count(*) FROM org_wakeups")
}

func TestClaimFilters(t *testing.T) {
	w := newWorld(t)
	w.cardIn("ready")
	onRed, inRepo := w.ann.card("assignee => 'ada', board => 'red'"), w.ann.card("assignee => 'ada', repo => 'acme/shop'")
	w.ada.refused(conflict, "board_card_claim(card => $1, board => 'main')", onRed)
	w.ada.sees(onRed, "card_id FROM board_card_claim('codex', board => 'red')")
	w.ada.sees(inRepo, "card_id FROM board_card_claim(repo => 'acme/shop', host => 'box')")
	w.ada.sees("box", "host FROM card_runs WHERE card_id = $1", inRepo)
	w.ada.refused(forbidden, "board_card_claim('hermes')")
	w.ada.refused(notFound, "board_card_claim(board => 'nope')")
	w.ada.refused(invalid, "board_card_claim(lease_seconds => 0)")
}

func TestUnassignedCardGoesOnlyToAnAgentThatFitsIt(t *testing.T) {
	w := newWorld(t)
	card := w.ann.card("needs => 'deploy'")
	w.ada.findsNothing("unassigned => true")
	w.ada.refused(forbidden, "board_card_claim(card => $1)", card)
	w.owner.do("board_member_update('bob', capabilities => '{deploy}')")
	w.bob.findsNothing("")
	w.hub.sees("bob", "card_row ->> 'assignee' FROM board_card_claim(unassigned => true)")
}

func TestDispatchClaimsForItsRuntimeOnBoardsThatBothSee(t *testing.T) {
	w := newWorld(t)
	w.member("hermes", "'hermes'")
	foreign := w.ann.card("assignee => 'hermes'")
	w.ann.card("assignee => 'ada', board => 'red'")
	adas, eves := w.cardIn("ready"), w.ann.card("assignee => 'eve'")
	w.bob.refused(forbidden, "board_card_claim(card => $1)", adas)
	w.lead.refused(forbidden, "board_card_claim(agent => 'ada')")
	w.hub.refused(forbidden, "board_card_claim(card => $1)", foreign)
	w.hub.refused(forbidden, "board_card_claim(card => $1, agent => 'bob')", adas)

	w.hub.sees(eves, "card_id FROM board_card_claim(agent => 'eve')")
	run := w.hub.next()
	run.sees("ada", "org_me()")
	w.hub.findsNothing("")
	w.hub.do("board_card_finish($1, 'done')", adas)
	w.eve.do("board_card_finish($1, 'done')", eves)
}

func TestOnlyLanesClaimTheNextCard(t *testing.T) {
	w := newWorld(t)
	run := w.ada.claim(w.cardIn("ready"))
	for _, a := range []actor{w.ann, w.sam, run.actor} {
		a.refused(forbidden, "board_card_claim()")
	}
	run.refused(forbidden, "board_card_claim(card => $1)", w.cardIn("ready"))
}

func TestOneOfTwentyClaimersWins(t *testing.T) {
	w := newWorld(t)
	claimers := w.crowd(w.ada, 20)
	w.cardIn("ready")
	equal(t, tally(race(claimers, "board_card_claim()")), map[string]int{"won": 1, "nothing": 19})
	equal(t, tally(race(claimers, "board_card_claim(card => '"+w.cardIn("ready")+"')")), map[string]int{"won": 1, conflict: 19})

	for i := range 10 {
		claimers[i] = claimers[i].with(w.bob.token)
	}
	equal(t, tally(race(claimers, "board_card_claim(card => '"+w.ann.card("")+"')")), map[string]int{"won": 1, conflict: 19})
}

func TestLimitOfThreeRunsHoldsUnderTwentyClaims(t *testing.T) {
	w := newWorld(t)
	w.owner.do("board_member_update('ada', max_runs => 3)")
	claimers := w.crowd(w.ada, 20)
	var byID []string
	for range 20 {
		byID = append(byID, "board_card_claim(card => '"+w.cardIn("ready")+"')")
	}
	equal(t, tally(race(claimers, byID...)), map[string]int{"won": 3, conflict: 17})
	for range 5 {
		w.ann.all("(SELECT id FROM cards WHERE status = 'running') c, board_card_move(c.id, 'ready')")
		equal(t, tally(race(claimers, "board_card_claim()")), map[string]int{"won": 3, "nothing": 17})
	}
	w.ann.sees("agent_limit", "DISTINCT kind FROM board_card_waits(ARRAY(SELECT id FROM cards))")
}

func TestPausedAgentOrBoardGivesNoWork(t *testing.T) {
	w := newWorld(t)
	card := w.cardIn("ready")
	w.ada.findsNothing("board => 'red'")
	for _, c := range []struct{ pause, resume, wait string }{
		{"board_member_pause('ada')", "board_member_resume('ada')", "agent_paused"},
		{"board_member_pause('ada', now() + '1 hour')", "board_member_resume('ada')", "agent_paused"},
		{"board_board_pause('main')", "board_board_resume('main')", "board_paused"},
	} {
		w.ada.refused(forbidden, c.pause)
		w.owner.do(c.pause)
		w.ada.findsNothing("")
		w.ada.refused(conflict, "board_card_claim(card => $1)", card)
		w.ada.waitsOn(card, c.wait)
		w.ada.refused(forbidden, c.resume)
		w.owner.do(c.resume)
		w.ada.next().finish("'partial'")
	}
	w.lead.do("board_member_pause('ada')")
	w.lead.refused(forbidden, "board_member_pause('eve')")
	w.lead.refused(forbidden, "board_member_resume('lead')")
	w.lead.refused(invalid, "board_member_pause('ada', '2001-01-01Z')")
}

func TestCardsOwnAutoDispatchOverridesItsBoards(t *testing.T) {
	w := newWorld(t)
	manual := w.ann.card("assignee => 'ada', auto_dispatch => false")
	w.ada.findsNothing("")
	w.ada.waitsOn(manual, "manual")
	w.ada.claim(manual)

	w.owner.do("board_board_update('main', auto_dispatch => false)")
	w.cardIn("ready")
	automatic := w.ann.card("assignee => 'ada', auto_dispatch => true")
	equal(t, w.ada.next().card, automatic)
	w.ada.findsNothing("")
}

func TestLeaseIsTheClaimsElseTheAgentsElseTheBoards(t *testing.T) {
	w := newWorld(t)
	const lease = "run_row ->> 'lease_seconds' FROM board_card_claim(card => $1)"
	w.ada.sees("3600", lease, w.cardIn("ready"))
	w.db.value("board_private.set_default_lease(7)")
	w.ada.sees("420", lease, w.cardIn("ready"))
	w.owner.do("board_board_update('main', lease_minutes => 2)")
	w.ada.sees("120", lease, w.cardIn("ready"))
	w.owner.do("board_member_update('ada', lease_minutes => 0)")
	w.ada.sees("", "run_row ->> 'lease_until' FROM board_card_claim(card => $1)", w.cardIn("ready"))
	w.ada.sees("9", "run_row ->> 'lease_seconds' FROM board_card_claim(card => $1, lease_seconds => 9)", w.cardIn("ready"))
}

func TestReadyQueuesAreThoseThatAClaimCouldDrawFrom(t *testing.T) {
	w := newWorld(t)
	w.cardIn("ready")
	w.ann.card("assignee => 'bob'")
	w.ann.do("board_member_pause('bob')")
	w.db.sees("ada member:"+w.db.value("id FROM org_agents WHERE name = 'ada'"), "board_private.ready_queues()")
}

// lockUntilWaitedFor has a person comment on a card, in a transaction that ends when the claimer has begun to wait.
func (w *world) lockUntilWaitedFor(card string, claimer actor) (ended <-chan error) {
	writer, result := w.apart(w.ann), make(chan error, 1)
	const sleeps = "SELECT FROM pg_stat_activity WHERE pid = %d AND wait_event = 'PgSleep'"
	writerSleeps := fmt.Sprintf(sleeps, writer.conn.PgConn().PID())
	script := fmt.Sprintf(`SELECT board_card_comment('%s', 'Soon, please.');
		DO $$ BEGIN FOR i IN 1 .. 6000 LOOP EXIT WHEN EXISTS (%s); PERFORM pg_sleep(0.01); END LOOP; END $$`,
		card, fmt.Sprintf(sleeps, claimer.conn.PgConn().PID()))
	go func() {
		_, _, err := writer.run(script)
		result <- err
	}()
	for w.ann.value("EXISTS ("+writerSleeps+")") != "t" {
		if len(result) > 0 {
			w.t.Fatalf("the comment ended too soon: %v", <-result)
		}
		time.Sleep(10 * time.Millisecond)
	}
	return result
}

func TestAClaimWaitsForACardThatAnotherWriteHoldsForAMoment(t *testing.T) {
	for name, c := range map[string]struct{ card, claim string }{
		"its own":       {"assignee => 'ada'", "board_card_claim()"},
		"in a set":      {"assignee => 'ada'", "board_cards_claim(5)"},
		"unassigned":    {"", "board_card_claim(unassigned => true)"},
		"for any agent": {"assignee => 'any'", "board_card_claim(any_agent => true)"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			card, ada := w.ann.card(c.card), w.apart(w.ada)
			ended := w.lockUntilWaitedFor(card, ada)
			ada.sees(card, "card_id FROM "+c.claim)
			equal(t, <-ended, nil)
		})
	}
}

func TestACardThatStaysLockedHoldsUpNoOtherClaim(t *testing.T) {
	w := newWorld(t)
	locked, free := w.cardIn("ready"), w.cardIn("ready")
	writer := w.apart(w.ann)
	writer.exec("BEGIN")
	writer.do("board_card_comment($1, 'Soon, please.')", locked)
	w.ada.sees(free, "card_id FROM board_card_claim()")
	w.ada.findsNothing("")

	// A group does not wait. It fails, unless the claim has said that it will come again.
	w.db.refused("55P03", together("claim", []actor{w.ada, w.bob}, `{}`, `{}`))
	w.db.sees("0", "count(*) FROM "+together("claim", []actor{w.ada, w.bob}, `{"skip_locked": true}`, `{}`))
	writer.exec("COMMIT")
	w.ada.sees(locked, "card_id FROM board_card_claim()")
}

func TestAClaimDoesNotWaitForALockedCardThatItCouldNotStart(t *testing.T) {
	w := newWorld(t)
	p := newPlan(w, `contract => '{"budget": {"usd": 1}}'`, threeCards).approve()
	p.start("a").finish("'done', 'Costly.', cost_usd => 2")
	other := w.apart(w.bob)
	other.exec("BEGIN")
	other.findsNothing("any_agent => true") // It has looked at the goal's ready cards, and still has their locks.
	w.db.sees("t", "count(*) > 0 FROM cards WHERE status = 'ready' AND xmax <> 0")
	w.db.sees("0", "count(*) FROM "+together("claim", []actor{w.ada, w.lead}, `{"any_agent": true}`, `{}`))
	other.exec("ROLLBACK")
}
