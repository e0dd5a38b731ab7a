package rulestest

import (
	"fmt"
	"testing"
)

func TestACardHasOneParentAndIsNeverItsOwnAncestor(t *testing.T) {
	w := newWorld(t)
	epic, other := w.ann.card(""), w.ann.card("")
	story := w.ada.card("parent => $1", epic)
	task := w.ann.card("")
	w.ann.do("board_card_relate($1, 'child', $2)", story, task)
	w.is(story, "ready")
	contains(t, w.ann.value("board_card_context($1)", task), "- Part of: "+story)
	w.ann.refused(cycle, "board_card_relate($1, 'parent', $2)", epic, task)
	w.ann.refused(invalid, "board_card_relate($1, 'parent', $1)", epic)
	w.ada.refused(forbidden, "board_card_relate($1, 'child', $2)", story, other)

	w.ann.do("board_card_relate($1, 'parent', $2)", task, other)
	w.ann.sees(other, "other_id FROM card_relations WHERE card_id = $1", task)
	w.hasEvents(story, "created related related unrelated")
}

func TestOppositeParentsCannotBothWin(t *testing.T) {
	w := newWorld(t)
	people := w.crowd(w.ann, 2)
	for range 5 {
		a, b := w.ann.card(""), w.ann.card("")
		const relate = "board_card_relate('%s', 'parent', '%s')"
		equal(t, tally(race(people, fmt.Sprintf(relate, a, b), fmt.Sprintf(relate, b, a))), map[string]int{"won": 1, cycle: 1})
	}
}

func TestARelationIsTheSameFromEitherEnd(t *testing.T) {
	w := newWorld(t)
	a, b := w.ann.card(""), w.ann.card("")
	w.ann.do("board_card_relate($1, 'relates', $2)", a, b)
	w.ann.do("board_card_relate($1, 'relates', $2)", b, a)
	w.ann.do("board_card_relate($1, 'duplicates', $2)", a, b)
	w.ann.refused(cycle, "board_card_relate($1, 'duplicates', $2)", b, a)
	w.ann.sees("duplicates relates", "kind FROM card_relations ORDER BY kind")
	w.ann.do("board_card_unrelate($1, 'duplicated_by', $2)", b, a)
	w.ann.do("board_card_unrelate($1, 'relates', $2)", b, a)
	w.ann.sees("", "kind FROM card_relations")
}

func TestAPlacedCardAnswersOnlyToItsHomeBoard(t *testing.T) {
	w := newWorld(t)
	w.limit("running", 1)
	w.owner.do("board_flows_load('main', $1, 'strict')", strictFlows)
	w.ada.claim(w.cardIn("ready"))
	card := w.ann.card("board => 'red', assignee => 'ada'")
	w.ann.do("board_card_place($1, 'main')", card)
	w.ann.refused(invalid, "board_card_place($1, 'red')", card)
	w.bob.refused(forbidden, "board_card_unplace($1, 'main')", card)
	w.ada.findsNothing("board => 'main'")
	w.ada.claim(card)
	equal(t, w.ann.move(card, "done"), "done")
	w.ann.sees("main", "board_slug FROM card_placements")

	public := w.ann.card("")
	w.ann.do("board_card_place($1, 'red')", public)
	w.lead.do("board_card_unplace($1, 'red')", public)
	w.hasEvents(public, "created placed unplaced")
}

func TestRelationsAndPlacementsTellAnOutsiderNothing(t *testing.T) {
	w := newWorld(t)
	secret, public := w.ann.card("board => 'red'"), w.ann.card("")
	w.ann.do("board_card_place($1, 'main')", secret)
	w.ann.do("board_card_place($1, 'red')", public)
	w.ann.do("board_card_relate($1, 'parent', $2)", public, secret)
	w.ann.do("board_card_relate($1, 'duplicates', $2)", secret, public)
	w.eve.sees("0 0", "count(*) FROM card_relations UNION ALL SELECT count(*) FROM card_placements")
	lacks(t, w.eve.value("e::text FROM card_events e")+w.eve.value("board_card_context($1)", public), secret, `"red"`)
}
