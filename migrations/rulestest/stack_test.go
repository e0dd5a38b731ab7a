package rulestest

import (
	"encoding/json"
	"strings"
	"testing"
)

const (
	stackingShop = ", reviewer => 'ann', stack => true"
	restackCall  = `board_change_revise($1, repeat($2, 40), repeat('e', 40), repeat($3, 40), files => '[{"path": "a.go"}]',
		checks => '[{"name": "test", "passed": true}]', stands_on => $4, same_diff => $5)`
	landingCards = `cards FROM board_landing_claim('shop') l, board_landing_report('shop', l.fence::text, 'end')`
)

// at lists some cards' changes, each at the head that is a letter, 40 times.
func at(letter string, cards ...string) string {
	changes := []map[string]string{}
	for _, card := range cards {
		changes = append(changes, map[string]string{"card": card, "head": strings.Repeat(letter, 40)})
	}
	text, _ := json.Marshal(changes) // It is plain data.
	return string(text)
}

func (w *world) shopCardAfter(cards ...string) string {
	w.t.Helper()
	return w.owner.do("board_card_create(title => 'Above', assignee => 'ada', repo => 'shop', deps => $1)", cards)["id"]
}

// stackOf submits a chain of cards, each at the head b, and returns them from the lowest up.
func (w *world) stackOf(count int) (cards []string) {
	w.t.Helper()
	for i := range count {
		card := w.shopCardAfter(cards[max(0, i-1):]...)
		w.ada.do("board_change_submit($1, $2, repeat('a', 40), repeat('b', 40), files => $3, checks => $4, stands_on => $5)",
			card, w.handIn(card, "It works."), oneFile, passes, at("b", cards...))
		cards = append(cards, card)
	}
	return cards
}

func TestCardStartsOnPassedChangesOnlyWhereItsRepoStacks(t *testing.T) {
	w := newShop(t, ", reviewer => 'ann'")
	w.owner.do("board_repo_set('shed', stack => true)")
	lower := w.shopCard()
	upper := w.shopCardAfter(lower)
	elsewhere := w.owner.do("board_card_create(title => 'Elsewhere', repo => 'shed', deps => ARRAY[$1])", lower)["id"]
	w.submit(lower, passes)
	w.owner.sees("dependency", waitKinds, upper)

	w.owner.do("board_repo_set('shop', stack => true)")
	w.is(upper, "ready")
	w.is(elsewhere, "todo")
	w.owner.do("board_card_update($1, repo => 'shed')", lower)
	w.is(upper, "todo")
	w.owner.sees("returned", changeState, lower)
	w.owner.do("board_card_update($1, repo => 'shop')", lower)
	w.submit(lower, passes)
	w.is(upper, "ready")

	w.ann.do("board_card_redo($1, 'Again')", lower)
	w.is(upper, "todo")
	w.submit(lower, fails)
	w.is(upper, "todo")
}

func TestStackHasALimitOnItsDepth(t *testing.T) {
	w := newShop(t, ", stack => true")
	cards := w.stackOf(30)
	next := w.shopCardAfter(cards[29])
	w.owner.sees("stack_depth", waitKinds, next)
	w.land("landed", "", passes, cards[0])
	w.is(next, "ready")
}

func TestLanderCannotPushAChangeWithoutThoseBelowIt(t *testing.T) {
	w := newShop(t, stackingShop)
	cards := w.stackOf(2)
	w.ann.move(cards[1], "done")
	w.owner.sees("stack", waitKinds, cards[1])
	w.ada.sees("", landingCards)

	w.ann.move(cards[0], "done")
	claim := w.ada.do("board_landing_claim('shop')")
	equal(t, claim["cards"], "{"+cards[0]+","+cards[1]+"}")
	const push = "board_landing_report('shop', $1, 'pushing', $2, repeat('c', 40), checks => $3)"
	w.ada.refused(conflict, push, claim["fence"], at("b", cards[1]), passes)
	w.ada.do(push, claim["fence"], at("b", cards...), passes)
}

