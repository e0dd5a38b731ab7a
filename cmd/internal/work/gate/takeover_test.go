package gate_test

import (
	"fmt"
	"os"
	"slices"
	"testing"

	"agentboard/cmd/internal/client"
)

func (r *rig) steppedIn(id string) client.SteppedIn {
	r.t.Helper()
	card, err := client.SteppedInCard(r.t.Context(), r.owner, id)
	r.check(err)
	return card
}

func (r *rig) takeOver(card string) (dir string) {
	r.t.Helper()
	dir, err := r.gate.TakeOver(r.t.Context(), r.owner, r.steppedIn(card), false)
	r.check(err)
	return dir
}

func (r *rig) approveOwn(card string) error {
	change, err := r.gate.PushForApproval(r.t.Context(), r.steppedIn(card), "")
	if err == nil {
		_, err = client.TakeoverReport(r.t.Context(), r.owner, client.TakeoverReportInput{Card: card, Step: client.TakeoverStepApproved, Head: &change.Head})
	}
	return err
}

func TestNoEditOfAPersonsIsLeftOut(t *testing.T) {
	r := newRig(t, options{remote: true})
	card := r.give("Add it", "touch agents")
	dir := r.takeOver(card)
	for _, edit := range []struct{ script, named, undo string }{
		{"touch new", "new", "save New"},
		{"echo x >> cart; git stash -q", "stash@{0}", "git stash pop -q; save X"},
		{"git switch -qc side; touch side; save Side; git switch -q -", "the branch side", "git merge -q side"},
		{"git update-index --assume-unchanged cart; echo y >> cart", "cart", "save Y"},
	} {
		r.at(dir, edit.script)
		r.want("the second checkout", r.takeOver(card), dir)
		r.wantText("the approval's refusal", fmt.Sprint(r.approveOwn(card)), edit.named)
		r.wantText("the refusal of a move to done", fmt.Sprint(r.move(card, client.CardStatusDone, "")), "board approve")
		r.decide(card, client.InboxActionRetry)
		r.assist()
		r.wantInbox("  " + edit.named)
		r.at(dir, edit.undo)
	}

	r.at(dir, "touch late")
	r.check(r.move(card, client.CardStatusArchived, ""))
	r.assist()
	r.check(r.move(card, client.CardStatusTriage, ""))
	r.check(r.move(card, client.CardStatusReady, ""))
	r.assist()
	r.wantInbox("  late")
	r.at(dir, "save Late")
	r.check(r.move(card, client.CardStatusReady, "Add the tests."))
	r.assist()
	r.wantText("the brief", r.brief(card), "Add the tests.", "- Late", "- Side", "cart")
	r.run(card, "test -e late; touch tests")
	r.land(card)
	r.wantFiles("agents cart late new side tests")
}

func TestAPersonsOwnCommitIsCheckedAndLandsWithNoReview(t *testing.T) {
	r := newRig(t, options{})
	card := r.give("Add it", "touch agents")
	dir := r.takeOver(card)
	r.at(dir, "touch broken; git add -A; git commit -q --amend -m Mine")
	r.check(r.approveOwn(card))
	r.assist()
	r.wantInbox(`The check "test" failed`)
	r.at(dir, "git mv broken mended; save Mend")
	r.check(r.approveOwn(card))
	r.assist()
	r.wantFiles("agents cart mended")
	r.wantInbox()
	r.assist()
	if _, err := os.Stat(dir); !os.IsNotExist(err) {
		t.Errorf("the checkout of a card that has landed is still there: %v", err)
	}
}

func TestACardThatNeverRanIsTakenOverAndFollowsItsBranch(t *testing.T) {
	r := newRig(t, options{})
	card := r.create("Add it")
	dir := r.takeOver(card)
	r.wantText("the refusal", fmt.Sprint(r.approveOwn(card)), "no commit")
	r.at(dir, "touch mine; save Mine")
	r.check(r.approveOwn(card))
	r.at(dir, "touch afterwards")
	_, err := client.BoardPause(t.Context(), r.owner, client.BoardPauseInput{Board: "main"})
	r.check(err)
	r.assist()
	r.person("git switch -q board/" + card + "; touch more; save More; git switch -q main")
	r.tend()
	_, err = client.BoardResume(t.Context(), r.owner, client.BoardPauseInput{Board: "main"})
	r.check(err)
	r.land(card)
	r.assist()
	r.wantFiles("cart mine more")
	r.want("what the checkout keeps", r.at(dir, "git status --short"), "?? afterwards")
}

func TestWorkThatTheLaneRefusedIsInTheCheckoutAsEdits(t *testing.T) {
	r := newRig(t, options{remote: true})
	card := r.give("Add it", "touch wanted; head -c 21000000 /dev/zero > huge")
	dir := r.takeOver(card)
	r.wantInbox("huge")
	r.want("the edits", r.at(dir, "git status --short"), "?? huge\n?? wanted")
	r.at(dir, "rm huge; save Wanted")
	r.check(r.approveOwn(card))
	r.assist()
	r.wantFiles("cart wanted")
	r.want("the commits that had it", r.at(r.base, "git log --all --oneline -- huge"), "")
}

