package lane_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"agentboard/cmd/internal/client"
)

func TestARepoWhoseSetupFailsHoldsItsOwnCardsWithOneItem(t *testing.T) {
	b := newRepoRig(t, `setup: printf '\033[31mNo such tool\033[0m\n'; test -e tool`)
	b.in(b.dir, "init", "-q", "-b", "main", "other")
	b.write("other/a", "")
	b.commit(filepath.Join(b.dir, "other"), "Open")
	b.write("my shop/board.yaml", b.read("my shop/board.yaml")+"  other: {path: ../other}\n")
	b.launch("up").untilSays("shop cannot be worked in")
	held := []string{b.give("One", "touch one", "--repo", "shop"), b.give("Two", "touch two", "--repo", "shop")}
	b.untilStatus(b.give("Elsewhere", "touch b", "--repo", "other"), client.CardStatusDone)
	b.until("a person is told", func() bool { return len(b.inbox()) > 0 })
	if items := b.inbox(); len(items) != 1 || !strings.Contains(*items[0].Text, "\nNo such tool\n") || len(b.runs(held[0])) > 0 {
		t.Errorf("the inbox has %+v, and the card the runs %+v", items, b.runs(held[0]))
	}

	b.write("my shop/tool", "")
	b.commit(b.work, "Add the tool")
	for _, card := range held {
		b.untilStatus(card, client.CardStatusDone)
	}
	b.until("the inbox is empty", func() bool { return len(b.inbox()) == 0 })
}

func TestThePreflightIsRememberedAndAFailingCheckStopsNothing(t *testing.T) {
	b := newRepoRig(t)
	b.write("my shop/broken", "")
	b.commit(b.work, "Break it")
	first := b.launch("up")
	first.untilSays("its cards go on")
	b.wantText("what it said", first.said(), "The total is wrong")
	b.check(first.Process.Signal(syscall.SIGTERM))
	first.wantExit(0)
	checked := b.read("notes/checked")

	b.launch("up").untilSays("its cards go on")
	if now := b.read("notes/checked"); now != checked {
		t.Errorf("the base was checked again:\n%s", now)
	}
	b.untilStatus(b.give("Mend it", "rm broken"), client.CardStatusDone)
}

func TestACheckIsLiveOnTheCardAndNoCapEndsIt(t *testing.T) {
	b := newRepoRig(t, "setup: echo Setting up")
	b.open()
	card := b.give("Append", `echo once >> log; printf '%s\n' 'printf "\033[32mHalf way\033[0m\n"; until [ -e ~/notes/go ]; do sleep 0.1; done' >> check.sh
		board heartbeat --cost 2`)
	b.until("the check's output is on the card", func() bool { return len(b.runs(card)) > 0 && strings.Contains(b.board("log", card), "\nHalf way") })
	b.wantText("the log", b.board("log", card), "Setting up")
	b.board("cap", "set", "--usd", "1", "--per", "day")
	beat := client.Value(b.runs(card)[0].HeartbeatAt)
	b.until("a heartbeat has met the cap", func() bool {
		run := b.runs(card)[0]
		return run.Outcome != nil || client.Value(run.HeartbeatAt).After(beat)
	})
	b.write("notes/go", "")
	b.untilStatus(card, client.CardStatusDone)
	b.wantRuns(card, done)
}

func TestWorkThatCannotBeTakenTripsNoBreaker(t *testing.T) {
	b := newRepoRig(t)
	b.open()
	var cards []string
	for _, name := range []string{"a", "b", "c"} {
		cards = append(cards, b.give("Stash "+name, "touch "+name+"; git stash -u", "--failure-limit", "1"))
	}
	for _, card := range cards {
		b.untilStatus(card, client.CardStatusBlocked)
	}
	b.untilStatus(b.give("Go on", "touch d"), client.CardStatusDone)
}

func TestACardWithNoRepoNeverRunsInThePersonsCheckout(t *testing.T) {
	for _, sandbox := range []string{"on", "off"} {
		t.Run("with the sandbox "+sandbox, func(t *testing.T) {
			b := newRepoRig(t)
			b.write("my shop/board.yaml", strings.Replace(b.read("my shop/board.yaml"), "lease:", "sandbox: "+sandbox+", lease:", 1))
			b.commit(b.work, "Choose the sandbox")
			b.write("my shop/cart.txt", "my own edit\n")
			b.open()
			card := b.give("Anything", "echo kept > made; git commit -qam Mine; :", "--repo", "")
			b.untilStatus(card, client.CardStatusDone)
			if status := b.in(b.work, "status", "--short"); status != "M cart.txt" {
				t.Errorf("the person's checkout has:\n%s", status)
			}
			b.until("the log has ended", func() bool { return b.log(b.runs(card)[0]).Ended })
			folder := regexp.MustCompile(`which is kept: (.*)\]`).FindStringSubmatch(b.board("log", card))
			made, err := os.ReadFile(filepath.Join(folder[1], "made"))
			b.check(err)
			b.wantText("what it made", string(made), "kept")
		})
	}
}

func TestBoardUpInTheHomeFolderDoesNotOpenItToWorkers(t *testing.T) {
	b := newRig(t)
	b.token = b.server.OwnerToken
	b.write(".aws/credentials", "made-up")
	b.write("board.yaml", "agents:\n  ada: {runtime: shell, command: [sh, -c, 'cat ~/.aws/credentials; echo > ~/.bashrc; echo Looked'], done-on-exit: true, once: true}\n")
	card := b.create("Look")
	b.up(0)
	if log := b.board("log", card); !strings.Contains(log, "Looked") || strings.Contains(log, "made-up") || b.exists(".bashrc") {
		t.Errorf("the worker reached the home:\n%s", log)
	}
}

func TestAChangeThatIsApprovedWhileTheSetupFailsLandsOnceItPasses(t *testing.T) {
	b := newRepoRig(t, "reviewer: owner", "setup: test -e ~/notes/tool")
	b.write("notes/tool", "")
	up := b.open()
	card := b.give("Add it", "touch new")
	b.untilStatus(card, client.CardStatusReview)
	b.check(os.Remove(filepath.Join(b.dir, "notes/tool")))
	b.write("my shop/other", "")
	b.commit(b.work, "Move the base")
	b.give("Find the fault", "true")
	up.untilSays("shop cannot be worked in")

	b.board("approve", card)
	b.until("it is held", func() bool { return strings.Contains(client.Value(b.change(card).Note), "fails its own checks") })
	b.until("the one item is the repo's", func() bool {
		items := b.inbox()
		return len(items) == 1 && strings.Contains(*items[0].Text, "cannot be worked in")
	})
	b.write("notes/tool", "")
	b.untilStatus(card, client.CardStatusDone)
	b.wantRuns(card, done)
}
