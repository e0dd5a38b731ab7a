package rulestest

import "testing"

const asksForAny = "any_agent => true, repos => '{shop}'"

// takesAny claims this card as a coding agent's lane would.
func (a actor) takesAny(card string) (run worker, brief string) {
	a.t.Helper()
	claim := a.do("board_card_claim(" + asksForAny + ")")
	equal(a.t, claim["card_id"], card)
	return a.started(claim), claim["context"]
}

func TestOnlyClaimsThatAskTakeACardForAnyAgent(t *testing.T) {
	w := newWorld(t)
	unassigned := w.ann.card("priority => 1")
	first, second := w.ann.card("assignee => 'Any'"), w.bob.card("assignee => 'any'")
	own := w.cardIn("ready")
	w.bob.findsNothing("")
	w.ada.takesAny(first)
	w.ann.sees("ada true", "assignee || ' ' || any_agent FROM cards WHERE id = $1", first)
	w.bob.sees(unassigned, "card_id FROM board_card_claim(unassigned => true)")
	w.bob.sees(second, "card_id FROM board_card_claim(unassigned => true)")
	w.ada.takesAny(own)
	w.ada.findsNothing(asksForAny)
}

func TestAnyIsAcceptedWhereverAnAssigneeIs(t *testing.T) {
	w := newWorld(t)
	assigned, bulk := w.cardIn("ready"), w.cardIn("ready")
	w.ann.do("board_card_assign($1, 'any')", assigned)
	w.ann.do("board_cards_update(ARRAY[$1], assignee => 'any')", bulk)
	w.ann.do(`board_graph_apply('g', '[{"node": "a", "title": "A", "assignee": "any"}]')`)
	w.ann.do(`board_schedule_create('0 3 * * *', '{"title": "Nightly", "assignee": "any"}') s, board_schedule_run(s.id) c`)
	w.ann.sees("4", "count(*) FROM cards WHERE any_agent AND assignee IS NULL")

	w.ann.do("board_card_assign($1, 'bob')", assigned)
	w.ann.do("board_card_assign($1)", bulk)
	w.ann.sees("2", "count(*) FROM cards WHERE any_agent")
	w.ann.do("board_card_undo($1)", bulk)
	w.ann.sees("3", "count(*) FROM cards WHERE any_agent")
}

func TestOnlyAMemberThatHadTheNameAnyKeepsIt(t *testing.T) {
	w := newWorld(t)
	contains(t, w.owner.refused(invalid, "board_member_create('Any', 'codex')"), "stands for any agent")
	w.owner.refused(invalid, "board_member_update('bob', name => 'any')")
	w.db.exec("UPDATE org_agents SET name = 'any' WHERE name = 'bob'")
	w.owner.do("board_member_update('any', max_runs => 2)")
	w.ann.sees("any false", "assignee || ' ' || any_agent FROM board_card_create(title => 'x', assignee => 'any')")
}

func TestAnotherAgentGoesOnOnlyWhenTheFirstCannot(t *testing.T) {
	for cause, leave := range map[string]func(w *world){
		"paused":   func(w *world) { w.ann.do("board_member_pause('ada')") },
		"disabled": func(w *world) { w.owner.do("board_member_update('ada', disabled => true)") },
		"capped":   func(w *world) { w.owner.do("board_cap_create(1, agent => 'ada')") },
		"stopped":  func(w *world) { w.ada.do("board_lane_stop()") },
		"silent": func(w *world) {
			w.db.exec("UPDATE org_agents SET asked_at = now() - interval '2 minutes' WHERE name = 'ada'")
		},
	} {
		t.Run(cause, func(t *testing.T) {
			w := newWorld(t)
			card := w.ann.card("assignee => 'any'")
			run, _ := w.ada.takesAny(card)
			run.finish("'partial', 'Half of it.', cost_usd => 2")
			w.bob.findsNothing(asksForAny)
			w.bob.refused(forbidden, "board_card_claim(card => $1)", card)
			w.db.sees("0", "count(*) FROM board_private.ready_queues() q WHERE q = '*'")

			leave(w)
			w.ann.waitsOn(card, "")
			w.db.sees("1", "count(*) FROM board_private.ready_queues() q WHERE q = '*'")
			_, brief := w.bob.takesAny(card)
			contains(t, brief, "ada worked on this card before you", "Half of it.")
			w.ann.sees("bob 0", "assignee || ' ' || failures FROM cards WHERE id = $1", card)
			w.db.sees("0", "count(*) FROM org_wakeups")
		})
	}
}

