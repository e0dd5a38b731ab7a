package rulestest

import "testing"

// threeCards is a chain, written out of order.
const threeCards = `[{"node": "c", "title": "C", "after": ["b"]}, {"node": "a", "title": "A"}, {"node": "b", "title": "B", "after": ["a"]}]`

// plan is a goal, with its cards by node.
type plan struct {
	*world
	goal  string
	cards map[string]string
}

// newPlan has ada propose these nodes for a goal of ann's, which has these further arguments.
func newPlan(w *world, arguments, nodes string) *plan {
	w.t.Helper()
	p := &plan{world: w, goal: w.ann.card("kind => 'goal', " + arguments)}
	planner, _ := w.ada.takesAny(p.goal)
	p.propose(planner, nodes)
	planner.finish("'done', 'My plan.'")
	return p
}

func (p *plan) propose(planner worker, nodes string) {
	p.t.Helper()
	p.cards = map[string]string{}
	for _, node := range planner.all("board_graph_apply('plan', $1)", nodes) {
		p.cards[node["node"]] = node["card_id"]
	}
}

func (p *plan) version() string {
	p.t.Helper()
	return p.ann.value("plan_version FROM board_goals(ARRAY[$1])", p.goal)
}

func (p *plan) approve() *plan {
	p.t.Helper()
	p.ann.do("board_plan_approve($1, $2)", p.goal, p.version())
	return p
}

func (p *plan) hasCards(titles string) {
	p.t.Helper()
	p.ann.sees(titles, "c.title FROM board_goal_cards(ARRAY[$1]) o JOIN cards c ON c.id = o.card_id ORDER BY o.place", p.goal)
}

func (p *plan) start(node string) worker {
	p.t.Helper()
	run, _ := p.ada.takesAny(p.cards[node])
	return run
}

func TestAGoalIsPlannedApprovedAndDoneWhenItsCardsAre(t *testing.T) {
	w := newWorld(t)
	w.owner.do("board_project_create('shop', 'Shop')")
	p := newPlan(w, "project => 'shop', repo => 'site', body => 'Refunds.', priority => 2", threeCards)
	later := w.ann.card("deps => ARRAY[$1]", p.goal)
	p.hasCards("A B C")
	w.ann.sees("3", `count(*) FROM cards c JOIN card_relations r ON r.card_id = c.id
		WHERE r.other_id = $1 AND (c.project_slug, c.repo, c.priority, c.any_agent) = ('shop', 'site', 2, true)`, p.goal)
	w.ann.hasInbox("plan")
	w.ann.waitsOn(p.goal, "plan")
	w.ann.waitsOn(p.cards["a"], "plan")
	w.ann.sees("0", "count(*) FROM board_stuck() WHERE card_id <> $1", later)

	p.approve()
	w.ann.hasInbox("")
	for _, node := range []string{"a", "b", "c"} {
		w.is(p.goal, "todo")
		w.ann.sees(p.cards[node], "other_id FROM board_card_waits(ARRAY[$1])", p.goal)
		w.ann.refused(conflict, "board_card_move($1, 'done', force => true)", p.goal)
		run := p.start(node)
		contains(t, run.context, "one part of "+p.goal, "Refunds.")
		run.finish("'done'")
	}
	w.is(p.goal, "done")
	w.is(later, "ready")
	w.ann.sees("3/3", "concat(progress ->> 'done', '/', progress ->> 'total') FROM board_goals(ARRAY[$1])", p.goal)

	w.ann.move(p.cards["c"], "ready")
	w.is(p.goal, "todo")
	w.is(later, "todo")
	w.ann.do("board_card_undo($1)", p.cards["c"])
	w.is(p.goal, "done")
}

