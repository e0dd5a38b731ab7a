package rulestest

import "testing"

const (
	objectCall = "board_change_object($1, $2, $3, 'data.bin has 300 MB.')"
	isAllowed  = "allowed FROM board_card_objections(ARRAY[$1])"
)

func TestRepeatedObjectionGoesToAPerson(t *testing.T) {
	w := newShop(t, "")
	w.owner.do("board_board_update('main', failure_limit => 2)")
	card := w.shopCard()
	run, worker := w.claimInShop(card)
	worker.refused(forbidden, objectCall, card, run, "big")
	equal(t, w.ada.do(objectCall, card, run, "big")["status"], "ready")
	equal(t, w.ada.do(objectCall, card, run, "big")["status"], "ready")
	contains(t, w.ada.value("board_card_context($1)", card), "data.bin has 300 MB.")
	equal(t, w.ada.do(objectCall, card, w.handIn(card, "Smaller."), "other")["status"], "ready")
	w.owner.sees("", inboxCards)

	w.ada.do(objectCall, card, w.handIn(card, "It is needed."), "big")
	contains(t, w.owner.value("text FROM board_inbox()"), "data.bin has 300 MB.")
	w.owner.refused(conflict, "board_card_move($1, 'done')", card)
	w.owner.do("board_inbox_resolve($1, 'retry', 'Leave it out.')", w.owner.value("id FROM board_inbox()"))
	w.owner.sees("f", isAllowed, card)

	w.ada.do(objectCall, card, w.handIn(card, "It is truly needed."), "big")
	item := w.owner.value("id FROM board_inbox()")
	w.lead.refused(conflict, "board_inbox_resolve($1, 'approve')", item)
	equal(t, w.owner.do("board_inbox_resolve($1, 'approve')", item)["status"], "ready")
	w.owner.sees("t", isAllowed, card)

	run, _ = w.claimInShop(card)
	equal(t, w.ada.do(submitCall, card, run, "b", oneFile, passes)["result"], "It is truly needed.")
	w.owner.sees("", isAllowed, card)
}

func TestOnlyAPersonAllowsAFirstObjection(t *testing.T) {
	w := newShop(t, "")
	card := w.shopCard()
	w.ada.do(objectCall, card, w.handIn(card, "Done."), "big")
	item := w.owner.value("item FROM board_card_objections(ARRAY[$1])", card)
	run, worker := w.claimInShop(card)
	for _, bot := range []actor{w.ada, w.lead, w.hub, w.sam, worker} {
		bot.refused(forbidden, "board_inbox_resolve($1, 'approve')", item)
	}
	w.owner.do("board_inbox_resolve($1, 'approve')", item)
	w.owner.refused(conflict, "board_inbox_resolve($1, 'approve')", item)

	// Its lane had not heard of that yet.
	equal(t, w.ada.do(objectCall, card, run, "big")["status"], "ready")
	w.owner.sees("t", isAllowed, card)
}

func TestWorkCanBeAllowedWhenItsWorkerAsks(t *testing.T) {
	w := newShop(t, "")
	card := w.shopCard()
	w.ada.do(objectCall, card, w.handIn(card, "Done."), "big")
	_, worker := w.claimInShop(card)
	worker.do("board_card_ask($1, 'May it stay?', block => true)", card)
	w.owner.do("board_inbox_resolve($1, 'approve')", w.owner.value("id FROM board_inbox()"))
	w.owner.sees("ready", cardStatus, card)
	w.owner.sees("t", isAllowed, card)
	w.owner.sees("", inboxCards)
}
