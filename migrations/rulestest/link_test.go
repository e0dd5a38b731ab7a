package rulestest

import (
	"fmt"
	"testing"
)

func TestLinkAndUnlinkSettleTheWaitingCard(t *testing.T) {
	w := newWorld(t)
	card, first := w.cardIn("ready"), w.ann.card("board => 'red'")
	for range 2 {
		equal(t, w.ann.do("board_card_link($1, $2)", card, first)["status"], "todo")
	}
	for range 2 {
		equal(t, w.ann.do("board_card_unlink($1, $2)", card, first)["status"], "ready")
	}
	w.hasEvents(card, "created linked moved unlinked moved")
}

func TestLinkingAgainRestoresAWaivedDependency(t *testing.T) {
	w := newWorld(t)
	first := w.ann.card("")
	card := w.ann.card("deps => ARRAY[$1]", first)
	w.ann.do("board_card_move($1, 'ready', force => true)", card)
	equal(t, w.ann.do("board_card_link($1, $2)", card, first)["status"], "todo")
}

func TestCycleIsRefusedWithItsPath(t *testing.T) {
	w := newWorld(t)
	a := w.ann.card("")
	b := w.ann.card("deps => ARRAY[$1]", a)
	c := w.ann.card("deps => ARRAY[$1]", b)
	contains(t, w.ann.refused(cycle, "board_card_link($1, $2)", a, c), fmt.Sprintf("%s → %s → %s → %[1]s", a, c, b))
	contains(t, w.ann.refused(cycle, "board_card_link($1, $1)", a), a+" → "+a)
}

func TestOneOfTwoOppositeLinksWins(t *testing.T) {
	w := newWorld(t)
	pair := w.crowd(w.ann, 2)
	for range 30 {
		x, y := w.ann.card(""), w.ann.card("")
		const link = "board_card_link('%s', '%s')"
		equal(t, tally(race(pair, fmt.Sprintf(link, x, y), fmt.Sprintf(link, y, x))), map[string]int{"won": 1, cycle: 1})
	}
}

func TestDependenciesThatFinishTogetherFreeTheCardOnce(t *testing.T) {
	w := newWorld(t)
	pair := w.crowd(w.ada, 2)
	for range 200 {
		a, b := w.cardIn("ready"), w.cardIn("ready")
		c := w.ann.card("deps => ARRAY[$1, $2]", a, b)
		const finish = "board_card_finish('%s', 'done')"
		equal(t, tally(race(pair, fmt.Sprintf(finish, a), fmt.Sprintf(finish, b))), map[string]int{"won": 2})
		w.is(c, "ready")
		w.db.sees("finished finished moved",
			"kind FROM card_events WHERE card_id IN ($1, $2, $3) AND kind <> 'created' ORDER BY id", a, b, c)
	}
}

func TestCardCreatedAsItsDependencyFinishesIsNotStranded(t *testing.T) {
	w := newWorld(t)
	pair := w.crowd(w.ada, 2)
	for range 30 {
		first := w.cardIn("ready")
		answers := race(pair, "board_card_create(title => 'x', deps => '{"+first+"}')", "board_card_finish('"+first+"', 'done')")
		equal(t, tally(answers), map[string]int{"won": 2})
		w.is(answers[0].rows[0]["id"], "ready")
	}
}

func TestDependencyBlockNeedsAnOpenDependencyAndLiftsItself(t *testing.T) {
	w := newWorld(t)
	run, first := w.ada.claim(w.cardIn("ready")), w.ann.card("")
	run.refused(invalid, "board_card_finish($1, 'blocked', block_kind => 'dependency')", run.card)
	w.ann.refused(invalid, "board_card_move($1, 'blocked', block_kind => 'dependency')", run.card)
	w.hasRuns(run.card, "open")

	run.do("board_card_link($1, $2)", run.card, first)
	run.finish("'blocked', 'Needs the schema', block_kind => 'dependency'")
	w.is(run.card, "blocked:dependency")
	w.bob.complete(first)
	w.is(run.card, "ready")
}

func TestDependencyBlockThatRacesItsDependencyIsRefusedOrLifted(t *testing.T) {
	w := newWorld(t)
	pair := w.crowd(w.ada, 2)
	for range 40 {
		card, first := w.cardIn("running"), w.cardIn("ready")
		w.ada.do("board_card_link($1, $2)", card, first)
		answers := race(pair,
			"board_card_finish('"+card+"', 'blocked', block_kind => 'dependency')", "board_card_finish('"+first+"', 'done')")
		w.is(first, "done")
		w.is(card, map[string]string{"": "ready", invalid: "running"}[answers[0].code])
	}
}
