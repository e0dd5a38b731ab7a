package rulestest

import (
	"slices"
	"testing"
	"time"
)

// holding names every table, private ones too, that has the word anywhere in a row.
func (w *world) holding(word string) string {
	w.t.Helper()
	return w.db.value(`tablename FROM pg_tables WHERE schemaname IN ('public', 'board_private') AND query_to_xml(
		format('SELECT 1 AS hit FROM %I.%I r WHERE to_jsonb(r)::text ILIKE %L', schemaname, tablename, '%' || $1 || '%'),
		false, false, '')::text LIKE '%<hit>%' ORDER BY 1`, word)
}

// purge archives a card first.
func (w *world) purge(card string) {
	w.t.Helper()
	w.owner.move(card, "archived")
	w.owner.sees(card, "board_card_purge($1)", card)
}

func TestPurgedTextIsInNoTable(t *testing.T) {
	w := newWorld(t)
	w.owner.do("board_project_create('shop', 'Shop') p, board_feature_create('shop', 'cart', 'Cart') f")
	const create = `board_card_create('red', 'Zebra title', 'zebra', '{"verification": "zebra"}', 'ada', 'shop', 'cart', idempotency_key => 'k')`
	card := w.ann.do(create)["id"]
	next := w.ann.card("assignee => 'ada', deps => ARRAY[$1]", card)
	run := w.ada.started(w.ada.do("board_card_claim(idempotency_key => 'claim')"))
	run.do("board_run_log_append($1, 'zebra')", run.id)
	run.do("board_card_comment($1, 'zebra', idempotency_key => 'comment')", card)
	run.do("board_message_post('red', 'zebra', $1, 'post')", card)
	run.do("board_card_ask($1, 'zebra?', '{zebra}', idempotency_key => 'ask')", card)
	w.ann.do("board_card_answer($1, 'zebra', idempotency_key => 'answer')", card)
	run.do(`board_card_report($1, '[{"section": "plan", "text": "zebra"}]')`, card)
	run.do("board_attachment_create($1, 'zebra.txt', 'x', 'file')", card)
	run.finish(`'done', 'zebra', '{"passed": true, "evidence": "zebra"}', reviewer => 'bob'`)
	review := w.bob.started(w.bob.do("board_card_claim(idempotency_key => 'claim')"))
	review.finish("'done', 'Good', idempotency_key => 'finish'")
	contains(t, w.ada.do("board_card_claim(card => $1, idempotency_key => 'next')", next)["context"], "zebra")
	contains(t, w.holding("zebra"), "card_events", "card_logs", "card_words", "idempotency", "org_messages", "verifications")
	events := w.ann.value("count(*) + 2 FROM card_events WHERE card_id = $1", card)

	w.purge(card)
	equal(t, w.holding("zebra"), "")
	w.ann.refused(notFound, "board_card($1)", card)
	w.ann.sees(events, "count(*) FROM card_events WHERE card_id = $1", card)
	w.ann.sees("purged owner", "kind || ' ' || actor FROM card_events WHERE card_id = $1 ORDER BY id DESC LIMIT 1", card)
	w.eve.sees("0", "count(*) FROM card_events WHERE card_id = $1", card)
	w.ann.sees("t", "passed FROM verifications")
	contains(t, w.ann.refused(conflict, create), "erased")
}

func TestPurgedReviewTakesItsNotesFromItsSubject(t *testing.T) {
	w := newWorld(t)
	subject := w.ann.card("assignee => 'ada'")
	var review worker
	for range 2 {
		w.ada.claim(subject).finish("'done', reviewer => 'bob'")
		review = w.bob.next()
		review.do("board_card_redo($1, 'zebra', idempotency_key => $2)", review.card, review.id)
	}
	contains(t, w.holding("zebra"), "card_events", "cards", "idempotency", "org_messages")
	w.purge(review.card)
	equal(t, w.holding("zebra"), "")
	w.is(subject, "blocked:needs-owner")
}

