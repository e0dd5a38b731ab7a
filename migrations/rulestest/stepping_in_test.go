package rulestest

import (
	"slices"
	"strings"
	"testing"
)

const takeOverCall = `board_card_take_over($1, 'laptop', '/checkout')`

// landCard takes a new card of the shop to done, given further arguments of board_card_create.
func (w *world) landCard(arguments string, values ...any) string {
	w.t.Helper()
	card := w.owner.do("board_card_create(title => 'A change', assignee => 'ada', repo => 'shop'"+arguments+")", values...)["id"]
	w.submit(card, passes)
	w.land("landed", "", passes, card)
	return card
}

func (w *world) landRevert(revert string) {
	w.t.Helper()
	w.ada.do(reviseCall, revert, "", "b", oneFile, passes)
	w.land("landed", "", passes, revert)
}

func TestOnlyAPersonStepsIn(t *testing.T) {
	w := newShop(t, "")
	landed, open := w.landCard(""), w.shopCard()
	_, worker := w.claimInShop(open)
	for _, bot := range []actor{w.ada, worker} {
		bot.refused(forbidden, "board_card_revert($1)", landed)
		bot.refused(forbidden, takeOverCall, open)
	}
	w.owner.refused(conflict, "board_card_revert($1)", open)
	w.owner.refused(conflict, takeOverCall, landed)
	w.owner.do(takeOverCall, open)
	w.ann.refused(conflict, takeOverCall, open)
	w.ada.refused(forbidden, "board_takeover_report($1, 'approved', repeat('b', 40))", open)
	w.ada.refused(conflict, "board_takeover_report($1, 'returned')", open)
	w.owner.do("board_takeover_report($1, 'approved', repeat('b', 40))", open)
	w.ada.refused(conflict, reviseCall, open, "", "d", oneFile, passes)
}

func TestRevertedCardIsNoProgress(t *testing.T) {
	w := newShop(t, "")
	w.owner.do("board_project_create('site', 'Site')")
	first := w.landCard(", project => 'site'")
	second := w.landCard(", project => 'site', deps => ARRAY[$1]", first)
	third := w.landCard(", project => 'site'")
	plan := w.owner.do("board_revert_plan($1)", first)
	equal(t, plan["built_on"]+plan["same_files"], "{"+second+"}{"+third+"}")
	w.owner.refused(conflict, "board_card_revert($1)", first)
	w.owner.refused(conflict, "board_card_revert($1, force => true, expected_cards => ARRAY[$1])", first)

	abandoned := w.owner.do("board_card_revert($1, force => true, expected_cards => ARRAY[$1, $2])", first, second)["id"]
	w.owner.do("board_card_move($1, 'archived')", abandoned)
	w.owner.sees("done", cardStatus, first)
	revert := w.owner.do("board_card_revert($1, force => true)", first)["id"]
	w.landRevert(revert)
	w.owner.sees("reverted", waitKinds, first)
	w.owner.sees(first, "card_id FROM board_stuck()")
	w.owner.sees("2/3", "done || '/' || total FROM board_progress('site')")
	w.owner.sees("2", "finished FROM board_stats()")
	w.owner.refused(conflict, "board_card_revert($1)", revert)
}

// landGoal takes a new goal of three cards to done, given further arguments for it.
func (w *world) landGoal(arguments string) *plan {
	w.t.Helper()
	p := newPlan(w, "repo => 'shop'"+arguments, threeCards).approve()
	for _, node := range []string{"a", "b", "c"} {
		w.owner.do("board_card_assign($1, 'ada')", p.cards[node])
		w.submit(p.cards[node], passes)
		w.land("landed", "", passes, p.cards[node])
	}
	w.owner.sees("done", cardStatus, p.goal)
	return p
}

func TestGoalsCardsAreRevertedTogether(t *testing.T) {
	w := newShop(t, "")
	p := w.landGoal("")
	revert := w.ann.do("board_card_revert($1)", p.goal)["id"]
	w.ann.sees("C B A", "string_agg(c.title, ' ' ORDER BY v.place) FROM card_reverts v JOIN cards c ON c.id = v.card_id")
	w.landRevert(revert)
	w.ann.sees(revert, "id FROM board_card_revert($1)", p.goal)
	w.ann.sees("0", "progress ->> 'done' FROM board_goals(ARRAY[$1])", p.goal)
	w.ann.sees("todo", cardStatus, p.goal)
	checkInvariants(w.db)
}

