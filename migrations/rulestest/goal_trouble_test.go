package rulestest

import (
	"strings"
	"testing"
)

func TestAPersonDecidesForTheCardsThatWaitForADroppedOne(t *testing.T) {
	w := newWorld(t)
	const chain = `[{"node": "a", "title": "A"}, {"node": "b", "title": "B", "after": ["a"]},
		{"node": "c", "title": "C", "after": ["b"]}, {"node": "d", "title": "D", "after": ["c"]}]`
	drop := func(p *plan) (item string) {
		t.Helper()
		w.ann.move(p.cards["b"], "archived")
		w.ann.do("board_card_reorder($1, before => $2)", p.cards["d"], p.cards["a"])
		w.owner.do("board_reclaim()")
		w.ann.sees(p.cards["c"], "card_id FROM board_inbox()")
		contains(t, w.ann.value("text FROM board_inbox()"), p.cards["b"], "archived")
		return w.ann.value("id FROM board_inbox()")
	}
	goesOn := newPlan(w, "priority => 4", chain).approve()
	w.ann.do("board_inbox_resolve($1, 'retry')", drop(goesOn))
	w.ann.sees(goesOn.cards["a"], "depends_on FROM card_deps WHERE card_id = $1", goesOn.cards["c"])
	w.ann.hasInbox("")

	givenUp := newPlan(w, "priority => 3", chain).approve()
	w.ann.do("board_inbox_resolve($1, 'archive')", drop(givenUp))
	givenUp.hasCards("A")
	w.ann.hasInbox("")

	broughtBack := newPlan(w, "priority => 2", chain).approve()
	drop(broughtBack)
	w.ann.do("board_card_move($1, 'ready', via => '{triage}')", broughtBack.cards["b"])
	w.owner.do("board_reclaim()")
	w.ann.hasInbox("")
}

func TestNoCardOfAGoalWaitsForWhatWaitsForTheGoal(t *testing.T) {
	w := newWorld(t)
	p := newPlan(w, "", threeCards).approve()
	later := w.ann.card("deps => ARRAY[$1]", p.goal)
	run := p.start("a")
	run.refused(cycle, "board_card_link($1, $2)", run.card, later)
	run.refused(cycle, "board_card_create(title => 'Follow-up', deps => ARRAY[$1])", later)
	w.ann.refused(cycle, "board_card_relate($1, 'parent', $2)", later, p.goal)
}

func TestAPlannerCannotMakeItsGoalWaitForAProposedCard(t *testing.T) {
	w := newWorld(t)
	goal := w.ann.card("kind => 'goal'")
	planner, _ := w.ada.takesAny(goal)
	contains(t, planner.refused(cycle, "board_card_link($1, $2)", goal, planner.actor.card("")), "approve")
}

func TestAProposalCannotBuildOnTheOneThatItReplaces(t *testing.T) {
	w := newWorld(t)
	p := &plan{world: w, goal: w.ann.card("kind => 'goal'")}
	planner, _ := w.ada.takesAny(p.goal)
	p.propose(planner, threeCards)
	more := `[{"node": "d", "title": "D", "after": ["` + p.cards["c"] + `"]}]`
	contains(t, planner.refused(invalid, "board_graph_apply('more', $1)", more), "whole plan")
	p.hasCards("A B C")
}

func TestAGoalsCardsDoNotStartWhileItWaitsForAnother(t *testing.T) {
	w := newWorld(t)
	p, first := newPlan(w, "", threeCards), w.ann.card("")
	w.ann.do("board_card_link($1, $2)", p.goal, first)
	contains(t, w.ann.refused(conflict, "board_plan_approve($1, $2)", p.goal, p.version()), first)
	w.ann.move(first, "done")
	p.approve()
	w.ann.refused(conflict, "board_card_link($1, $2)", p.goal, w.ann.card(""))
}

func TestAGoalWaitsForTheReviewCardsOfItsPlan(t *testing.T) {
	w := newWorld(t)
	p := newPlan(w, "", `[{"node": "a", "title": "A"}, {"node": "audit", "title": "Audit", "kind": "review"}]`).approve()
	p.start("a").finish("'done'")
	w.is(p.goal, "todo")
	p.start("audit").finish("'done'")
	w.is(p.goal, "done")
}

func TestAParkedCardIsStillParkedWhenItsGoalComesBack(t *testing.T) {
	w := newWorld(t)
	p := newPlan(w, "", threeCards).approve()
	parked := w.ann.card("parent => $1, status => 'scheduled'", p.goal)
	w.ann.move(p.goal, "archived")
	w.ann.move(p.goal, "triage")
	w.is(parked, "scheduled")
}

func TestABudgetThatIsGrantedAgainBoundsTheRunsStillOpen(t *testing.T) {
	w := newWorld(t)
	p := newPlan(w, `contract => '{"budget": {"usd": 5}}'`, `[{"node": "a", "title": "A"}, {"node": "b", "title": "B"}]`).approve()
	a, b := p.start("a"), p.start("b")
	a.do("board_card_heartbeat($1, cost_usd => 5)", a.card)
	w.ann.do("board_inbox() n, board_inbox_resolve(n.id, 'retry') c")
	w.is(b.card, "ready")
	p.start("a").finish("'done'")
	b = p.start("b")
	equal(t, b.do("board_card_heartbeat($1, cost_usd => 6)", b.card)["stop"], "t")
	w.ann.hasInbox("budget")
}

func TestAnImportedCardFollowsItsGoal(t *testing.T) {
	w := newWorld(t)
	p := newPlan(w, "", threeCards).approve()
	followUp := w.ann.card("parent => $1", p.goal)
	file := w.owner.value("string_agg(line, E'\\n') FROM board_export() line")
	w.ann.move(p.goal, "archived")
	w.load(strings.ReplaceAll(file, followUp, "t_aaaaaa"))
	w.is("t_aaaaaa", "archived")
}

func TestACardForAnyAgentThatAPersonGivesBackIsOpenAgain(t *testing.T) {
	w := newWorld(t)
	card := w.ann.card("assignee => 'any'")
	w.ann.move(card, "running")
	w.ann.move(card, "ready")
	w.ada.takesAny(card)
}

func TestArchivingAGoalTogetherWithItsCardsDoesNotFinishIt(t *testing.T) {
	w := newWorld(t)
	p := newPlan(w, "", threeCards).approve()
	later := w.ann.card("deps => ARRAY[$1]", p.goal)
	p.start("a").finish("'done'")
	for _, target := range []string{"status => 'archived'", `"column" => 'archived'`} {
		w.ann.all("board_cards_update(ARRAY[$1, $2, $3], "+target+")", p.cards["b"], p.cards["c"], p.goal)
		w.is(later, "todo")
		w.ann.move(p.goal, "triage")
		p.hasCards("A B C")
	}
}