func TestOnlyTheOwnerPurgesAndOnlyWhatIsArchivedAndUnawaited(t *testing.T) {
	w := newWorld(t)
	card := w.ann.card("")
	waiter := w.ann.card("deps => ARRAY[$1]", card)
	contains(t, w.owner.refused(conflict, "board_card_purge($1)", card), "archive it")
	w.ann.move(card, "archived")
	w.ann.refused(forbidden, "board_card_purge($1)", card)
	contains(t, w.owner.refused(conflict, "board_card_purge($1)", card), waiter)
	w.ann.do("board_card_unlink($1, $2)", waiter, card)
	for range 2 {
		w.owner.sees(card, "board_card_purge($1, 'once')", card[:8])
	}
}

func TestDeletedCommentIsInNoTable(t *testing.T) {
	w := newWorld(t)
	card := w.asked()
	answer := w.ann.do("board_card_answer($1, 'zebra', idempotency_key => 'answer')", card)["comment_id"]
	comment := w.bob.do("board_card_comment($1, 'zebra', idempotency_key => 'comment')", card)["id"]
	w.bob.do("board_card_comment($1, 'Stays', idempotency_key => 'other')", card)
	w.ada.do("board_card_claim(idempotency_key => 'claim')")

	w.ann.refused(forbidden, "board_comment_delete($1)", comment)
	w.bob.do("board_comment_delete($1)", comment)
	w.owner.do("board_comment_delete($1)", answer)
	equal(t, w.holding("zebra"), "")
	equal(t, w.holding("Stays"), "card_comments card_events idempotency")
	w.bob.refused(notFound, "board_comment_delete($1)", comment)
	contains(t, w.ada.value("board_card_context($1)", card), "The answer was deleted.")
	w.ann.sees("bob owner", "actor FROM card_events WHERE kind = 'comment_deleted' ORDER BY id")
}

func TestBoardGoesOnceItsCardsAreArchivedAndItsEventsStayPrivate(t *testing.T) {
	w := newWorld(t)
	card := w.ann.card("board => 'red', body => 'zebra'")
	w.ann.refused(forbidden, "board_board_delete('red')")
	w.lead.refused(conflict, "board_board_delete('red')")
	w.lead.refused(forbidden, "board_board_delete('red', true)")
	w.ann.do("board_card_move($1, 'archived', 'zebra')", card)
	w.lead.sees("red", "board_board_delete('red')")
	equal(t, w.holding("zebra"), "")

	w.owner.do("board_board_create('red', 'Now for everyone')")
	const history = "kind FROM card_events WHERE board_slug = 'red' ORDER BY id"
	w.ann.sees("board_created created moved board_deleted board_created", history)
	w.eve.sees("board_created", history)
}

func TestForcedDeletionEndsRunsAndStartsNothingElsewhere(t *testing.T) {
	w := newWorld(t)
	run := w.ada.claim(w.ann.card("board => 'red', assignee => 'ada'"))
	waiter := w.ann.card("deps => ARRAY[$1]", run.card)
	subject := w.ann.card("assignee => 'ada'")
	w.ann.card("board => 'red', kind => 'review', deps => ARRAY[$1]", subject)
	equal(t, w.ada.complete(subject), "review")

	w.owner.do("board_board_delete('red', true)")
	run.refused(unauthenticated, "board_card_heartbeat($1)", run.card)
	w.is(waiter, "blocked:needs-owner")
	w.is(subject, "blocked:needs-owner")
	w.ann.sees(`{"cards": 2, "forced": true}`, "payload FROM card_events WHERE kind = 'board_deleted'")
}

func TestBoardIsNotDeletedFromUnderACardThatWaits(t *testing.T) {
	w := newWorld(t)
	card := w.ann.card("board => 'red'")
	w.owner.do("board_board_create('blue', 'Blue', 'blue')")
	waiter := w.owner.card("board => 'blue', deps => ARRAY[$1]", card)
	w.ann.move(card, "archived")
	lacks(t, w.lead.refused(conflict, "board_board_delete('red')"), waiter)
	contains(t, w.owner.refused(conflict, "board_board_delete('red')"), waiter)
}

