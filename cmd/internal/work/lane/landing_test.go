package lane_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agentboard/cmd/internal/client"
)

func TestSixteenWaitingChangesLandWithOneRunOfTheChecks(t *testing.T) {
	b := newRepoRig(t, "reviewer: owner")
	b.open()
	var cards []string
	for i := range 16 {
		cards = append(cards, b.give(fmt.Sprint("Add ", i), fmt.Sprint("touch file", i)))
	}
	b.queueTogether(cards...)
	for _, card := range cards {
		b.untilStatus(card, client.CardStatusDone)
	}
	if runs := strings.Fields(b.read("notes/checked")); len(runs) != 1 || runs[0] != b.in(b.home, "rev-parse", "main") {
		t.Errorf("the checks ran on %q", runs)
	}
}

func TestTheQueueFindsTheCulpritAndLandsTheRest(t *testing.T) {
	b := newRepoRig(t, "reviewer: owner")
	b.open()
	const mend = "[ $round = 1 ] || { %s; exit; }; %s"
	cards := []string{
		b.give("Left", "touch left"), b.give("One", "echo mine > cart.txt"), b.give("Plain", "touch plain"),
		b.give("Right", fmt.Sprintf(mend, "mv right centre", "touch right")),
		b.give("Other", fmt.Sprintf(mend, "echo ours > cart.txt", "echo theirs > cart.txt")),
	}
	b.queueTogether(cards...)
	b.until("two are to be reviewed again", func() bool { return len(b.inbox()) == 2 })
	b.wantFiles("board.yaml cart.txt check.sh left plain")
	for _, item := range b.inbox() {
		b.board("resolve", item.Id, "approve")
	}
	for _, card := range cards {
		b.untilStatus(card, client.CardStatusDone)
	}
	b.wantText("the culprit's brief", b.brief(cards[3]), "fails them once merged", "Left and right disagree")
	b.wantText("the conflict's brief", b.brief(cards[4]), "It conflicts with main in:\n> cart.txt")
	b.wantRuns(cards[0], done)
	b.wantFiles("board.yaml cart.txt centre check.sh left plain")
	b.wantText("the cart", b.read("my shop/cart.txt"), "ours")
}

func TestAChangeThatKeepsFailingToLandGoesToAPerson(t *testing.T) {
	b := newRepoRig(t, "reviewer: owner")
	b.open()
	left, right := b.give("Left", "touch left"), b.give("Right", "touch right", "--failure-limit", "1")
	b.queueTogether(left, right)
	b.untilStatus(right, client.CardStatusBlocked)
	b.wantText("the inbox", b.board("inbox"), "failed to land")
}

func TestABrokenBaseCostsNoRetryAndCanBeMended(t *testing.T) {
	b := newRepoRig(t, "reviewer: owner")
	b.open()
	one, two := b.give("One", "touch one"), b.give("Two", "touch two")
	b.untilInReview(one)
	b.untilInReview(two)
	b.write("my shop/broken", "")
	b.commit(b.work, "Break it")
	b.queueTogether(one, two)
	b.untilNote(one, "fails its own checks")
	b.untilNote(two, "fails its own checks")
	if items := b.inbox(); len(items) != 1 {
		t.Errorf("the inbox has %+v", items)
	}

	b.give("Mend it", "rm broken")
	for _, card := range []string{one, two} {
		b.untilStatus(card, client.CardStatusDone)
	}
	b.wantRuns(one, done)
	if items := b.inbox(); len(items) != 0 {
		t.Errorf("the inbox still has %+v", items)
	}
}

func TestAnEditInTheWayOfTheBaseHoldsTheChangeAndIsNotLost(t *testing.T) {
	b := newRepoRig(t)
	b.write("my shop/cart.txt", "my own edit\n")
	b.open()
	b.untilStatus(b.give("Elsewhere", "touch other"), client.CardStatusDone)
	card := b.give("The same file", "echo four >> cart.txt")
	b.untilNote(card, "cart.txt")
	b.wantText("the inbox", b.board("inbox"), "main is checked out in")
	b.untilStatus(b.give("Behind it", "touch behind"), client.CardStatusDone)
	if got := b.read("my shop/cart.txt"); got != "my own edit\n" || len(b.inbox()) != 1 {
		t.Errorf("the person's file has %q, and the inbox %+v", got, b.inbox())
	}
	b.until("the edit is stashed", func() bool { // The lander's next try may have the index locked.
		_, err := b.tryIn(b.work, "stash")
		return err == nil
	})
	b.untilStatus(card, client.CardStatusDone)
}

func (b *repoRig) hook(name, script string) {
	b.t.Helper()
	b.check(os.MkdirAll(filepath.Join(b.home, "hooks"), 0o700))
	b.check(os.WriteFile(filepath.Join(b.home, "hooks", name), []byte("#!/bin/sh\n"+script), 0o700))
}

func TestARefusedPushSaysWhyAndLandsOnceItIsAllowed(t *testing.T) {
	b := newRepoRig(t, "remote: origin")
	b.hook("update", `[ $1 != refs/heads/main ] || { echo "main is protected"; exit 1; }`)
	b.open()
	card := b.give("Add it", "touch new")
	b.untilNote(card, "main is protected")
	b.hook("update", "")
	b.untilStatus(card, client.CardStatusDone)
	b.wantRuns(card, done)
}

func TestAPushFromOutsideDuringTheChecksIsKeptAndCheckedToo(t *testing.T) {
	b := newRepoRig(t, "remote: origin", "reviewer: owner")
	b.open()
	card := b.give("Add it", `echo '[ ! -e ~/notes/slow ] || { touch ~/notes/checking; until [ -e ~/notes/go ]; do sleep 0.1; done; }' >> check.sh`)
	b.untilInReview(card)
	b.write("notes/slow", "")
	b.in(b.work, "commit", "-q", "--allow-empty", "-m", "So that the merge needs checking")
	b.in(b.work, "push", "-q", "origin", "main")
	b.queueTogether(card)
	b.until("the merge is being checked", func() bool { return b.exists("notes/checking") })
	b.write("my shop/outside", "")
	b.commit(b.work, "From outside")
	b.in(b.work, "push", "-q", "origin", "main")
	b.write("notes/go", "")
	b.untilStatus(card, client.CardStatusDone)
	b.wantFiles("board.yaml cart.txt check.sh outside")
	b.wantText("the commits that were checked", b.read("notes/checked"), b.in(b.home, "rev-parse", "main"))
}
