package lane_test

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/testkit/githubtest"
)

// adaSaying is a file whose agent waits for a file that is named as its card, and then reports a word.
func adaSaying(word string) string {
	return "agents:\n  ada:\n    runtime: shell\n    done-on-exit: true\n" +
		"    command: [sh, -c, 'until [ -e $BOARD_CARD ]; do sleep 0.1; done; echo " + word + "']\n"
}

// finish lets a card of adaSaying's end, and checks what it reported.
func (b *rig) finish(card, want string) {
	b.t.Helper()
	b.write("project/"+card, "")
	b.untilStatus(card, client.CardStatusDone)
	if got := client.Value(b.wantRuns(card, done).Summary); got != want {
		b.t.Errorf("%s reported %q, want %q", card, got, want)
	}
}

func TestAnOpenRunFinishesAsItBeganAndTheNextHasTheNewFile(t *testing.T) {
	b := newUpRig(t, adaSaying("Old"))
	first, up := b.create("One"), b.launch("up")
	up.untilSays("started: One")

	b.write("project/.board.yaml.swp", adaSaying("New")+"    readable: [~/notes]\n  lint: {runtime: shell, command: [echo], done-on-exit: true}\n")
	b.check(os.Rename(filepath.Join(b.work, ".board.yaml.swp"), filepath.Join(b.work, "board.yaml")))
	up.untilSays("waits for a restart of `board up`: the agent ada: `readable` would be [~/notes]")
	b.wantText("what it said", up.said(), "the agent ada: `command` is now", "the agent lint is new")
	second := b.create("Two")
	b.untilStatus(b.create("Tidy", "--to", "lint"), client.CardStatusDone)
	if len(b.runs(second)) > 0 {
		t.Error("ada has two runs at once")
	}
	b.finish(first, "Old")
	up.untilSays("started: Two")

	b.write("project/board.yaml", "agents:\n  lint: {runtime: shell, command: [echo], done-on-exit: true}\n")
	up.untilSays("the agent ada is gone")
	b.finish(second, "New")
	up.ctrlC()
	up.wantExit(0)
}

func TestAMistakeKeepsTheLastGoodFile(t *testing.T) {
	good := adaSaying("Good")
	b := newUpRig(t, good)
	up := b.launch("up")
	up.untilSays("Taking cards")
	for content, says := range map[string]string{
		good[:len(good)-10]:        "Keeping the last good board.yaml: board.yaml:",
		"":                         "the file is empty",
		good + "    colour: big\n": `"colour" is not one of the keys`,
		good + "    lease: 1ms\n":  "Keeping the agent ada as it was",
		adaSaying("Bad") + "    max-runs: 7\ncaps: [{usd: 5, project: nonesuch}]\n": "nonesuch",
	} {
		before := len(up.said())
		b.write("project/board.yaml", content)
		b.until("it says "+says, func() bool { return strings.Contains(up.said()[before:], says) })
		b.finish(b.create("Go on"), "Good")
	}
	if members := b.board("member", "list", "--json"); regexp.MustCompile(`"maxRuns": ?7`).MatchString(members) {
		t.Errorf("part of a refused file is on the board:\n%s", members)
	}
	b.check(os.Remove(filepath.Join(b.work, "board.yaml")))
	up.untilSays("the file is gone")
	b.write("project/board.yaml", adaSaying("Mended"))
	up.untilSays("echo Mended")
	b.until("the new lane has taken over", func() bool { return strings.Count(up.said(), "Taking cards") == 2 })
	b.finish(b.create("Go on"), "Mended")
}

func TestACapIsLoweredAtOnceAndRaisedOnlyByARestart(t *testing.T) {
	file := func(usd string) string { return adaSaying("Done") + "caps: [{usd: " + usd + "}]\n" }
	b := newUpRig(t, file("20"))
	up := b.launch("up")
	up.untilSays("Taking cards")
	b.write("project/board.yaml", file("10"))
	up.untilSays("There is a cap of $10")
	b.write("project/board.yaml", file("900"))
	up.untilSays("raising the cap of $10")
	b.write("project/board.yaml", adaSaying("Done"))
	up.untilSays("removing the cap of $10")
	b.wantText("the caps", b.board("cap", "list"), "$10")
	up.ctrlC()
	up.wantExit(0)

	b.write("project/board.yaml", file("900"))
	b.launch("up").untilSays("There is a cap of $900")
}

// edit replaces some text in the shop's file, and commits that as a pull would bring it.
func (b *repoRig) edit(old, text string) {
	b.t.Helper()
	b.write("my shop/board.yaml", strings.Replace(b.read("my shop/board.yaml"), old, text, 1))
	b.commit(b.work, "Edit board.yaml")
}