func TestACardThatIsTakenOverKeepsItsPlaceInAStack(t *testing.T) {
	r := newRig(t, options{stack: true})
	lower := r.give("Lower", "echo 1 > a")
	upper := r.create("Upper", lower)
	r.at(r.takeOver(upper), "cp a b; save Mine")
	r.check(r.approveOwn(upper))
	r.assist()
	r.wantChange(upper, "QUEUED b")
	r.land(lower)
	r.wantFiles("a b cart")
}

func (r *rig) preview(card string) {
	r.t.Helper()
	checkout, _, err := r.gate.CheckOutForPreview(r.t.Context(), r.steppedIn(card))
	r.check(err)
	checkout.Close()
}

func TestABranchThatWasPreviewedIsNotLeftOut(t *testing.T) {
	r := newRig(t, options{})
	card := r.give("Add it", "touch agents")
	dir := r.takeOver(card)
	r.at(dir, "git switch -qc side; touch side; save Side")
	r.preview(card)
	r.at(dir, "git switch -q -")
	r.wantText("the approval's refusal", fmt.Sprint(r.approveOwn(card)), "the branch side")
}

func TestAPreviewNamesTheEditsThatItLacks(t *testing.T) {
	r := newRig(t, options{})
	card := r.create("Add it")
	r.at(r.takeOver(card), "touch uncommitted")
	var said string
	r.gate.Say = func(format string, args ...any) { said += fmt.Sprintf(format, args...) }
	r.preview(card)
	r.wantText("what the person is told", said, "uncommitted")
}

func TestWorkThatIsPreviewedAndThenAllowedIsNotDoneAgain(t *testing.T) {
	r := newRig(t, options{})
	card := r.give("Add it", "head -c 21000000 /dev/zero > huge")
	r.run(card, "true")
	_, _, err := r.gate.CheckOutForPreview(t.Context(), r.steppedIn(card))
	r.wantText("the preview's refusal", fmt.Sprint(err), "no work on its branch")
	r.decide(card, client.InboxActionApprove)
	r.want("that the worker ran again", r.run(card, "true"), false)
}

func TestACommitThatMissedOneLandingIsInTheNext(t *testing.T) {
	t.Parallel()
	for land, commit := range map[client.Land]string{client.LandMerge: "git commit -qm Late", client.LandSquash: "git commit -q --amend -m Late"} {
		t.Run(string(land), func(t *testing.T) {
			r := newRig(t, options{land: land})
			card := r.give("Add it", "touch agents")
			dir := r.takeOver(card)
			r.check(r.approveOwn(card))
			r.at(dir, "touch late; git add late; "+commit)
			r.assist()
			r.wantFiles("agents cart")
			r.check(r.move(card, client.CardStatusReady, ""))
			r.takeOver(card)
			r.check(r.approveOwn(card))
			r.assist()
			r.wantFiles("agents cart late")
		})
	}
}

func TestACardThatIsTakenOverStaysInItsRepo(t *testing.T) {
	r := newRig(t, options{})
	card := r.create("Add it")
	r.takeOver(card)
	for _, edit := range []client.CardUpdateInput{{Card: card, Clear: []string{"repo"}}, {Card: card, Kind: new(client.CardKindVerify)}} {
		_, err := client.CardUpdate(t.Context(), r.owner, edit)
		r.wantText("the refusal", fmt.Sprint(err), "is taken over")
	}
}

func TestAPersonResolvesAStackedCardsConflictWithTheBase(t *testing.T) {
	r := newRig(t, options{stack: true})
	lower := r.give("Lower", "touch a")
	upper := r.give("Upper", "sed -i '1s/$/ agent/' cart", lower)
	r.person("touch other; sed -i '1s/$/ person/' cart; save Mine")
	r.at(r.takeOver(upper), "git merge -q main || sed -i '1,5c 1 both' cart; save Resolve")
	r.check(r.approveOwn(upper))
	r.assist()
	r.wantChange(upper, "QUEUED cart")
	r.land(lower)
	r.want("the edited lines", r.person("grep ' ' cart"), "1 both")
	r.wantFiles("a cart other")
}

func TestWorkThatComesAfterItsApprovalIsInTheInbox(t *testing.T) {
	for name, c := range map[string]struct{ script, told string }{
		"a commit":        {"touch late; save Late", "has the commit"},
		"an edit":         {"touch late", "  late"},
		"an ignored file": {"echo late >> .git/info/exclude; touch late", ""},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, options{})
			card := r.give("Add it", "touch agents")
			dir := r.takeOver(card)
			r.at(dir, "mkdir -p .git/info; touch mine; save Mine")
			r.check(r.approveOwn(card))
			r.at(dir, c.script)
			for range 3 {
				r.assist()
			}
			r.wantFiles("agents cart mine")
			r.at(dir, "test -e late")
			r.wantInbox(slices.DeleteFunc([]string{c.told}, func(text string) bool { return text == "" })...)
		})
	}
}

func TestACommitThatWasOnlyPulledIsNotTakenForWorkLeftOut(t *testing.T) {
	r := newRig(t, options{remote: true})
	card := r.give("Add it", "touch agents")
	dir := r.takeOver(card)
	r.at(dir, "touch mine; save Mine")
	r.check(r.move(card, client.CardStatusReady, ""))
	r.assist()
	r.run(card, "touch more")
	r.at(dir, "git pull -q --ff-only "+r.base+" board/"+card)
	r.land(card)
	r.assist()
	r.wantInbox()
	r.at(r.home, "test ! -e "+dir)
}
