package rulestest

import "testing"

const wakeups = "(agent, reason) FROM org_wakeups ORDER BY agent"

func TestMentionWakesLanesThatSeeTheCardOnce(t *testing.T) {
	w := newWorld(t)
	card := w.ann.card("board => 'red'")
	for range 2 {
		w.ada.do("board_card_comment($1, '@Bob. @ada @ann @sam @eve @nobody, mail me@lead')", card)
	}
	w.db.sees("(bob,mention)", wakeups)
	w.ada.refused(invalid, "board_card_comment($1, '  ')", card)
	w.ada.refused(invalid, "board_card_comment($1, repeat('x', 8001))", card)
}

func TestCommentRequeuesNothing(t *testing.T) {
	w := newWorld(t)
	for status, want := range map[string]string{"done": "done", "blocked": "blocked:other"} {
		card := w.cardIn(status)
		w.ada.do("board_card_comment($1, '@ada more to do')", card)
		w.bob.do("board_card_comment($1, '@ada more to do')", card)
		w.is(card, want)
	}
	w.ada.findsNothing("")
}

func TestChannelBelongsToItsTeam(t *testing.T) {
	w := newWorld(t)
	w.ada.do("board_message_post(body => 'Hello @bob and @eve')")
	w.db.sees("(bob,mention)", wakeups)
	w.ann.sees("ada", "author FROM org_messages")
	w.eve.sees("", "author FROM org_messages")
	pat := w.member("pat", "'human', team => 'blue'")
	pat.sees("", wakeups)
	pat.refused(notFound, "board_wakeup_dismiss($1)", w.bob.value("id FROM org_wakeups"))
	w.eve.refused(forbidden, "board_message_post('red', 'Hello')")
	w.hub.refused(invalid, "board_message_post(body => 'Hello')")
}

func TestWakeupIsForItsAgentAndThoseWhoManageIt(t *testing.T) {
	w := newWorld(t)
	w.cardIn("ready")
	id := w.ada.value("id FROM org_wakeups")
	w.bob.sees("", wakeups)
	w.bob.refused(notFound, "board_wakeup_dismiss($1)", id)
	w.lead.do("board_wakeup_dismiss($1)", id)
	w.ada.sees("", wakeups)
}

func TestWakeupIsHeldDuringAPauseOrABackOff(t *testing.T) {
	w := newWorld(t)
	const held = "board_wakeup_held(w) FROM org_wakeups w"
	card := w.cardIn("ready")
	w.ada.sees("f", held)
	w.ann.do("board_member_pause('ada')")
	w.ada.sees("t", held)
	w.ann.do("board_member_resume('ada')")

	w.ada.next().finish("'failed'")
	w.ann.do("board_card_comment($1, '@ada try again')", card)
	w.ada.sees("t", held)
	w.due(card)
	w.ann.do("board_reclaim()")
	w.ada.sees("f", held)
}

func TestAWakeupThatNobodyDealsWithExpires(t *testing.T) {
	w := newWorld(t)
	w.ann.do("board_message_post('red', '@ada @bob')")
	w.db.exec("UPDATE org_wakeups SET created_at = now() - interval '8 days' WHERE agent = 'ada'")
	w.ann.do("board_sweep()")
	w.db.sees("bob", "agent FROM org_wakeups")
}
