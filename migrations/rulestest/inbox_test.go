package rulestest

import "testing"

func (a actor) hasInbox(kinds string) {
	a.t.Helper()
	a.sees(kinds, "kind FROM board_inbox() ORDER BY rank, since")
}

func TestInboxHasWhatNeedsAPersonUntilItIsDealtWith(t *testing.T) {
	w := newWorld(t)
	stopped := func(how string) string {
		card := w.ann.card("assignee => 'ada'")
		w.ada.claim(card).finish(how)
		return card
	}
	blocked, spent := stopped("'blocked', 'No key', block_kind => 'tool-error'"), stopped("'budget'")
	gaveUp := stopped("'failed', 'It crashed', fatal => true")
	stopped("'done', 'Please look', reviewer => 'ann'")
	held, question := w.ada.card("status => 'blocked'"), w.asked()
	w.ada.do("board_attention_raise($1, 'Odd')", held)

	w.ann.hasInbox("question attention approval review gave-up budget blocked")
	w.owner.hasInbox("question attention approval gave-up budget blocked")
	w.lead.hasInbox("")
	review := w.ann.do("board_inbox() WHERE kind = 'review'")
	equal(t, review["text"], "Please look")

	w.ann.move(review["card_id"], "done")
	w.ann.do("board_card_answer($1, 'EUR')", question)
	w.ann.do("board_attention_clear($1, 'Seen')", held)
	for _, card := range []string{blocked, spent, gaveUp, held} {
		w.ann.move(card, "ready")
	}
	w.ann.hasInbox("")
}

func TestInboxLeavesOutWhatNeedsNobody(t *testing.T) {
	w := newWorld(t)
	w.ann.move(w.asked(), "archived")
	w.ann.move(w.ann.card(""), "blocked")
	running := w.ada.claim(w.ann.card("assignee => 'ada'"))
	running.do("board_card_link($1, $2)", running.card, w.ann.card("status => 'triage'"))
	running.finish("'blocked', 'It comes first', block_kind => 'dependency'")
	w.ann.hasInbox("")
}

func TestCallForAMemberIsTheirsAloneWhileTheyCanAnswer(t *testing.T) {
	w := newWorld(t)
	w.ada.do("board_card_ask($1, 'Yours?', member => 'bob')", w.ann.card("board => 'red'"))
	w.bob.hasInbox("question")
	w.ann.hasInbox("")
	w.owner.do("board_member_update('bob', team => 'blue')")
	w.bob.hasInbox("")
	w.ann.hasInbox("question")
}

func TestInboxIsOfTheBoardsThatTheCallerSees(t *testing.T) {
	w := newWorld(t)
	outsider := w.member("uma", "'human', team => 'blue'")
	w.ada.do("board_card_ask($1, 'Secret?')", w.ada.card("board => 'red', status => 'blocked'"))
	outsider.hasInbox("")
	outsider.refused(notFound, "board_inbox('red')")
	w.ann.sees("2 0", "count(i) FROM unnest('{red,main}'::text[]) b LEFT JOIN board_inbox(b) i ON true GROUP BY b ORDER BY b DESC")
}

func TestABlockReachesTheInboxByItsCause(t *testing.T) {
	w := newWorld(t)
	for _, by := range []actor{w.lead, w.hub, w.ann} {
		card := w.ann.card("assignee => 'ada'")
		w.ada.claim(card).finish("'failed'")
		by.do("board_card_move($1, 'blocked', 'No key', block_kind => 'tool-error')", card)
		w.owner.sees(map[bool]string{true: "blocked"}[by.name != "ann"], "kind FROM board_inbox() WHERE card_id = $1", card)
	}
}

func TestAQuestionHoldsNoLaterBlockEvenInOneTransaction(t *testing.T) {
	w := newWorld(t)
	card := w.ann.card("assignee => 'ada'")
	w.ann.exec("BEGIN")
	w.ann.do("board_card_ask($1, 'Which?', block => true)", card)
	w.ann.move(card, "ready")
	w.ann.do("board_card_move($1, 'blocked', 'Another matter', block_kind => 'missing-input')", card)
	w.ann.exec("COMMIT")
	w.ann.do("board_card_answer($1, 'This')", card)
	w.is(card, "blocked:missing-input")
}
