package lane_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/testkit/agenttest"
)

func TestCodexGoesOnWhereClaudeCodeMetItsLimit(t *testing.T) {
	b := newAgentRig(t, "claude-code")
	b.token = b.server.OwnerToken
	b.write("project/board.yaml", `agents:
  ada: {runtime: claude-code}
  grace: {runtime: codex}
  lint: {runtime: shell, command: ["false"]}
repos:
  shop: {check: "test -e total"}
`)
	b.in(b.work, "checkout", "-q", "-b", "main")
	b.commit(b.work, "Open the shop")
	b.api.Script("Add it up",
		reply{Say: "The prices come first.", Shell: "echo 12 > prices"}, reply{LimitUntil: time.Now().Add(72 * time.Hour)},
		reply{Shell: "cp prices total"}, agenttest.Complete("Added up."))

	up := b.launch("up")
	up.untilSays("Give it work")
	b.board("pause", "--agent", "grace")
	card := b.create("Add it up", "--to", "any", "--repo", "shop")
	up.untilSays("ada is paused until")
	b.board("resume", "--agent", "grace")
	b.untilStatus(card, client.CardStatusDone)
	up.ctrlC()
	up.wantExit(0)

	b.wantRuns(card, released, done)
	if runs := b.runs(card); runs[0].Agent.Name != "ada" || runs[1].Agent.Name != "grace" || b.card(card).Failures != 0 {
		t.Errorf("the runs are %+v", runs)
	}
	b.wantText("the base", b.in(b.work, "show", "main:total"), "12")
	requests := b.api.Requests()
	first := slices.IndexFunc(requests, func(r agenttest.Request) bool { return strings.Contains(r.Text, "Assignee: grace") })
	b.wantText("Codex's brief", requests[first].Text, "ada worked on this card before you", "The prices come first.", "echo 12 > prices")
}

func TestACommandTakesACardForAnyAgentOnlyIfItTakesUnassignedOnes(t *testing.T) {
	b := newRig(t)
	card := b.create("Work", "--to", "any")
	b.lane("true", "--once", "--done-on-exit").wantExit(3)
	b.once("true", "--done-on-exit", "--unassigned")
	b.wantRuns(card, done)
}