func TestNothingStartsBeforeAPersonApproves(t *testing.T) {
	w := newWorld(t)
	p := &plan{world: w, goal: w.ann.card("kind => 'goal'")}
	planner, brief := w.lead.takesAny(p.goal)
	contains(t, brief, "How to plan")
	p.propose(planner, `[{"node": "a", "title": "A", "status": "ready", "assignee": "eve"}]`)
	card, other := p.cards["a"], w.ann.card("status => 'triage'")
	planner.actor.card("assignee => 'lead', parent => $1", other)
	w.lead.card("assignee => 'ada'")
	planner.refused(invalid, "board_card_create('red', 'Elsewhere')")
	planner.refused(invalid, "board_card_create(title => 'A goal', kind => 'goal')")
	planner.refused(cycle, "board_card_create(title => 'Last', deps => ARRAY[$1])", p.goal)
	planner.finish("'done', reviewer => 'bob'")
	p.hasCards("A A card A card")
	w.db.sees("0", "count(*) FROM org_wakeups")

	for _, who := range []actor{w.owner, w.hub} {
		for _, call := range []string{
			"board_card_move($1, 'ready')", "board_card_move($1, 'ready', force => true)", "board_card_move($1, 'triage')",
			"board_card_move($1, 'done')", "board_cards_update(ARRAY[$1], 'ready')", "board_card_claim(card => $1)",
			"board_card_conclude($1, 'done')",
		} {
			if _, err := who.try(call, card); err == nil {
				t.Errorf("%s got past the plan with %s", who.name, call)
			}
		}
	}
	w.ann.refused(conflict, "board_card_unrelate($1, 'parent', $2)", card, p.goal)
	w.ann.refused(conflict, "board_card_move($1, 'done')", p.goal)
	w.ann.refused(conflict, "board_card_update($1, kind => 'work')", p.goal)
	w.ann.refused(invalid, "board_card_create(title => 'Review', kind => 'review', deps => ARRAY[$1])", p.goal)
	for _, bot := range []actor{w.lead, w.hub, w.sam} {
		bot.refused(forbidden, "board_plan_approve($1, $2)", p.goal, p.version())
		bot.refused(forbidden, "board_card_update($1, body => 'More.')", card)
	}
	w.ann.move(card, "archived")
	equal(t, w.ann.move(card, "triage"), "triage")
	w.is(card, "blocked:needs-owner")
	w.ann.hasInbox("plan")
	w.eve.findsNothing(asksForAny)
	p.approve()
	w.eve.takesAny(card)
}

func TestAnApprovalIsForThePlanThatWasRead(t *testing.T) {
	w := newWorld(t)
	p := newPlan(w, "", threeCards)
	item := w.ann.value("id FROM board_inbox()")
	for _, edit := range []string{
		"board_card_update($1, body => 'More.')", "board_card_assign($1, 'bob')", "board_card_unlink($1, '" + p.cards["b"] + "')",
		"board_card_reorder($1, before => '" + p.cards["a"] + "')", "board_card_create(title => 'D', parent => $1)", "board_card_move($1, 'archived')",
	} {
		read := p.version()
		w.owner.do(edit, p.cards["c"])
		contains(t, w.ann.refused(conflict, "board_plan_approve($1, $2)", p.goal, read), "read it again")
		w.ann.refused(conflict, "board_inbox_resolve($1, 'approve', head => $2)", item, read)
		w.ann.refused(conflict, "board_inbox_resolve($1, 'approve')", item)
	}
	w.ann.refused(invalid, "board_plan_approve($1, '')", p.goal)
	w.ann.do("board_inbox_resolve($1, 'approve', head => $2)", item, p.version())
	contains(t, w.owner.refused(conflict, "board_inbox_resolve($1, 'approve')", item), "ann got there first, and approved it")
	p.hasCards("A B D")

	// A card that was dropped from the plan was not approved with it.
	w.owner.do("board_card_undo($1)", p.cards["c"])
	w.ann.hasInbox("approval")
}

func TestAnItemAloneApprovesAPlanThatNobodyEdited(t *testing.T) {
	w := newWorld(t)
	p := newPlan(w, "", threeCards)
	w.ann.do("board_inbox() n, board_inbox_resolve(n.id, 'approve') c")
	w.is(p.cards["a"], "ready")
}

