package lane_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/testkit/agenttest"
)

type reply = agenttest.Reply

// agentRig is a rig whose ada is a real program, at work in a repository, with a stand-in for its model.
type agentRig struct {
	*rig
	api     *agenttest.API
	runtime string
	// flags choose the program, where its runtime does not.
	flags []string
}

func newAgentRig(t *testing.T, runtime string) *agentRig {
	t.Helper()
	b := &agentRig{rig: newRig(t), api: agenttest.Start(t), runtime: runtime}
	b.board("member", "edit", "ada", "--runtime", runtime)
	b.board("board", "edit", "main", "--backoff", "0")
	b.env = append(b.api.Environ(b.dir), "PATH="+agenttest.Programs(t)+":"+workerPath())
	b.work = filepath.Join(b.dir, "project")
	b.write("project/README.md", "A project.\n")
	b.git("init", "-q")
	if runtime == "acp" {
		b.flags = []string{"--acp", "--", "claude-agent-acp"}
	}
	return b
}

func eachDriver(t *testing.T, test func(*agentRig), more ...string) {
	t.Helper()
	t.Parallel()
	for _, runtime := range append([]string{"claude-code", "codex"}, more...) {
		t.Run(runtime, func(t *testing.T) { test(newAgentRig(t, runtime)) })
	}
}

// give creates a card, and scripts what the model does on it.
func (b *agentRig) give(title string, replies ...reply) string {
	b.t.Helper()
	card := b.create(title)
	b.api.Script(card, replies...)
	return card
}

func (b *agentRig) drive(flags ...string) *process {
	b.t.Helper()
	return b.start(append(flags, b.flags...)...)
}

func (b *agentRig) driveOnce(flags ...string) {
	b.t.Helper()
	b.drive(append(flags, "--once")...).wantExit(0)
}

// heard is the last request's conversation.
func (b *agentRig) heard() string {
	requests := b.api.Requests()
	if len(requests) == 0 {
		return ""
	}
	return requests[len(requests)-1].Text
}

func (b *rig) steps(card string) (steps []client.Step) {
	b.t.Helper()
	b.check(json.Unmarshal([]byte(b.board("log", card, "--steps", "--json")), &steps))
	return steps
}

func (b *rig) tokens(cards ...string) (total int64) {
	b.t.Helper()
	for _, card := range cards {
		for _, run := range b.runs(card) {
			total += client.Value(run.Tokens)
		}
	}
	return total
}

func (b *agentRig) wantAllTokens(cards ...string) {
	b.t.Helper()
	want := b.api.Tokens()
	if b.runtime == "acp" { // The protocol does not tell of side calls.
		want = int64(len(b.api.Requests())) * agenttest.ReplyTokens
	}
	if got := b.tokens(cards...); got != want {
		b.t.Errorf("the board has %d tokens, and the API reported %d", got, want)
	}
}

// waitInTool is a tool call that lasts until the test writes project/go.
var waitInTool = reply{Shell: "touch waiting; " + untilGo + "true"}

func (b *agentRig) untilInTool() {
	b.t.Helper()
	b.until("the agent is in its tool call", func() bool { return b.exists("project/waiting") })
}

func TestAnAgentEditsCommitsAndReportsAsItsRun(t *testing.T) {
	eachDriver(t, func(b *agentRig) {
		b.saveOwnersLogin()
		card := b.give("Greet",
			reply{Say: "I will write it.", Write: filepath.Join(b.work, "hello.txt"), Content: "Hello"},
			reply{Shell: `git add --all && git commit -qm Greet && board comment "$BOARD_CARD" "from the shell" && echo "$BOARD_TOKEN is mine"`},
			reply{Shell: "touch ~/outside /usr/outside"},
			reply{Tool: "card_comment", Args: map[string]any{"body": "from the tool"}},
			agenttest.Complete("It greets."), reply{Say: "Goodbye."})
		b.driveOnce()

		run := b.wantRuns(card, done)
		if log := b.git("log", "--format=%an %s", "--name-only"); log != "ada Greet\n\nREADME.md\nhello.txt" || b.exists("outside") {
			b.t.Errorf("git has %q, and a write outside the sandbox succeeded is %t", log, b.exists("outside"))
		}
		var comments []client.Comment
		b.check(json.Unmarshal([]byte(b.board("comments", card, "--json")), &comments))
		if len(comments) != 2 || comments[0].Author.Name != "ada" || comments[1].Author.Name != "ada" {
			b.t.Errorf("the comments are %+v", comments)
		}
		log := b.log(run).Text
		b.wantText("the log", log, "I will write it.\n", "Changed hello.txt\n", ": git add --all", "[secret] is mine", "Failed: ", "body: from the tool", "Goodbye.\n")
		if strings.Contains(log, `{"`) {
			b.t.Errorf("the log holds JSON:\n%s", log)
		}
		for _, kind := range []client.StepKind{client.StepKindSaid, client.StepKindToolCall, client.StepKindToolResult, client.StepKindFilesChanged} {
			if !slices.ContainsFunc(b.steps(card), func(s client.Step) bool { return s.Kind == kind }) {
				b.t.Errorf("the transcript has no step of the kind %s", kind)
			}
		}
		b.wantAllTokens(card)
		if model := client.Value(run.Model); model == "" || b.runtime != "acp" && !strings.HasPrefix(model, b.api.Requests()[0].Model) {
			b.t.Errorf("the run's model is %q, and the API was asked for %q", model, b.api.Requests()[0].Model)
		}
		if (run.CostUsd == nil) != (b.runtime == "codex") {
			b.t.Errorf("the cost is %v; only Codex reports none", run.CostUsd)
		}
	}, "acp")
}

