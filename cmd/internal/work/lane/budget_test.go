package lane_test

import (
	"os"
	"path/filepath"
	"testing"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/testkit/agenttest"
)

func TestUpWithNoFileSetsADailyCapAndKeepsTheOneThatIsThere(t *testing.T) {
	b := newUpRig(t, "")
	b.check(os.Remove(filepath.Join(b.work, "board.yaml")))
	b.env = []string{"PATH=" + agenttest.Programs(t) + ":" + workerPath()}
	wantCap := func(sum string) {
		t.Helper()
		up := b.launch("up")
		up.untilSays("Give it work")
		up.ctrlC()
		up.wantExit(0)
		b.wantText("what it said", up.said(), "There is a cap of "+sum)
		b.wantText("the caps", b.board("cap", "list"), sum)
	}
	b.board("cap", "set", "--usd", "200", "--per", "day")
	wantCap("$200")
	b.board("cap", "remove")
	wantCap("$50")
	wantCap("$50")
	b.wantText("what init said", b.board("init"), "a cap of $50 a day")
	b.wantText("the file", b.read("project/board.yaml"), "{usd: 50, per: day}")
}

func TestACardWhoseCostIsUnknownHasABudgetOfTokens(t *testing.T) {
	const file = "agents:\n  ada: {runtime: shell, command: [sh, work.sh], usage: codex, once: true, done-on-exit: true}\n"
	const spend = `echo '{"type":"turn.completed","usage":{"input_tokens":11000000,"output_tokens":0}}'; `
	b := newUpRig(t, file)
	card := b.create("Work")
	run := func(script string) {
		t.Helper()
		b.write("project/work.sh", script)
		b.up(0)
	}
	run(spend + "board finish --partial Half")
	run(spend + untilGo + "true")
	b.wantRuns(card, client.RunOutcomePartial, client.RunOutcomeBudget)
	b.wantText("the inbox", b.board("inbox", "--json"), "22000000 of 20000000 tokens")

	b.board("unblock", card)
	b.write("project/board.yaml", file+"prices:\n  '*': {input: 0.01, output: 0.01}\n")
	run(spend + spend + "board finish --partial Half")
	run("true")
	b.untilStatus(card, client.CardStatusDone)
}