func TestThoseAfterADroppedCardWaitForWhatItDid(t *testing.T) {
	w := newWorld(t)
	p := newPlan(w, "", threeCards)
	waitsFor := func(node string) {
		t.Helper()
		w.ann.sees(p.cards[node], "depends_on FROM card_deps WHERE card_id = $1", p.cards["c"])
	}
	w.ann.move(p.cards["b"], "archived")
	waitsFor("a")
	w.ann.do("board_card_undo($1)", p.cards["b"])
	waitsFor("b")
	w.ann.all("board_cards_update(ARRAY[$1, $2, $3], 'archived')", p.cards["a"], p.cards["b"], p.cards["c"])
	contains(t, w.ann.refused(conflict, "board_plan_approve($1, $2)", p.goal, p.version()), "was dropped")
}

func TestANewProposalReplacesTheLastOfItsOwnGoal(t *testing.T) {
	w := newWorld(t)
	other, p := newPlan(w, "", threeCards), newPlan(w, "", threeCards)
	w.ann.do("board_card_update($1, body => 'Keep it short.')", p.cards["a"])
	w.ann.move(p.cards["c"], "archived")
	w.ann.do("board_card_redo($1, 'Fewer cards.', head => $2)", p.goal, p.version())
	w.bob.findsNothing(asksForAny)
	planner, brief := w.ada.takesAny(p.goal)
	contains(t, brief, "Fewer cards.", "Keep it short.", "Dropped:\n- C")

	planner.all(`board_graph_apply('plan', '[{"node": "x", "title": "X"}]', dry_run => true)`)
	planner.refused(invalid, `board_graph_apply('plan', '[{"node": "x", "title": ""}]')`)
	p.hasCards("A B")
	replaced := p.cards["b"]
	p.propose(planner, `[{"node": "a", "title": "Only"}]`)
	planner.finish("'done'")
	p.hasCards("Only")
	other.hasCards("A B C")
	w.is(replaced, "archived")
	w.ann.hasInbox("plan plan")
}

func TestAPlannerThatProposesNothingIsInTheInbox(t *testing.T) {
	w := newWorld(t)
	goal := w.ann.card("kind => 'goal'")
	planner, _ := w.ada.takesAny(goal)
	planner.finish("'done', 'It is built already.'")
	contains(t, w.ann.value("text FROM board_inbox()"), "proposed no cards", "It is built already.")
	equal(t, w.ann.move(goal, "ready"), "ready")
}

func TestTheLimitOnChainsHoldsOnlyFollowUps(t *testing.T) {
	w := newWorld(t)
	w.owner.do("board_board_update('main', chain_limit => 1)")
	p := newPlan(w, "", threeCards).approve()
	p.start("a").finish("'done'")
	p.start("b").finish("'done'")
	run := p.start("c")
	first, second := run.actor.card(""), run.actor.card("")
	run.finish("'done'")
	w.ann.hasInbox("approval")
	p.cards["first"] = first
	p.start("first").finish("'done'")
	w.ann.sees(second, "other_id FROM board_card_waits(ARRAY[$1])", p.goal)
	w.ann.move(second, "archived")
	w.is(p.goal, "done")

	w.ann.card("parent => $1", p.goal)
	w.is(p.goal, "todo")
}

func TestAGoalsBudgetBoundsItsCardsTheirReviewsAndFollowUps(t *testing.T) {
	w := newWorld(t)
	p := newPlan(w, `contract => '{"budget": {"usd": 5}}'`, threeCards).approve()
	run := p.start("a")
	followUp := run.actor.card("")
	run.finish("'done', cost_usd => 2, reviewer => 'bob'")
	w.bob.next().finish("'done', cost_usd => 2")
	run = p.start("b")
	equal(t, run.do("board_card_heartbeat($1, cost_usd => 1.5)", run.card)["stop"], "t")
	w.is(run.card, "ready")
	w.ada.findsNothing(asksForAny)
	w.ada.refused(conflict, "board_card_claim(card => $1)", followUp)
	w.ann.hasInbox("budget")
	contains(t, w.ann.value("text FROM board_inbox()"), "5.5 of 5 dollars")
	w.ann.sees(p.goal, "card_id FROM board_stuck()")
	// The planner told no cost.
	w.ann.sees("5.5 true", "concat(cost ->> 'usd', ' ', cost ->> 'partial') FROM board_card_cost(ARRAY[$1], true)", p.goal)

	w.ann.do("board_inbox() n, board_inbox_resolve(n.id, 'retry') c")
	w.is(p.goal, "todo")
	p.start("b").finish("'done', cost_usd => 5")
	w.is(p.goal, "blocked:budget")
	w.ann.sees("todo", `status FROM board_card_update($1, contract => '{"budget": {"usd": 9}}')`, p.goal)
	p.start("c")
}