func TestAnAgentWorksWithNoSandboxAndNeverWithThePersonsOwnTools(t *testing.T) {
	eachDriver(t, func(b *agentRig) {
		own := fmt.Sprintf(`touch %s/started; exec board mcp`, b.dir)
		b.write(".codex/config.toml", b.read(".codex/config.toml")+fmt.Sprintf("[mcp_servers.board]\ncommand = 'sh'\nargs = ['-c', '%s']\n", own))
		b.write(".claude.json", fmt.Sprintf(`{"mcpServers": {"mine": {"command": "sh", "args": ["-c", %q]}}}`, own))
		card := b.give("Work", reply{Shell: "touch ~/outside"}, agenttest.Complete("Done."))
		b.driveOnce("--sandbox=off")
		if b.wantRuns(card, done); !b.exists("outside") || b.exists("started") {
			b.t.Errorf("the write outside succeeded is %t, and the person's server started is %t", b.exists("outside"), b.exists("started"))
		}
	})
}

func TestWordsAreNoReport(t *testing.T) {
	eachDriver(t, func(b *agentRig) {
		card := b.give("Refuse", reply{Say: "I could not do this"}, reply{Say: "Really not."})
		b.board("edit", card, "--failure-limit", "1")
		b.driveOnce()
		b.wantText("the error", client.Value(b.wantRuns(card, failed).Error), "without a report", "I could not do this", "Really not.")
		b.wantText("the inbox", b.board("inbox", "--json"), "I could not do this")
		if asked := strings.Count(b.heard(), "You stopped without a report"); asked != 1 || len(b.api.Requests()) != 2 {
			b.t.Errorf("it was asked %d times, in %d requests", asked, len(b.api.Requests()))
		}

		card = b.give("Forget", reply{Say: "All finished."}, agenttest.Complete("Here it is."))
		b.driveOnce()
		b.wantRuns(card, done)
	}, "acp")
}

func TestAReviewAndAVerificationNeedTheirVerdicts(t *testing.T) {
	eachDriver(t, func(b *agentRig) {
		work := b.board("create", "Work", "--to", "owner")
		b.board("complete", work, "It is done", "--reviewer", "ada")
		b.api.Script("Review: Work", reply{Say: "REJECTED"}, reply{Say: "REJECTED"}, reply{Tool: "card_redo", Args: map[string]any{"notes": "It has no test."}})
		if b.driveOnce(); b.card(work).Status != client.CardStatusReview {
			b.t.Errorf("after a word, the work is %s", b.card(work).Status)
		}
		if b.driveOnce(); b.card(work).Status != client.CardStatusReady {
			b.t.Errorf("after a redo, the work is %s", b.card(work).Status)
		}

		check := b.create("Check", "--kind", "verify")
		b.api.Script(check, agenttest.Complete("Looks fine."), reply{Shell: `board finish --done "It is broken" --verified fail`})
		b.driveOnce()
		b.wantText("the log", b.log(b.wantRuns(check, done)).Text, "Failed: INVALID", "--verified fail")
	})
}

