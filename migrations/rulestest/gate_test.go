package rulestest

import (
	"fmt"
	"strings"
	"testing"
)

const (
	passes      = `[{"name": "test", "passed": true}]`
	fails       = `[{"name": "test", "passed": false, "output": "want 2, got 3"}]`
	baseFails   = `[{"name": "test", "passed": false, "fails_on_base": true, "output": "want \u001b[31m2\u001b[0m, got 3"}]`
	oneFile     = `[{"path": "a.go"}]`
	submitCall  = `board_change_submit($1, $2, repeat('a', 40), repeat($3, 40), files => $4, checks => $5)`
	reviseCall  = `board_change_revise($1, repeat($2, 40), repeat('a', 40), repeat($3, 40), 'ann committed to its branch.', files => $4, checks => $5)`
	changeState = `state FROM card_changes WHERE card_id = $1`
	cardStatus  = `status FROM cards WHERE id = $1`
	waitKinds   = `kind FROM board_card_waits(ARRAY[$1]) WHERE kind <> 'agent_absent'`
	inboxCards  = `card_id FROM board_inbox() ORDER BY card_id`
)

// newShop is a world with the checked repo shop, given further arguments of board_repo_set.
func newShop(t *testing.T, policy string) *world {
	t.Helper()
	w := newWorld(t)
	w.owner.do("board_repo_set('shop', checked => true" + policy + ")")
	return w
}

func (w *world) shopCard() string {
	w.t.Helper()
	return w.owner.do("board_card_create(title => 'A change', assignee => 'ada', repo => 'shop')")["id"]
}

func (w *world) claimInShop(card string) (run string, worker actor) {
	w.t.Helper()
	claim := w.ada.do("board_card_claim(card => $1, repos => '{shop}')", card)
	return claim["run_id"], w.ada.with(claim["run_token"])
}

// handIn runs a card as far as its worker's word that it is done.
func (w *world) handIn(card, result string) string {
	w.t.Helper()
	run, worker := w.claimInShop(card)
	worker.do("board_card_finish($1, 'done', $2)", card, result)
	return run
}

// submit takes a card through a run whose head is the letter b, 40 times.
func (w *world) submit(card, checks string) row {
	w.t.Helper()
	return w.ada.do(submitCall, card, w.handIn(card, "It works."), "b", oneFile, checks)
}

// land reports one step for cards whose head is b, under a lease of its own.
func (w *world) land(step, text, checks string, cards ...string) {
	w.t.Helper()
	changes := make([]string, len(cards))
	for i, card := range cards {
		changes[i] = fmt.Sprintf(`{"card": %q, "head": %q}`, card, strings.Repeat("b", 40))
	}
	fence := w.ada.do("board_landing_claim('shop')")["fence"]
	w.ada.do("board_landing_report('shop', $1, $2, $3, repeat('c', 40), $4, $5)", fence, step, "["+strings.Join(changes, ",")+"]", text, checks)
	w.ada.do("board_landing_report('shop', $1, 'end')", fence)
}

func (w *world) digestOf(section string) string {
	w.t.Helper()
	return w.owner.value("line ->> 'text' FROM jsonb_path_query(board_digest(), '$.sections[*] ? (@.kind == $k).lines[*]', jsonb_build_object('k', $1::text)) line", section)
}

func TestChangeThatFailsAsTheBaseDoesGetsOneMoreRunAndThenWaits(t *testing.T) {
	w := newShop(t, ", reviewer => 'bob'")
	w.owner.do("board_board_update('main', failure_limit => 1)")
	first, second := w.shopCard(), w.shopCard()
	equal(t, w.submit(first, baseFails)["status"], "ready")
	contains(t, w.ada.value("board_card_context($1)", first), "The base fails it too", "want 2, got 3")
	w.owner.sees("", inboxCards)

	equal(t, w.submit(first, baseFails)["failures"], "0")
	w.submit(second, baseFails)
	w.submit(second, baseFails)
	w.owner.sees("waiting", changeState, first)
	w.owner.sees("base_fails", waitKinds, second)
	w.ada.refused(conflict, "board_card_claim(card => $1, repos => '{shop}')", first)
	w.owner.sees(first, inboxCards)
	contains(t, w.owner.value("text FROM board_inbox()"), `fails the check "test" too`, "want 2, got 3")
	contains(t, w.digestOf("stuck"), `fails the check "test" too`)

	w.ada.do(reviseCall, first, "b", "b", oneFile, baseFails)
	w.owner.sees("1", "count(*) FROM card_attention")
	passed := w.ada.do(reviseCall, first, "b", "b", oneFile, passes)
	equal(t, passed["status"]+" "+passed["result"], "review It works.")
	w.bob.sees("review", "kind FROM board_inbox()")
	w.owner.sees(second, inboxCards)

	w.owner.do("board_card_move($1, 'ready')", second)
	w.owner.do("board_reclaim()")
	w.owner.sees("failed", changeState, second)
	w.owner.sees("", inboxCards)
}

