package rulestest

import (
	"fmt"
	"testing"
)

// spend reports a run's total, and returns whether it must stop.
func (r worker) spend(usd float64) string {
	r.t.Helper()
	return r.do("board_card_heartbeat($1, cost_usd => $2)", r.card, usd)["stop"]
}

const capNews = `string_agg(substring(e.payload ->> 'excerpt' FROM '80%|reached'), ' ' ORDER BY e.id) FROM card_events e WHERE e.kind = 'attention_raised'`

func TestACapStopsWorkAtNoCostToTheCardAndTellsOnce(t *testing.T) {
	w := newWorld(t)
	w.ann.do("board_cap_set(10, agent => 'ada')")
	card, other := w.ann.card("assignee => 'ada'"), w.ann.card("assignee => 'ada'")
	run, beside := w.ada.claim(card), w.ada.claim(other)
	for _, usd := range []float64{7, 8, 9} {
		equal(t, run.spend(usd), "f")
	}
	w.ann.sees(card, "card_id FROM board_inbox() WHERE text LIKE '%80%'")
	equal(t, run.spend(10), "t")
	equal(t, beside.spend(1), "t")
	w.ann.sees("80% reached", capNews)
	w.ann.sees(card+" t", "card_id || ' ' || left((text LIKE '%is reached%')::text, 1) FROM board_inbox()")
	w.ann.sees("ready 0 0", "concat_ws(' ', c.status, c.failures, s.wakes) FROM cards c, board_card_spent(ARRAY[c.id]) s WHERE c.id = $1", card)
	w.ann.waitsOn(card, "cap")
	contains(t, w.ada.refused(conflict, "board_card_claim(card => $1)", card), "cap of $10.00 a day on ada")
	equal(t, len(w.ada.all("board_card_claim()")), 0)
	equal(t, w.bob.claim(w.ann.card("assignee => 'bob'")).spend(99), "f")

	w.ann.do("board_cap_set(20, agent => 'ada')")
	w.ann.sees("0", "count(*) FROM board_inbox()")
	equal(t, w.ada.next().spend(9), "t")
	w.ann.sees("80% reached reached", capNews)

	w.db.exec(`UPDATE board_private.cap_sums SET ends_at = now();
		UPDATE card_charges SET at = at - interval '1 day'; UPDATE card_runs SET claimed_at = claimed_at - interval '1 day'`)
	equal(t, w.ada.next().spend(1), "f")
	w.ann.sees("1", "spent_usd FROM board_cap_states()")
}

func TestEachKindOfCapHoldsOnlyItsOwn(t *testing.T) {
	w := newWorld(t)
	w.ann.do("board_project_create('shop', 'Shop')")
	w.ada.claim(w.ann.card("board => 'red', project => 'shop', assignee => 'ada'")).finish("'done', cost_usd => 5")
	inProject, onBoard, plain := w.ann.card("project => 'shop', assignee => 'bob'"), w.ann.card("board => 'red', assignee => 'bob'"), w.ann.card("assignee => 'bob'")
	for on, want := range map[string]string{"project => 'shop'": onBoard + plain, "board => 'red'": inProject + plain, "per => 'week'": "", "agent => 'bob'": inProject + onBoard + plain} {
		w.ann.do("board_cap_set(5, time_zone => 'Pacific/Auckland', " + on + ")")
		claims, err := w.bob.rehearse("board_cards_claim(10)")
		got := ""
		for _, claim := range claims {
			got += claim["card_id"]
		}
		equal(t, fmt.Sprint(on, got, err), fmt.Sprint(on, want, nil))
		w.ann.do("board_cap_delete(" + on + ")")
	}
}

func TestTwentyRunsOvershootByOneHeartbeatEachAtMost(t *testing.T) {
	w := newWorld(t)
	w.ann.do("board_cap_set(50)")
	var running []worker
	for _, a := range w.crowd(w.ada, 20) {
		running = append(running, a.claim(w.ann.card("assignee => 'ada'")))
	}
	for usd := 1; len(running) > 0 && usd < 10; usd++ {
		var actors []actor
		var calls []string
		for _, r := range running {
			actors, calls = append(actors, r.actor), append(calls, fmt.Sprintf("board_card_heartbeat('%s', cost_usd => %d)", r.card, usd))
		}
		var left []worker
		for i, answer := range race(actors, calls...) {
			if equal(t, answer.code, ""); answer.code == "" && answer.rows[0]["stop"] == "f" {
				left = append(left, running[i])
			}
		}
		running = left
	}
	w.ann.sees("t", "spent_usd = (SELECT sum(cost_usd) FROM card_runs) AND spent_usd BETWEEN 50 AND 70 FROM board_cap_states()")
	w.ann.do("board_reclaim()")
	w.ann.sees("80% reached", capNews)
}