func TestOutdatedChangeDoesNotLandAndKeepsItsApprovalOnlyWithItsDiff(t *testing.T) {
	w := newShop(t, stackingShop)
	cards := w.stackOf(2)
	lower, upper := cards[0], cards[1]
	next := w.shopCardAfter(upper)
	w.ann.move(upper, "done")
	w.ada.do(reviseCall, lower, "b", "c", oneFile, passes)
	w.ann.move(lower, "done")
	w.ada.sees("{"+lower+"}", landingCards)
	w.owner.sees("stack", waitKinds, next)

	w.ada.do(restackCall, upper, "b", "d", at("c", lower), true)
	w.ada.sees("{"+lower+","+upper+"}", landingCards)
	w.is(next, "ready")
	w.ada.do(restackCall, upper, "d", "f", at("c", lower), false)
	w.owner.sees("review", changeState, upper)
	w.ann.refused(conflict, "board_card_move($1, 'done', head => repeat('b', 40))", upper)
}

func TestDroppedCardAsksAPersonUntilOneDecides(t *testing.T) {
	w := newShop(t, ", stack => true")
	cards := w.stackOf(3)
	w.owner.move(cards[0], "archived")
	w.owner.do("board_reclaim()")
	w.owner.sees(cards[1], inboxCards)
	w.owner.sees("stack_dropped", waitKinds, cards[2])
	w.ada.sees("", landingCards)

	w.owner.do("board_attention_clear($1, 'Seen')", cards[1])
	w.owner.do("board_reclaim()")
	w.owner.do("board_reclaim()")
	item := w.owner.value("id FROM board_inbox()")
	w.lead.refused(conflict, "board_inbox_resolve($1, 'retry')", item)
	w.owner.do("board_inbox_resolve($1, 'archive')", item)
	w.is(cards[1], "archived")
	w.is(cards[2], "archived")
	w.owner.sees("", inboxCards)
}

func TestPurgedCardIsStillMissedByThoseBuiltOnIt(t *testing.T) {
	w := newShop(t, ", stack => true")
	cards := w.stackOf(2)
	w.owner.do("board_card_move($1, 'done', force => true)", cards[0])
	w.owner.move(cards[0], "archived")
	w.owner.do("board_card_purge($1)", cards[0])
	w.owner.do("board_reclaim()")
	contains(t, w.owner.value("text FROM board_inbox()"), "which is gone")
	w.ada.sees("", landingCards)
}

func TestOnlyALaneReportsAConflictAndOnlyFromOneSide(t *testing.T) {
	w := newShop(t, stackingShop)
	left, right := w.stackOf(1)[0], w.stackOf(1)[0]
	const report = "board_change_conflict($1, repeat('b', 40), 'It conflicts.', ARRAY[$2])"
	_, worker := w.claimInShop(w.shopCard())
	worker.refused(forbidden, report, right, left)
	equal(t, w.ada.do(report, right, left)["status"], "ready")
	w.owner.sees("{"+left+"}", "below FROM board_card_stacks(ARRAY[$1])", right)
	w.ada.refused(conflict, report, left, right)
}

func TestChangeThatPassesOnlyWithItsOwnFilesNeedsAPersonWhoeverReviews(t *testing.T) {
	w := newShop(t, ", reviewer => 'bob'")
	const submit = `board_change_submit($1, $2, repeat('a', 40), repeat('b', 40), files => '[{"path": "t", "protected": true}]', checks => $3,
		needs_person => false, passes_only_with_own => nullif($4, '')::boolean)`
	for verdict, state := range map[string]string{"true": "review", "": "review", "false": "queued"} {
		card := w.shopCard()
		w.ada.do(submit, card, w.handIn(card, "Done."), passes, verdict)
		w.bob.complete(w.bob.value("card_id FROM board_inbox()"))
		w.owner.sees(state, changeState, card)
		if state == "queued" {
			w.land("own-files", "It fails with the base's.", "[]", card)
			w.bob.complete(w.bob.value("card_id FROM board_inbox()"))
			w.owner.sees("review", changeState, card)
		}
		w.owner.move(card, "done")
		w.owner.sees("queued", changeState, card)
	}
}

func TestCardThatIsBlockedOnAStackWaitsUntilThatHasLanded(t *testing.T) {
	w := newShop(t, ", stack => true")
	lower := w.stackOf(1)[0]
	upper := w.shopCardAfter(lower)
	w.owner.do("board_card_move($1, 'blocked', 'It needs the release.', block_kind => 'dependency')", upper)
	w.ada.do(reviseCall, lower, "b", "b", oneFile, passes)
	w.is(upper, "blocked:dependency")
	w.land("landed", "", passes, lower)
	w.is(upper, "ready")
}