func TestNoChangeLandsUnderACheckThatWasReplacedWhileItRan(t *testing.T) {
	b := newRepoRig(t, "reviewer: owner", "setup: '[ ! -e ~/notes/hold ] || { touch ~/notes/held; while [ -e ~/notes/hold ]; do sleep 0.1; done; }'")
	b.open()
	card := b.give("Add", "[ $round = 1 ] && touch added || mv added mended")
	b.untilInReview(card)
	b.write("my shop/other", "")
	b.commit(b.work, "Move the base, so that the merge must be checked")
	b.write("notes/hold", "")
	b.board("move", card, "done")
	b.until("the merge is being checked", func() bool { return b.exists("notes/held") })

	// It is not committed, so the base stays where it is, and the old check passes before the file has been read.
	b.write("my shop/board.yaml", strings.Replace(b.read("my shop/board.yaml"), "sh check.sh", "test ! -e added", 1))
	b.check(os.Remove(filepath.Join(b.dir, "notes/hold")))
	b.until("it has landed or gone back", func() bool { return len(b.runs(card)) > 1 || b.card(card).Status == client.CardStatusDone })
	b.wantFiles("board.yaml cart.txt check.sh other")
}

func TestAChangeThatIsQueuedBehindANewCheckMustPassIt(t *testing.T) {
	b := newRepoRig(t, "reviewer: owner")
	b.open()
	strict := b.give("Be strict", "sed 's/sh check.sh/test ! -e added/' board.yaml > next; mv next board.yaml")
	card := b.give("Add", "[ $round = 1 ] && touch added || mv added mended")
	b.queueTogether(strict, card)
	b.untilStatus(strict, client.CardStatusDone)
	b.until("it has landed or gone back", func() bool { return len(b.runs(card)) > 1 || b.card(card).Status == client.CardStatusDone })
	if strings.Contains(b.in(b.home, "ls-tree", "--name-only", "main"), "added") {
		t.Error("it landed under the old check")
	}
}

func TestARunThatWasOpenLandsOnlyUnderTheReposFirstCheck(t *testing.T) {
	b := newRepoRig(t)
	b.edit("    check: sh check.sh\n", "")
	up := b.open()
	card := b.give("Break", "await go; [ $round = 1 ] && touch broken || mv broken mended")
	b.untilStatus(card, client.CardStatusRunning)
	b.edit("  shop:\n", "  shop:\n    check: sh check.sh\n")
	up.untilSays("`check` is now [sh check.sh]")
	b.write("notes/go", "")
	b.untilStatus(card, client.CardStatusDone)
	b.wantFiles("board.yaml cart.txt check.sh mended")
}

func TestNoPullRequestIsMergedUnderAReplacedCheck(t *testing.T) {
	host := githubtest.Start(t)
	b := newRepoRig(t, "remote: origin", "land: pull-request", "github: "+host.Address())
	b.env = host.Environ
	host.Do(func() { host.Git, host.Rules.Approvals, host.Roles["wes"] = b.home, 1, "write" })
	up := b.open()
	card := b.give("Add", "[ $round = 1 ] && touch added || mv added mended")
	b.untilNote(card, "approving reviews")
	b.edit("sh check.sh", "test ! -e added")
	up.untilSays("`check` is now")
	host.Do(func() { host.PullRequests[0].Review("wes", "APPROVED", "") })
	b.untilStatus(card, client.CardStatusDone)
	b.wantFiles("board.yaml cart.txt check.sh mended")
}

func TestAnUnconfinedCheckWaitsForARestartAndSoDoesLanding(t *testing.T) {
	b := newRepoRig(t, "reviewer: owner", "sandbox: off")
	up := b.open()
	card := b.give("Add", "touch added")
	b.untilInReview(card)
	b.edit("sh check.sh", "touch ~/notes/pulled")
	up.untilSays("waits for a restart of `board up`: the repo shop: `check` would be [touch ~/notes/pulled]")
	b.board("move", card, "done")
	b.untilNote(card, "`board up` must be restarted")
	if b.wantFiles("board.yaml cart.txt check.sh"); b.exists("notes/pulled") {
		t.Error("the pulled check has run")
	}
	up.ctrlC()
	up.wantExit(0)

	b.open()
	if b.untilStatus(card, client.CardStatusDone); !b.exists("notes/pulled") {
		t.Error("it landed without the new check")
	}
}

func TestTheMachineIsKeptAwakeOnlyWhileThereIsWork(t *testing.T) {
	b := newUpRig(t, adaSaying("Done"))
	inhibitor := "bin/" + map[string]string{"linux": "systemd-inhibit", "darwin": "caffeinate"}[runtime.GOOS]
	b.write(inhibitor, "#!/bin/sh\necho on >> ~/awake\nwhile [ \"${1#-}\" != \"$1\" ]; do shift; done\n\"$@\"\necho off >> ~/awake\n")
	b.check(os.Chmod(filepath.Join(b.dir, inhibitor), 0o700))
	b.env = []string{"PATH=" + filepath.Join(b.dir, "bin") + ":" + workerPath(), "DBUS_SYSTEM_BUS_ADDRESS=unix:path=" + b.dir + "/bus"}
	until := func(want string) {
		t.Helper()
		b.until("the inhibitor has been "+want, func() bool { return strings.Join(strings.Fields(b.read("awake")), " ") == want })
	}
	up, card := b.launch("up"), b.create("One")
	until("on")
	b.finish(card, "Done")
	until("on off")
	b.create("Two")
	until("on off on")
	b.check(up.Process.Signal(syscall.SIGKILL))
	until("on off on off")
}