func TestAnAgentKeepsItsCardThroughAnOutageOfTheBoard(t *testing.T) {
	w := newWorld(t)
	card := w.ann.card("assignee => 'any'")
	run, _ := w.ada.takesAny(card)
	run.finish("'partial'")
	w.db.exec("UPDATE org_agents SET asked_at = now() - interval '1 hour'")
	w.db.exec("UPDATE board_private.settings SET pulse_at = now() - interval '1 hour'")
	w.db.do("board_private.pulse()")
	w.bob.findsNothing(asksForAny)
	_, brief := w.ada.takesAny(card)
	lacks(t, brief, "before you")
}

func TestACardThatNoAgentTakesSaysWhy(t *testing.T) {
	w := newWorld(t)
	card := w.ann.card("assignee => 'any', needs => 'deploy'")
	told := func(words string) {
		t.Helper()
		w.ann.do("board_reclaim()")
		w.ann.waitsOn(card, "no_agent")
		w.ann.sees("no_agent", "kind FROM board_stuck()")
		contains(t, w.ann.value("reason FROM card_attention WHERE cleared_at IS NULL"), words)
	}
	w.bob.findsNothing("")
	told("no coding agent is running")
	w.ada.findsNothing(asksForAny)
	told("ada lacks the capability deploy")

	w.owner.do("board_member_update('ada', capabilities => '{deploy}') u, board_member_pause('ada', now() + '1 hour') p")
	w.ann.do("board_reclaim()")
	w.ann.waitsOn(card, "agent_paused")
	w.ann.hasInbox("")
}

func TestAnyReviewerIsOfAnotherProgramWhereThereIsOne(t *testing.T) {
	w := newShop(t, ", reviewer => 'any'")
	claude := w.member("claude", "'claude-code'")
	for _, agent := range []actor{w.ada, w.bob, claude} {
		agent.findsNothing(asksForAny)
	}
	card := w.shopCard()
	w.submit(card, passes)
	review := w.owner.value("id FROM cards WHERE kind = 'review'")
	w.owner.hasInbox("")
	w.ada.findsNothing(asksForAny)
	w.bob.findsNothing(asksForAny)
	claude.takesAny(review)
	claude.do("board_card_release($1, trouble => 'usage-limit')", review)
	w.ada.findsNothing(asksForAny)
	w.bob.takesAny(review)
}

func TestAPersonReviewsWhenEveryAgentIsAnAuthor(t *testing.T) {
	w := newShop(t, ", reviewer => 'any'")
	w.ada.findsNothing(asksForAny)
	w.submit(w.shopCard(), passes)
	w.owner.sees("owner", "assignee FROM cards WHERE kind = 'review'")
}

func TestAReviewerThatGoesOnWithTheWorkLosesTheReview(t *testing.T) {
	w := newShop(t, ", reviewer => 'any'")
	w.bob.findsNothing(asksForAny)
	card := w.owner.card("assignee => 'any', repo => 'shop'")
	w.submit(card, passes)
	review := w.owner.value("id FROM cards WHERE kind = 'review'")
	w.bob.takesAny(review)
	w.bob.do("board_card_redo($1, 'Add a test.')", review)
	w.ann.do("board_member_pause('ada')")

	w.bob.takesAny(card)
	w.bob.do(submitCall, card, w.bob.value("max(id) FROM card_runs"), "c", oneFile, passes)
	w.bob.findsNothing(asksForAny)
	w.bob.hasInbox("")
	w.owner.hasInbox("review")
	contains(t, w.owner.value("text FROM board_card_waits(ARRAY[$1])", card), "review by a person")
}

func TestAGoalForAnyAgentWaitsForOneThatHasItsRepo(t *testing.T) {
	w := newShop(t, "")
	goal := w.owner.card("assignee => 'any', kind => 'goal', repo => 'shop'")
	w.bob.findsNothing("any_agent => true")
	w.bob.refused(conflict, "board_card_claim(card => $1)", goal)
	w.ada.takesAny(goal)
}