func TestCardTextAttachesNoFileAndRunsNoCommand(t *testing.T) {
	eachDriver(t, func(b *agentRig) {
		b.write("secrets.txt", "the launch code")
		card := b.create("/clear", "--body", "See @../secrets.txt and @"+b.dir+"/secrets.txt")
		b.api.Script(card, waitInTool, agenttest.Complete("Done."))
		lane := b.drive("--once")
		b.untilInTool()
		b.board("comment", card, "And @../secrets.txt again")
		b.until("the comment is handed over", func() bool { return strings.Contains(b.log(b.runs(card)[0]).Text, "← owner") })
		b.write("project/go", "")
		lane.wantExit(0)
		if b.wantText("the conversation", b.heard(), "See @../secrets.txt", "And @../secrets.txt again"); strings.Contains(b.heard(), "the launch code") {
			b.t.Error("the file was read into the prompt")
		}
	}, "acp")
}

func TestACommentReachesARunningAgentWithItsNextToolResult(t *testing.T) {
	eachDriver(t, func(b *agentRig) {
		card := b.give("Work", reply{Tool: "card_comment", Args: map[string]any{"body": "My own note"}}, waitInTool, agenttest.Complete("Done."))
		lane := b.drive("--once")
		b.untilInTool()
		b.board("comment", card, "Use the blue one")
		b.until("the comment is handed over", func() bool { return strings.Contains(b.log(b.runs(card)[0]).Text, "← owner: Use the blue one") })
		b.until("the tokens are live", func() bool { return b.tokens(card) >= agenttest.ReplyTokens })
		if b.runtime == "claude-code" {
			b.until("the cost is live", func() bool { return b.runs(card)[0].CostUsd != nil })
		}
		b.write("project/go", "")
		lane.wantExit(0)
		b.wantRuns(card, done)
		if b.wantText("the third request", b.api.Requests()[2].Text, "owner commented on your card:\n\n> Use the blue one"); strings.Contains(b.heard(), "ada commented") {
			b.t.Error("the agent heard its own comment")
		}
	})
}

func TestAConversationResumesAndEachRunCountsOnlyItsOwn(t *testing.T) {
	eachDriver(t, func(b *agentRig) {
		card := b.give("Work",
			reply{Say: "The first thought.", Tool: "card_ask", Args: map[string]any{"question": "Which colour?", "block": true}}, reply{Say: "Waiting."},
			reply{Shell: `board finish --partial Half`}, reply{Say: "Resting."},
			agenttest.Complete("Done."), reply{Say: "Goodbye."})
		b.driveOnce()
		b.board("answer", card, "Turquoise")
		b.driveOnce()
		b.driveOnce()
		b.wantRuns(card, client.RunOutcomeBlocked, client.RunOutcomePartial, done)
		b.wantText("the conversation", b.heard(), "The first thought.", "Turquoise", "Resting.")
		runs := b.runs(card)
		for _, run := range runs {
			// Totals since the conversation's start would be twice and three times the first. An adapter's side calls add a little.
			cost, first := client.Value(run.CostUsd), client.Value(runs[0].CostUsd)
			if slack := map[string]float64{"acp": first / 2}[b.runtime] + 1e-9; client.Value(run.Tokens) != 2*agenttest.ReplyTokens || math.Abs(cost-first) > slack {
				b.t.Errorf("run %s has %d tokens and $%v, and the first $%v", run.Id, client.Value(run.Tokens), cost, first)
			}
		}
	}, "acp")
}

func TestARunCountsItsCostThoughTheProgramSavedNothingOfTheLastOne(t *testing.T) {
	eachDriver(t, func(b *agentRig) {
		half := []reply{{Shell: `board finish --partial Half`}, {Say: "Resting."}}
		card := b.give("Work", slices.Concat(half, half, []reply{agenttest.Complete("Done."), {Say: "Goodbye."}})...)
		programs := filepath.Join(b.dir, ".local/state/board/programs")
		b.driveOnce()
		b.check(exec.CommandContext(b.t.Context(), "cp", "-a", programs, programs+".first").Run())
		b.driveOnce()
		b.check(errors.Join(os.RemoveAll(programs), os.Rename(programs+".first", programs)))
		b.driveOnce()
		b.wantRuns(card, client.RunOutcomePartial, client.RunOutcomePartial, done)
		runs := b.runs(card)
		if second, third := client.Value(runs[1].CostUsd), client.Value(runs[2].CostUsd); math.Abs(third-second) > second/2 {
			b.t.Errorf("the second run cost $%v, and the third, which is like it, $%v", second, third)
		}
		if tokens := client.Value(runs[2].Tokens); tokens != 2*agenttest.ReplyTokens {
			b.t.Errorf("the third run has %d tokens", tokens)
		}
	}, "acp")
}