func TestPurgedTitleLeavesTheReviewOfItsReview(t *testing.T) {
	w := newWorld(t)
	card := w.ann.do("board_card_create(title => 'Zebra', assignee => 'ada')")["id"]
	w.ada.next().finish("'done', reviewer => 'bob'")
	w.bob.next().finish("'done', reviewer => 'lead'")
	w.lead.next().finish("'done'")
	w.purge(card)
	equal(t, w.holding("zebra"), "")
}

func TestReviewDoesNotStartOnceItsSubjectWentWithItsBoard(t *testing.T) {
	w := newWorld(t)
	subject := w.ann.card("board => 'red', assignee => 'ada'")
	review := w.ann.card("kind => 'review', assignee => 'bob', deps => ARRAY[$1]", subject)
	w.ada.complete(subject)
	w.owner.do("board_board_delete('red', true)")
	w.is(review, "blocked:needs-owner")
}

func TestRemovedTextLeavesAnExportThatWasSetAside(t *testing.T) {
	w := newWorld(t)
	card := w.ann.card("body => 'zebra'")
	comment := w.ann.do("board_card_comment($1, 'okapi')", card)["id"]
	w.owner.do("board_export_create()")
	w.ann.do("board_comment_delete($1)", comment)
	equal(t, w.holding("okapi"), "")
	w.owner.do("board_export_create()")
	w.purge(card)
	equal(t, w.holding("zebra"), "")
}

func TestPurgedSubjectTakesTheNotesOfItsReviews(t *testing.T) {
	w := newWorld(t)
	subject := w.ann.card("assignee => 'ada'")
	w.ada.claim(subject).finish("'done', 'zebra', reviewer => 'bob'")
	review := w.bob.next()
	review.do("board_card_comment($1, 'It says zebra', idempotency_key => 'comment')", review.card)
	review.do("board_run_log_append($1, 'zebra')", review.id)
	review.finish("'done', 'The zebra is fine', idempotency_key => 'finish'")
	w.purge(subject)
	equal(t, w.holding("zebra"), "")
}

func TestPurgeBesideAFinishStrandsNoDependent(t *testing.T) {
	w := newWorld(t)
	purger, finisher := w.apart(w.owner), w.apart(w.bob)
	for _, purgeFirst := range []bool{true, false} {
		old, last := w.ann.card("assignee => 'ada'"), w.ann.card("assignee => 'bob'")
		dependent := w.ann.card("deps => ARRAY[$1, $2]", old, last)
		w.ada.claim(old).finish("'done'")
		w.owner.move(old, "archived")
		w.bob.claim(last)
		actors, calls := []actor{purger, finisher}, []string{"board_card_purge('" + old + "')", "board_card_finish('" + last + "', 'done')"}
		if !purgeFirst {
			slices.Reverse(actors)
			slices.Reverse(calls)
		}
		actors[0].exec("BEGIN")
		actors[0].do(calls[0])
		second := make(chan []answer, 1)
		go func() { second <- race(actors[1:], calls[1]) }()
		for len(second) == 0 && w.db.value("count(*) FROM pg_locks l JOIN pg_stat_activity a USING (pid) WHERE NOT l.granted AND a.datname = current_database()") == "0" {
			time.Sleep(10 * time.Millisecond)
		}
		actors[0].exec("COMMIT")
		equal(t, tally(<-second), map[string]int{"won": 1})
		w.is(dependent, "ready")
	}
}

func TestRemovalReadsOnlyTheSavedAnswersOfItsCard(t *testing.T) {
	w := newWorld(t)
	w.ann.value(`count(board_card_create('main', 'Other', idempotency_key => 'k' || i)) FROM generate_series(1, 1000) i`)
	w.db.exec("ANALYZE")
	card := w.ann.card("idempotency_key => 'mine'")
	comment := w.ann.do("board_card_comment($1, 'Hello', idempotency_key => 'comment')", card)["id"]
	w.owner.move(card, "archived")

	owner := w.apart(w.owner)
	owner.exec("BEGIN")
	owner.do("board_comment_delete($1)", comment)
	owner.do("board_card_purge($1)", card)
	owner.sees("t", "seq_tup_read + idx_tup_fetch BETWEEN 1 AND 20 FROM pg_stat_xact_all_tables WHERE relname = 'idempotency'")
	owner.exec("COMMIT")
}