func TestACapReadsNoRunAndHoldsUpNoOtherAgent(t *testing.T) {
	w := newWorld(t)
	w.ann.do("board_cap_set(1e6, agent => 'ada')")
	w.ann.value("count(board_card_create(title => 'Old', assignee => 'ada')) FROM generate_series(1, 300)")
	w.ada.value("count(f) FROM board_cards_claim(300, brief => false) c, board_card_finish(c.card_id, 'done', cost_usd => 1) f")
	w.db.exec("ANALYZE")
	capped, free := w.apart(w.ada).claim(w.ann.card("assignee => 'ada'")), w.apart(w.bob).claim(w.ann.card("assignee => 'bob'"))
	capped.exec("SET lock_timeout = '5s'")
	runsRead := func(r worker) string {
		const read = "seq_tup_read + idx_tup_fetch - $1::int FROM pg_stat_xact_all_tables WHERE relname = 'card_runs'"
		r.exec("BEGIN")
		before := r.value(read, "0")
		r.spend(1)
		return r.value(read, before)
	}
	equal(t, runsRead(free), runsRead(capped)) // The first is still open during the second.
	capped.exec("COMMIT")
	free.exec("COMMIT")
}

func TestOnlyAPersonSetsACapAndABadOneSaysWhy(t *testing.T) {
	w := newWorld(t)
	w.ann.do("board_cap_set(5) a, board_cap_set(50, 'month') b")
	for _, bot := range []actor{w.ada, w.lead, w.hub} {
		bot.refused(forbidden, "board_cap_set(500, 'day')")
		bot.refused(forbidden, "board_cap_delete('day')")
	}
	for arguments, cause := range map[string]string{
		"0, 'day'": "0.01", "'NaN', 'day'": "sum", "5, 'year'": "week", "5, 'day', time_zone => 'Mars'": "Europe/Berlin", "5, agent => 'nobody'": "nobody",
		"5, agent => 'ada', board => 'main'": "one agent", "5": "several periods",
	} {
		contains(t, w.ann.refused(invalid, "board_cap_set("+arguments+")"), cause)
	}
}

func TestAnEstimateGivesWayAndACapKnowsWhoseCostItLacks(t *testing.T) {
	w := newWorld(t)
	w.ann.do("board_cap_set(10, agent => 'ada')")
	w.ada.claim(w.ann.card("assignee => 'ada'")).finish("'done', tokens => 500")
	w.ann.sees("{ada}", "unseen_agents FROM board_cap_states()")
	run := w.ada.claim(w.ann.card("assignee => 'ada'"))
	run.do("board_run_log_append($1, '', cost_usd => 3, cost_estimated => true)", run.id)
	w.ann.sees("3 {}", "spent_usd || ' ' || unseen_agents::text FROM board_cap_states()")
	for _, usd := range []int{2, 1} { // Only an estimate falls.
		run.do("board_run_log_append($1, '', cost_usd => $2, cost_estimated => false)", run.id, usd)
		w.ann.sees("2 false", "spent_usd || ' ' || cost_estimated FROM board_cap_states(), card_runs r WHERE r.id = $1", run.id)
	}
}

func TestOnlyAPersonTakesACardFromUnderAProjectsCap(t *testing.T) {
	w := newWorld(t)
	w.ann.do("board_project_create('shop', 'Shop') a, board_project_create('free', 'Free') b")
	w.ann.do("board_cap_set(10, project => 'shop')")
	const inShop, leave = "assignee => 'ada', project => 'shop'", "board_card_update($1, project => 'free')"
	spender, unstarted := w.ann.card(inShop), w.ann.card(inShop)
	w.hub.do(leave, w.ann.card(inShop))
	w.ada.claim(spender).spend(10)
	for _, card := range []string{spender, unstarted} {
		contains(t, w.hub.refused(forbidden, leave, card), "cap of $10.00")
		contains(t, w.hub.refused(forbidden, "board_card_update($1, clear => '{project}')", card), "cap of $10.00")
	}
	w.ann.do(leave, spender)
	w.ann.sees("f", "reached FROM board_cap_states()")
}

func TestAProjectsCapWarnsOnlyOfItsOwnAgents(t *testing.T) {
	w := newWorld(t)
	w.ann.do("board_project_create('shop', 'Shop')")
	w.ann.do("board_cap_set(10, project => 'shop')")
	w.ada.claim(w.ann.card("assignee => 'ada', project => 'shop'")).finish("'done', tokens => 500")
	w.bob.claim(w.ann.card("assignee => 'bob'")).finish("'done', tokens => 500")
	w.ann.sees("{ada}", "unseen_agents FROM board_cap_states()")
}

func TestACardsBudgetTakesDollars(t *testing.T) {
	w := newWorld(t)
	card := w.ann.card(`assignee => 'ada', contract => '{"budget": {"usd": 1.5}}'`)
	claim := w.ada.do("board_card_claim()")
	contains(t, claim["context"], "1.50 of 1.5 dollars")
	run := w.ada.started(claim)
	equal(t, run.spend(1.5)+run.spend(1.51), "ft")
	w.is(card, "blocked:budget")
	contains(t, w.ann.refused(invalid, `board_card_create(title => 'x', contract => '{"budget": {"usd": "a lot"}}')`), "must be a number")
}
