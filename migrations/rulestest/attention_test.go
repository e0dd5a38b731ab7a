package rulestest

import (
	"fmt"
	"strings"
	"testing"
)

// asked returns a card of ada's whose run ended with a blocking question.
func (w *world) asked() string {
	w.t.Helper()
	card := w.ann.card("assignee => 'ada'")
	w.ada.claim(card).do("board_card_ask($1, 'Which currency?', '{EUR,USD}', block => true)", card)
	return card
}

func TestOneAnswerRequeuesTheCardAndReachesTheNextRun(t *testing.T) {
	w := newWorld(t)
	card := w.asked()
	w.is(card, "blocked:missing-input")
	w.hasRuns(card, "blocked")
	contains(t, w.ann.do("board_stuck_cards()")["advice"], "board answer "+card)

	answered := w.ann.do("board_card_answer($1, 'EUR')", card)
	equal(t, answered["cleared_by"]+" "+answered["resolution"], "ann EUR")
	w.is(card, "ready")
	w.hasEvents(card, "created claimed asked blocked commented answered")
	w.ann.sees("ann > Which currency?\n\nEUR", "author || ' ' || body FROM card_comments")
	contains(t, w.ada.next().context, "## Questions and answers", "> Which currency?\n> Options: EUR | USD", "ann answered", "> EUR")
}

func TestQuestionWithoutABlockIsAnsweredThroughTheHeartbeat(t *testing.T) {
	w := newWorld(t)
	card := w.ann.card("assignee => 'ada'")
	run := w.ada.claim(card)
	run.do("board_card_ask($1, 'Tabs or spaces?')", card)
	w.ann.do("board_card_answer($1, 'Tabs, always')", card)
	w.is(card, "running")
	contains(t, run.do("board_card_heartbeat($1)", card)["comments"], "Tabs, always")
}

func TestCardStaysBlockedUntilItsLastQuestionIsAnswered(t *testing.T) {
	w := newWorld(t)
	card := w.asked()
	second := w.ada.do("board_card_ask($1, 'Round up?', block => true)", card)["id"]
	contains(t, w.ann.refused(invalid, "board_card_answer($1, 'EUR')", card), "Which currency?", "Round up?")
	w.ann.do("board_card_answer($1, 'EUR', 1)", card)
	w.db.sees("blocked Round up?", "status || ' ' || block_reason FROM cards")
	w.ann.do("board_card_answer($1, 'No', $2)", card, second)
	w.is(card, "ready")
}

func TestAnswerLetsGoOfNothingButItsOwnBlock(t *testing.T) {
	w := newWorld(t)
	held := w.ann.card("assignee => 'ada', status => 'blocked'")
	w.ada.do("board_card_ask($1, 'May I start?', member => 'bob', block => true)", held)
	w.bob.do("board_card_answer($1, 'Go on')", held)
	w.is(held, "blocked:needs-owner")

	blockedAgain := w.asked()
	w.ann.move(blockedAgain, "ready")
	w.ann.do("board_card_move($1, 'blocked', 'No key yet', block_kind => 'missing-input')", blockedAgain)
	w.ann.do("board_card_answer($1, 'EUR')", blockedAgain)
	w.is(blockedAgain, "blocked:missing-input")

	waiting := w.asked()
	w.ann.do("board_card_link($1, $2)", waiting, held)
	w.ann.do("board_card_answer($1, 'EUR')", waiting)
	w.is(waiting, "todo")
}

func TestAnswerGrantsNoFreshBudget(t *testing.T) {
	w := newWorld(t)
	card := w.ann.card(`assignee => 'ada', contract => '{"budget": {"wakes": 1}}'`)
	w.ada.claim(card).do("board_card_ask($1, 'More?', member => 'bob', block => true)", card)
	w.bob.do("board_card_answer($1, 'Yes')", card)
	equal(t, len(w.ada.all("board_card_claim()")), 0)
	w.is(card, "blocked:budget")
}

func TestOnlyTheHolderAndManagersBlockOnAQuestion(t *testing.T) {
	w := newWorld(t)
	card := w.ann.card("assignee => 'ada'")
	stale := w.ada.claim(card)
	w.lapse(stale)
	w.ann.do("board_reclaim()")
	w.ada.claim(card)
	const ask = "board_card_ask($1, 'Why?', block => true)"
	stale.refused(leaseLost, ask, card)
	w.ada.refused(runRequired, ask, card)
	w.bob.refused(forbidden, ask, card)
	w.db.sees("0", "count(*) FROM card_attention")
	w.lead.do(ask, card)
	w.hasRuns(card, "lost cancelled")
}

func TestFlowStopsAManagersBlockingQuestionButNeverAWorkers(t *testing.T) {
	w := newWorld(t)
	run := w.ada.claim(w.ann.card("assignee => 'ada'"))
	w.owner.do(`board_flows_load('main', '[{"name": "strict", "moves": [{"from": "*", "to": ["done"]}]}]')`)
	w.owner.do("board_board_flow_set('main', 'strict')")
	const ask = "board_card_ask($1, 'Why?', block => true)"
	contains(t, w.lead.refused(conflict, ask, run.card), "strict")
	run.do(ask, run.card)
	w.ann.do("board_card_answer($1, 'Because')", run.card)
	w.is(run.card, "ready")
}