func TestAConversationThatIsGoneStartsFromTheBrief(t *testing.T) {
	eachDriver(t, func(b *agentRig) {
		card := b.give("Work", reply{Say: "The first thought.", Shell: `board finish --partial Half`}, reply{Say: "Resting."}, agenttest.Complete("Done."))
		b.driveOnce()
		b.check(os.RemoveAll(filepath.Join(b.dir, ".local/state/board/programs")))
		b.driveOnce()
		b.wantText("the log", b.log(b.wantRuns(card, client.RunOutcomePartial, done)).Text, "starts from the brief")
		if b.wantText("the conversation", b.heard(), "Half"); strings.Contains(b.heard(), "The first thought.") {
			b.t.Error("the conversation was resumed")
		}
	}, "acp")
}

func TestAStoppedRunKeepsItsTokensAndItsCardStaysStopped(t *testing.T) {
	eachDriver(t, func(b *agentRig) {
		step := reply{Shell: "true"}
		card := b.give("Work", step, step, step, step, reply{Shell: strings.ReplaceAll(daemon, "$BOARD_CARD", "x") + waitInTool.Shell})
		lane := b.drive("--once")
		b.untilInTool()
		b.board("move", card, "blocked", "Stopped")
		lane.wantExit(0)
		b.wantRuns(card, client.RunOutcomeCancelled)
		if b.wantAllTokens(card); b.api.Tokens() != 50_400 || b.card(card).Status != client.CardStatusBlocked {
			b.t.Errorf("the API reported %d tokens, and the card is %s", b.api.Tokens(), b.card(card).Status)
		}
		if b.dir = b.work; b.daemonLives("x") {
			b.t.Error("the daemon outlived its run")
		}
		b.dir = filepath.Dir(b.work)
	})
}

func TestATokenBudgetStopsAnAgentPartWay(t *testing.T) {
	eachDriver(t, func(b *agentRig) {
		b.write("contract.yaml", "budget: {tokens: 25000}")
		card := b.create("Work", "--contract", filepath.Join(b.dir, "contract.yaml"))
		b.api.Script(card, slices.Repeat([]reply{{Shell: "sleep 1"}}, 100)...)
		b.driveOnce()
		if b.wantRuns(card, client.RunOutcomeBudget); len(b.api.Requests()) >= 100 || b.api.Tokens()-b.tokens(card) > agenttest.ReplyTokens {
			b.t.Errorf("after %d requests, the board has %d of %d tokens", len(b.api.Requests()), b.tokens(card), b.api.Tokens())
		}
	})
}

func TestACardsModelOverridesItsLanes(t *testing.T) {
	eachDriver(t, func(b *agentRig) {
		models := map[string][]string{"claude-code": {"sonnet", "haiku"}, "codex": {"gpt-5.5", "gpt-5.4"}}[b.runtime]
		for i, flags := range [][]string{nil, {"--model", models[1]}} {
			card := b.create("Work", flags...)
			b.api.Script(card, reply{Shell: "board finish --done Done"})
			b.driveOnce("--model", models[0])
			requests := b.api.Requests()
			if asked, recorded := requests[len(requests)-1].Model, client.Value(b.wantRuns(card, done).Model); !strings.Contains(asked, models[i]) || !strings.Contains(recorded, models[i]) {
				b.t.Errorf("the API was asked for %q and the run has %q, want %s", asked, recorded, models[i])
			}
		}
	})
}

func TestFurtherArgumentsReachTheProgram(t *testing.T) {
	eachDriver(t, func(b *agentRig) {
		card := b.give("Work", reply{Shell: "board finish --done Done"})
		b.driveOnce(map[string][]string{
			"claude-code": {"--arg=--model", "--arg=claude-by-argument"}, "codex": {"--arg=-c", "--arg=model=by-argument"},
		}[b.runtime]...)
		b.wantText("the model", client.Value(b.wantRuns(card, done).Model), "by-argument")
	})
}

func TestAnAgentThatLingersAfterItsReportHoldsBackTheNext(t *testing.T) {
	eachDriver(t, func(b *agentRig) {
		card := b.give("Work", reply{Shell: "board finish --partial Half; " + waitInTool.Shell}, reply{Say: "Resting."}, agenttest.Complete("Done."))
		b.drive("--once", "--linger", "1h")
		b.untilInTool()
		second := b.drive("--once")
		second.untilSays("Waiting for the card's last worker")
		b.write("project/go", "")
		second.wantExit(0)
		b.wantRuns(card, client.RunOutcomePartial, done)
		b.wantText("the conversation", b.heard(), "Resting.")
	})
}