func TestArchivingAGoalStopsItsCardsAndBringingItBackResumesThem(t *testing.T) {
	w := newWorld(t)
	p := newPlan(w, "", threeCards).approve()
	p.start("a").finish("'done'")
	run := p.start("b")
	waiting := newPlan(w, "", threeCards)
	for _, goal := range []string{p.goal, waiting.goal} {
		w.ann.move(goal, "archived")
	}
	run.refused(leaseLost, "board_card_finish($1, 'done')", run.card)
	w.ann.sees(p.cards["a"], "id FROM cards WHERE status <> 'archived'")
	w.ann.refused(conflict, "board_card_move($1, 'triage')", run.card)

	equal(t, w.ann.move(p.goal, "triage"), "todo")
	equal(t, w.ann.move(waiting.goal, "triage"), "review")
	w.ann.hasInbox("plan")
	p.start("b")
	w.ada.findsNothing(asksForAny)
}

func TestCardsThatFinishTogetherFinishTheirGoal(t *testing.T) {
	w := newWorld(t)
	p := newPlan(w, "", `[{"node": "a", "title": "A"}, {"node": "b", "title": "B"}, {"node": "c", "title": "C"}]`).approve()
	var calls []string
	for _, node := range []string{"a", "b", "c"} {
		calls = append(calls, "board_card_finish('"+p.start(node).card+"', 'done')")
	}
	equal(t, tally(race(w.crowd(w.ada, 3), calls...))["won"], 3)
	w.is(p.goal, "done")
}

func TestTheInboxAndTheDigestTakeAGoalsCardsTogetherInItsOrder(t *testing.T) {
	w := newWorld(t)
	p := newPlan(w, "", `[{"node": "a", "title": "A"}, {"node": "b", "title": "B"}]`).approve()
	a, b, plain := p.start("a"), p.start("b"), w.ada.claim(w.ann.card("assignee => 'ada'"))
	for _, run := range []worker{b, plain, a} {
		run.finish("'done', reviewer => 'ann'")
	}
	w.ann.sees("A B A card", `substr(c.title, 9) FROM board_inbox_by_goal() n JOIN cards c ON c.id = n.card_id
		ORDER BY n.rank, n.group_since, n.goal, n.place`)
	w.ann.sees(p.goal+" 2 none 1", `concat(coalesce(g ->> 'goal', 'none'), ' ', g #>> '{sections,0,count}')
		FROM jsonb_array_elements(board_digest(first => 1) -> 'groups') g`)
}

func TestWhatPeopleSayOnAnApprovedGoalReachesItsCards(t *testing.T) {
	w := newWorld(t)
	p := newPlan(w, "priority => 3", threeCards)
	w.ann.do("board_card_comment($1, 'This was for the planner.')", p.goal)
	w.ann.do("board_inbox_resolve($1, 'approve', 'Count in cents.')", w.ann.value("id FROM board_inbox()"))
	w.ann.all("generate_series(1, 12) n, board_card_comment($1, 'Afterthought ' || n)", p.goal)
	w.bob.do("board_card_comment($1, 'A bot remarks.')", p.goal)
	brief := w.ann.value("board_card_context($1)", p.cards["b"])
	contains(t, brief, "Count in cents.", "Afterthought 12")
	lacks(t, brief, "for the planner", "A bot remarks", "Afterthought 3")
}
