package rulestest

import "testing"

// inReview returns ada's card, and the card on which eve is to review it.
func (w *world) inReview() (subject, review string) {
	w.t.Helper()
	subject = w.cardIn("review")
	return subject, w.db.value("card_id FROM card_deps WHERE depends_on = $1", subject)
}

func (w *world) reviewOf(subject, reviewer string) string {
	w.t.Helper()
	return w.ann.card("kind => 'review', assignee => nullif($1, ''), deps => ARRAY[$2]", reviewer, subject)
}

func TestSubjectIsDoneWhenAllItsReviewsAre(t *testing.T) {
	w := newWorld(t)
	subject := w.cardIn("ready")
	bobs, eves, after := w.reviewOf(subject, "bob"), w.reviewOf(subject, "eve"), w.ann.card("deps => ARRAY[$1]", subject)
	w.is(bobs, "todo")
	equal(t, w.ada.complete(subject), "review")
	w.ann.waitsOn(subject, "review review")

	run := w.bob.claim(bobs)
	contains(t, run.context, "The work to review", "It works.")
	run.finish("'done'")
	w.is(subject, "review")
	w.is(after, "todo")
	w.eve.complete(eves)
	w.is(subject, "done")
	w.is(after, "ready")
}

func TestReviewsThatFinishTogetherCompleteTheSubject(t *testing.T) {
	w := newWorld(t)
	reviewers := []actor{w.apart(w.eve), w.apart(w.bob)}
	for range 30 {
		subject, eves := w.inReview()
		race(reviewers, "board_card_finish('"+eves+"', 'done')", "board_card_finish('"+w.reviewOf(subject, "bob")+"', 'done')")
		w.is(subject, "done")
	}
}

func TestNobodyReviewsTheirOwnWork(t *testing.T) {
	w := newWorld(t)
	run := w.ada.claim(w.cardIn("ready"))
	run.refused(invalid, "board_card_finish($1, 'done', reviewer => 'ada')", run.card)
	open := w.reviewOf(run.card, "")
	run.finish("'done'")

	w.ada.refused(forbidden, "board_card_claim(card => $1)", open)
	w.ada.findsNothing("unassigned => true")
	w.ada.refused(forbidden, "board_card_redo($1, 'x')", run.card)
	w.ann.refused(invalid, "board_card_assign($1, 'ada')", open)
	w.ann.refused(invalid, "board_card_link($1, $2)", w.ann.card("kind => 'review', assignee => 'ada'"), run.card)

	w.ann.do("board_card_assign($1, 'bob')", open)
	w.ann.refused(invalid, "board_card_assign($1, 'bob')", run.card)
	w.ann.do("board_card_assign($1, 'eve')", run.card)
	w.ann.refused(invalid, "board_card_assign($1, 'ada')", open)
}

func TestAuthorCannotRemoveTheReviewThatItAskedFor(t *testing.T) {
	w := newWorld(t)
	subject, review := w.inReview()
	w.ada.refused(forbidden, "board_card_move($1, 'archived')", review)
	w.ada.refused(forbidden, "board_card_unlink($1, $2)", review, subject)
	w.ada.refused(forbidden, "board_card_assign($1)", review)
}

func TestReviewCardHasOneSubject(t *testing.T) {
	w := newWorld(t)
	_, review := w.inReview()
	a, b := w.ann.card(""), w.ann.card("")
	w.ann.refused(invalid, "board_card_link($1, $2)", review, a)
	w.ann.refused(invalid, "board_card_create(title => 'x', kind => 'review', deps => ARRAY[$1, $2])", a, b)
	w.ann.refused(conflict, "board_card_update($1, kind => 'work')", review)
}