func TestNewHeadNeedsNewApprovals(t *testing.T) {
	w := newShop(t, ", reviewer => 'ann'")
	card := w.shopCard()
	w.submit(card, passes)
	seen := w.ann.value("id FROM board_inbox()")
	w.ada.do(reviseCall, card, "b", "c", oneFile, passes)
	w.ann.refused(conflict, "board_inbox_resolve($1, 'approve')", seen)
	w.ann.do("board_inbox_resolve($1, 'approve')", w.ann.value("id FROM board_inbox()"))
	w.owner.sees("queued", changeState, card)
	w.owner.sees("landing", waitKinds, card)

	w.ada.do(reviseCall, card, "c", "c", oneFile, passes)
	w.owner.sees("queued", changeState, card)
	w.ada.do(reviseCall, card, "c", "d", oneFile, passes)
	w.owner.sees("review ann committed to its branch.", "state || ' ' || note FROM card_changes")
	w.ann.sees("review", "kind FROM board_inbox()")
	w.ada.sees("", "fence FROM board_landing_claim('shop')")

	equal(t, w.ada.do(reviseCall, card, "d", "e", oneFile, fails)["status"], "ready")
	contains(t, w.ada.value("board_card_context($1)", card), "ann committed to its branch.", "want 2, got 3")
	w.ann.sees("", inboxCards)
}

func TestReviseIsACompareAndSwapForLanes(t *testing.T) {
	w := newShop(t, "")
	card := w.shopCard()
	w.ada.refused(conflict, reviseCall, card, "b", "c", oneFile, passes)
	w.submit(card, passes)
	w.ada.refused(conflict, reviseCall, card, "d", "c", oneFile, passes)
	w.ada.refused(invalid, reviseCall, card, "b", "c", oneFile, "[]")
	w.owner.refused(forbidden, reviseCall, card, "b", "c", oneFile, passes)
	_, worker := w.claimInShop(w.shopCard())
	worker.refused(forbidden, reviseCall, card, "b", "c", oneFile, passes)
	worker.refused(forbidden, "board_repo_report('shop', 'ready')")

	w.land("pushing", "", passes, card)
	w.ada.refused(conflict, reviseCall, card, "b", "c", oneFile, passes)
	w.land("returned", "It conflicts.", "[]", card)
	w.ada.refused(conflict, reviseCall, card, "b", "c", oneFile, passes)

	w.submit(card, passes)
	emptied := w.ada.do(reviseCall, card, "b", "c", "[]", "[]")
	equal(t, emptied["status"]+" "+emptied["changed_nothing"], "done t")
	w.owner.sees("", changeState, card)
}

func TestCardThatChangedNothingSaysSo(t *testing.T) {
	w := newShop(t, "")
	work := w.ann.do("board_card_create(title => 'Work', assignee => 'ada', repo => 'shop')")["id"]
	spec := w.ann.do("board_card_create(title => 'Spec', assignee => 'ada', repo => 'shop', kind => 'spec')")["id"]
	recurring := w.ann.do(`board_schedule_create('0 7 * * *', '{"title": "Triage", "assignee": "ada", "repo": "shop"}') s, board_schedule_run(s.id) r`)["id"]
	for _, card := range []string{work, spec, recurring} {
		equal(t, w.ada.do(submitCall, card, w.handIn(card, "It was so already."), "a", "[]", "[]")["changed_nothing"], "t")
	}
	w.ann.sees(work, inboxCards)
	w.owner.sees("", inboxCards)
	contains(t, w.digestOf("finished"), "It changed nothing. It was so already.")

	equal(t, w.ann.do("board_card_move($1, 'ready')", work)["changed_nothing"], "")
	w.ann.sees("", inboxCards)
}