func TestWhatWaitedForAGoalWasBuiltOnItsCards(t *testing.T) {
	w := newShop(t, "")
	first := w.landGoal("")
	card := w.landCard(", deps => ARRAY[$1]", first.goal)
	second := w.landGoal(", deps => '{" + first.goal + "}'")
	above := []string{card, second.cards["a"], second.cards["b"], second.cards["c"]}
	slices.Sort(above)
	for _, reverted := range []string{first.goal, first.cards["c"]} {
		w.owner.sees(strings.Join(above, " "), "unnest(built_on) FROM board_revert_plan($1) ORDER BY 1", reverted)
		w.owner.refused(conflict, "board_card_revert($1)", reverted)
	}
	w.owner.sees("{}", "built_on FROM board_revert_plan($1)", second.cards["c"])
}

func TestAnArchivedGoalIsNoLongerFinishedOnceItsCardIsReverted(t *testing.T) {
	w := newShop(t, "")
	p := w.landGoal("")
	w.owner.do("board_card_move($1, 'archived')", p.goal)
	w.landRevert(w.ann.do("board_card_revert($1)", p.cards["c"])["id"])
	w.owner.sees("reverted", waitKinds, p.cards["c"])
	w.owner.sees("todo", cardStatus, p.goal)
	w.owner.sees("todo", cardStatus, w.ann.card("deps => '{"+p.goal+"}'"))
	w.owner.do("board_card_move($1, 'ready')", p.cards["c"])
}

func TestAPersonsOwnApprovalIsWithdrawnWhileItIsChecked(t *testing.T) {
	w := newShop(t, "")
	card := w.shopCard()
	w.owner.do(takeOverCall, card)
	w.owner.refused(conflict, "board_approval_withdraw($1)", card)
	w.owner.do("board_takeover_report($1, 'approved', repeat('b', 40))", card)
	w.ada.refused(forbidden, "board_approval_withdraw($1)", card)
	w.owner.do("board_approval_withdraw($1)", card)
	w.ada.refused(conflict, reviseCall, card, "", "b", oneFile, passes)
	w.owner.sees("taken_over", waitKinds, card)
}

func TestQueuedChangesAreKeptOnceLandingIsTurnedOff(t *testing.T) {
	w := newShop(t, "")
	queued, opened := w.shopCard(), w.shopCard()
	w.submit(queued, passes)
	w.submit(opened, passes)
	w.land("stuck", "You have edited its file.", passes, queued)
	w.land("opened", "https://example.com/pull/1", passes, opened)
	const turnOff = "board_repo_set('shop', land => 'none')"
	contains(t, w.owner.refused(conflict, turnOff), opened, "Leave it at merge")

	w.owner.do("board_approval_withdraw($1)", opened)
	w.owner.refused(conflict, turnOff)
	w.owner.do("board_card_move($1, 'archived')", opened)
	w.owner.do(turnOff)
	w.ada.sees("{}", "cards FROM board_landing_claim('shop')")
	w.owner.sees("done", cardStatus, queued)
	w.owner.sees("kept", "concat(state, hold) FROM card_changes WHERE card_id = $1", queued)
}

func TestTheNoteOfAHandBackThatWasRefusedStillReachesTheAgent(t *testing.T) {
	w := newShop(t, "")
	card := w.shopCard()
	w.owner.do(takeOverCall, card)
	w.owner.do("board_card_move($1, 'ready', 'Add a test.')", card)
	w.ada.do("board_takeover_report($1, 'kept', text => 'A file is not committed.')", card)
	w.owner.do("board_card_move($1, 'ready', 'It is committed now.')", card)
	w.ada.do("board_takeover_report($1, 'returned')", card)
	contains(t, w.owner.value("board_card_context($1)", card), "Add a test.", "It is committed now.")
}

func TestNoRevertPassesForDoneWhereNothingLands(t *testing.T) {
	w := newShop(t, "")
	first, second := w.landCard(""), w.landCard("")
	revert := w.owner.do("board_card_revert($1)", first)["id"]
	w.ada.do(reviseCall, revert, "", "b", oneFile, passes)
	w.owner.do("board_repo_set('shop', land => 'none')")
	w.ada.do("board_landing_claim('shop')")
	contains(t, w.owner.value("text FROM board_inbox() WHERE card_id = $1", revert), "Nothing is reverted yet")
	contains(t, w.owner.refused(conflict, "board_card_revert($1)", second), "`land` is none")
}