func TestSecondRejectionBlocksTheSubjectAndTellsTheLead(t *testing.T) {
	w := newWorld(t)
	subject, review := w.inReview()
	w.bob.refused(forbidden, "board_card_redo($1, 'Not mine to say')", subject)
	w.eve.refused(invalid, "board_card_redo($1, ' ')", subject)
	equal(t, w.eve.claim(review).do("board_card_redo($1, 'Add tests')", review)["status"], "ready")
	w.is(review, "blocked:review-changes")
	w.eve.refused(conflict, "board_card_redo($1, 'Again')", subject)

	run := w.ada.next()
	contains(t, run.context, "Round: 2", "> Add tests")
	run.finish("'done', reviewer => 'eve'")
	w.eve.next().do("board_card_redo($1, 'Still none')", subject)
	w.is(subject, "blocked:needs-owner")
	w.hasRuns(review, "blocked blocked")
	w.lead.sees(subject, "card_id FROM org_wakeups WHERE agent = 'lead'")
	contains(t, w.lead.value("body FROM org_messages WHERE author IS NULL"), "@lead", "Still none")

	equal(t, w.ann.do("board_card_move($1, 'ready')", subject)["rounds"], "0")
	w.ada.complete(subject)
	w.eve.complete(review)
	w.is(subject, "done")
}

func TestNoApprovalOutlivesANewRound(t *testing.T) {
	w := newWorld(t)
	subject, rejects := w.inReview()
	approves, slow := w.reviewOf(subject, "bob"), w.lead.claim(w.reviewOf(subject, "lead"))
	w.bob.complete(approves)
	w.eve.do("board_card_redo($1, 'No')", subject)
	w.ada.complete(subject)
	for _, review := range []string{rejects, approves, slow.card} {
		w.is(review, "ready")
	}
	slow.refused(leaseLost, "board_card_finish($1, 'done')", slow.card)
}

func TestPersonSendsBackWithoutAReviewCardOrALimit(t *testing.T) {
	w := newWorld(t)
	subject, review := w.inReview()
	for range 3 {
		equal(t, w.ann.do("board_card_redo($1, 'Once more')", subject)["status"], "ready")
		w.is(review, "todo")
		w.ada.complete(subject)
	}
}

func TestSubjectThatLosesItsLastReviewWaitsForAPerson(t *testing.T) {
	w := newWorld(t)
	subject, review := w.inReview()
	w.ann.move(review, "archived")
	w.is(subject, "blocked:needs-owner")

	subject, review = w.inReview()
	w.ann.do("board_card_unlink($1, $2)", review, subject)
	w.is(subject, "blocked:needs-owner")
}

func TestVerificationIsRecordedAndAFailingOneBlocks(t *testing.T) {
	w := newWorld(t)
	w.ann.do("board_project_create('shop', 'Shop') p, board_feature_create('shop', 'cart', 'Cart') f")
	const goLive = "board_feature_update('shop', 'cart', stage => 'live')"
	verify := w.ann.card("kind => 'verify', feature => 'cart'")
	after := w.ann.card("deps => ARRAY[$1]", verify)

	run := w.ada.claim(verify)
	run.refused(invalid, `board_card_finish($1, 'done', NULL, '{"passed": "yes"}')`, verify)
	contains(t, run.finish(`'done', NULL, '{"passed": false, "evidence": "500 on pay"}'`)["block_reason"], "500 on pay")
	w.is(after, "todo")
	w.ann.refused(conflict, goLive)

	w.ann.move(verify, "ready")
	w.ada.complete(verify)
	w.is(after, "ready")
	w.ann.sees("idea", "stage FROM features")
	w.ann.do(goLive)

	const checked = `feature => 'cart', contract => '{"verification": "go test"}'`
	w.bob.complete(w.ann.card(checked))
	w.bob.claim(w.ann.card(checked)).finish(`'done', 'Green', '{"passed": true}'`)
	w.ann.sees(`(f,ada,"500 on pay") (t,ada,"It works.") (t,bob,Green)`, "(passed, verified_by, evidence) FROM verifications ORDER BY id")
}