func TestCardThatHadLandedIsDoneWithNoReview(t *testing.T) {
	w := newShop(t, ", reviewer => 'bob'")
	card := w.shopCard()
	w.submit(card, passes)
	w.bob.do("board_card_redo($1, 'Again')", card)
	run, _ := w.claimInShop(card)
	done := w.ada.do("board_change_submit($1, $2, repeat('a', 40), repeat('c', 40), landed_commit => repeat('d', 40))", card, run)
	equal(t, done["status"]+done["changed_nothing"], "done")
	w.owner.sees("landed "+strings.Repeat("d", 40), "state || ' ' || landed_commit FROM card_changes")
	contains(t, w.owner.value("note FROM card_changes"), "landed already")
	w.owner.sees("archived", "status FROM cards WHERE kind = 'review'")
}

func TestFlakyChecksAreCountedOnceEach(t *testing.T) {
	w := newShop(t, "")
	first, second := w.shopCard(), w.shopCard()
	const flaky = `[{"name": "%s", "passed": true, "flaky": true, "seconds": 1.5}]`
	w.submit(first, fmt.Sprintf(flaky, "unit"))
	w.submit(second, passes)
	w.land("pushing", "", fmt.Sprintf(flaky, "unit"), first)
	w.land("pushing", "", fmt.Sprintf(flaky, "e2e"), first, second)
	w.land("landed", "", fmt.Sprintf(flaky, "e2e"), first, second)
	equal(t, w.digestOf("flaky"), `The check "e2e" failed, and then passed. The check "unit" failed, and then passed.`)
}

func TestHandedInRunOutlastsItsBudgetAndCap(t *testing.T) {
	w := newShop(t, "")
	w.owner.do("board_cap_set(1)")
	card := w.owner.do(`board_card_create(title => 'x', assignee => 'ada', repo => 'shop', contract => '{"budget": {"tokens": 10, "minutes": 5}}')`)["id"]
	run := w.handIn(card, "It works.")
	w.db.exec("UPDATE card_runs SET claimed_at = now() - interval '1 hour'")
	w.ada.sees("f", "stop FROM board_card_heartbeat($1, 500, run => $2, cost_usd => 2)", card, run)
	w.owner.sees("0", "board_reclaim()")
	equal(t, w.ada.do(submitCall, card, run, "b", oneFile, passes)["status"], "review")
}

func TestReportThatWasNeverJudgedGoesToTheNextSubmission(t *testing.T) {
	w := newShop(t, "")
	card := w.shopCard()
	w.ada.do("board_card_release($1, run => $2, trouble => 'repo')", card, w.handIn(card, "The first report."))
	w.owner.sees("0 f", "c.failures || ' ' || left(a.paused::text, 1) FROM cards c JOIN org_agents a ON a.name = c.assignee")
	run, _ := w.claimInShop(card)
	equal(t, w.ada.do(submitCall, card, run, "b", oneFile, passes)["result"], "The first report.")

	w.owner.do("board_card_redo($1, 'Again')", card)
	run, _ = w.claimInShop(card)
	equal(t, w.ada.do(submitCall, card, run, "c", oneFile, passes)["result"], "")
}

func TestCheckThatHangsIsStuck(t *testing.T) {
	w := newShop(t, "")
	run := w.handIn(w.shopCard(), "It works.")
	w.owner.sees("", "kind FROM board_stuck()")
	w.db.exec("UPDATE card_runs SET quiet_since = quiet_since - interval '11 minutes'")
	w.ada.do("board_run_log_append($1, '')", run)
	w.owner.sees("silent_check", "kind FROM board_stuck()")
	w.ada.do("board_run_log_append($1, 'ok')", run)
	w.owner.sees("", "kind FROM board_stuck()")
}

func TestAChangeThatMayTouchBoardYAMLNeedsAPersonWhateverItsLaneSays(t *testing.T) {
	w := newShop(t, "")
	const submit = `board_change_submit($1, $2, repeat('a', 40), repeat('b', 40), files => $3, file_count => $4, checks => $5, needs_person => false)`
	for _, change := range []struct{ files, count, needsPerson string }{
		{`[{"path": "ops/Board.yml"}]`, "1", "t"},
		{`[{"path": "old.yaml", "old_path": "board.yaml"}]`, "1", "t"},
		{oneFile, "2", "t"}, // One of its files is not listed.
		{`[{"path": "dashboard.yaml"}]`, "1", "f"},
	} {
		card := w.shopCard()
		w.ada.do(submit, card, w.handIn(card, "Done."), change.files, change.count, passes)
		w.owner.sees(change.needsPerson, "needs_person FROM card_changes WHERE card_id = $1", card)
	}
}