func TestBlockingQuestionCanBeRepeatedWithTheTokenOfTheRunThatItClosed(t *testing.T) {
	w := newWorld(t)
	run := w.ada.claim(w.ann.card("assignee => 'ada'"))
	const ask = "board_card_ask($1, 'Why?', block => true, idempotency_key => 'once')"
	equal(t, run.do(ask, run.card), run.do(ask, run.card))
	run.refused(leaseLost, "board_card_ask($1, 'And why?')", run.card)
}

func TestQuestionIsForPeopleAndTheMemberAsked(t *testing.T) {
	w := newWorld(t)
	card := w.asked()
	for _, bot := range []actor{w.ada, w.lead, w.hub, w.sam} {
		bot.refused(forbidden, "board_card_answer($1, 'EUR')", card)
	}
	w.bob.refused(forbidden, "board_attention_clear($1, 'Never mind')", card)
	w.ada.do("board_attention_clear($1, 'Found it in the spec')", card)
	w.is(card, "ready")
}

func TestOneOfManySimultaneousAnswersCounts(t *testing.T) {
	w := newWorld(t)
	answers := race(w.crowd(w.ann, 8), fmt.Sprintf("board_card_answer('%s', 'EUR', 1)", w.asked()))
	equal(t, tally(answers), map[string]int{"won": 1, conflict: 7})
	w.db.sees("1", "count(*) FROM card_comments")
}

func TestAttentionWakesTheBotThatItNamesAndMovesNothing(t *testing.T) {
	w := newWorld(t)
	card := w.ann.card("board => 'red'")
	w.ada.do("board_attention_raise($1, 'This touches your module', 'bob')", card)
	w.bob.sees("mention", "reason FROM org_wakeups")
	w.bob.refused(notFound, "board_card_answer($1, 'Fine')", card)
	contains(t, w.bob.refused(invalid, "board_attention_clear($1, E'Two\\nlines')", card), "one line")
	equal(t, w.bob.do("board_attention_clear($1, 'No harm done')", card)["resolution"], "No harm done")
	w.is(card, "ready")
	w.hasEvents(card, "created attention_raised attention_cleared")
}

func TestBadCallsAreRefusedByName(t *testing.T) {
	w := newWorld(t)
	card := w.ann.card("board => 'red'")
	for arguments, says := range map[string]string{
		"' '":                               "question must not be blank",
		"repeat('x', 2001)":                 "shorten it to 2000",
		"'Why?', ARRAY['a', NULL]":          "an option must not be blank",
		"'Why?', '{a,b,c,d,e,f,g,h,i,j,k}'": "number of options",
		"'Why?', member => 'nobody'":        "not on the roster",
		"'Why?', member => 'eve'":           "eve cannot see the board red",
	} {
		contains(t, w.ada.refused(invalid, "board_card_ask($1, "+arguments+")", card), says)
	}
	w.ada.all("generate_series(1, 20) n, board_attention_raise($1, 'Look ' || n)", card)
	contains(t, w.ada.refused(conflict, "board_attention_raise($1, 'One more')", card), "20 open")
}

func TestContextBoundsQuestionsAndKeepsTheLatestAnswerWhole(t *testing.T) {
	w := newWorld(t)
	card := w.ann.card("")
	for range 12 {
		w.ada.do("board_card_ask($1, repeat('q', 2000))", card)
		w.ann.do("board_card_answer($1, repeat('a', 4000))", card)
	}
	context := w.ada.value("board_card_context($1)", card)
	contains(t, context, "[… 2 earlier ones left out …]", "characters cut")
	equal(t, strings.Count(context, strings.Repeat("a", 4000)), 1)
}

func TestQuestionIsNoWayOutOfAnImportedBlock(t *testing.T) {
	w := newWorld(t)
	w.load(`{"format": "board-export", "version": 1, "source": "hermes"}
{"type": "card", "data": {"id": "t_abcdef", "board_slug": "main", "title": "Held", "status": "blocked", "block_kind": "dependency", "assignee": "ada", "created_by": "ann"}}
{"type": "original", "data": {"card_id": "t_abcdef", "source": "hermes", "source_id": "t_abcdef"}}
{"type": "event", "data": {"id": 1, "card_id": "t_abcdef", "board_slug": "main", "kind": "created", "payload": {"to": "blocked"}}}
{"type": "dependency", "data": {"card_id": "t_abcdef", "depends_on": "` + w.ann.card("") + `"}}
{"type": "end", "data": {"records": 4}}`)
	w.ada.do("board_card_ask('t_abcdef', 'May I?', block => true)")
	w.ada.do("board_attention_clear('t_abcdef', 'Never mind')")
	w.is("t_abcdef", "blocked:dependency")
}
