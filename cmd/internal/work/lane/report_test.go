package lane_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/plaintext"
	"agentboard/store/pgtext"
)

const (
	done      = client.RunOutcomeDone
	failed    = client.RunOutcomeFailed
	released  = client.RunOutcomeReleased
	lost      = client.RunOutcomeLost
	cancelled = client.RunOutcomeCancelled
)

func TestAnExitIsReportedByItsCode(t *testing.T) {
	b := newRig(t)
	b.board("board", "edit", "main", "--backoff", "1h")
	for _, c := range []struct {
		script, flag string
		outcome      client.RunOutcome
		status       client.CardStatus
		report       string
	}{
		{"echo fine", "", failed, client.CardStatusScheduled, "ended without reporting"},
		{`printf 'first\nlast\r\n\n'; echo noise >&2`, "--done-on-exit", done, client.CardStatusDone, "last"},
		{"echo rate limit >&2; exit 3", "--done-on-exit", failed, client.CardStatusScheduled, "status 3.\nrate limit"},
		{"kill -9 $$", "", failed, client.CardStatusScheduled, "signal 9"},
		{"echo no key; exit 78", "", failed, client.CardStatusBlocked, "status 78.\nno key"},
		{"board finish --done mine; exit 1", "", done, client.CardStatusDone, "mine"},
		{"exit 75", "", released, client.CardStatusReady, "rate limit"},
	} {
		card := b.create(c.script)
		b.once(c.script, strings.Fields(c.flag)...)
		run := b.wantRuns(card, c.outcome)
		report := client.Value(run.Summary) + client.Value(run.Error)
		b.wantText("the report of "+c.script, report, c.report)
		got := b.card(card)
		if got.Status != c.status || (got.Failures > 0) != (c.outcome == failed) || c.outcome == done && report != c.report {
			t.Errorf("after %s the card is %s with %d failures and %q", c.script, got.Status, got.Failures, report)
		}
	}
}

func TestAWorkerThatReportedHasAMomentToExit(t *testing.T) {
	b := newRig(t)
	card := b.create("Report, then say goodbye")
	// Its lease is renewed every 3 seconds, so the lane learns of the report while the worker sleeps.
	b.once("board finish --done mine; sleep 7; echo goodbye", "--lease", "12s")
	b.wantText("the log", b.log(b.wantRuns(card, done)).Text, "goodbye")

	card = b.create("Report, then hang")
	b.once(startFamily+"board finish --done mine; wait", "--lease", "12s", "--linger", "1s")
	b.wantRuns(card, done)
	b.untilGone(b.family(card))
}

func TestACardThatAlwaysFailsStopsAtItsLimitAndStaysStopped(t *testing.T) {
	b := newRig(t)
	b.board("board", "edit", "main", "--backoff", "1s")
	card, dependency := b.create("Fail"), b.create("Meanwhile", "--to", "owner")
	b.lane(`echo try >> "$BOARD_CARD"; echo "error $(grep -c try "$BOARD_CARD")"; exit 1`)
	b.untilStatus(card, client.CardStatusBlocked)
	b.board("link", card, "--after", dependency)
	b.board("move", dependency, "done")

	// The lane would take the older card first, if it could.
	b.untilStatus(b.create("Later", "--failure-limit", "1"), client.CardStatusBlocked)
	b.wantRuns(card, failed, failed, failed)
	b.wantText("the block", client.Value(b.card(card).BlockReason), "error 3")
}

func TestARateLimitPausesOneAgentAndWorkResumesUnaided(t *testing.T) {
	b := newRig(t)
	b.member("grace")
	b.token = b.member("dispatcher", "--role", "dispatch")
	var cards []string
	for i := range 50 {
		answer, err := client.CardCreate(t.Context(), b.owner, client.CardCreateInput{Title: fmt.Sprint(i), Assignee: new([]string{"ada", "grace"}[i%2])})
		b.check(err)
		cards = append(cards, answer.CardCreate.Card.Id)
	}
	const wait = 6 * time.Second
	b.lane(`if mkdir limited; then exit 75; fi`, "--done-on-exit", "--rate-limit-wait", wait.String())
	for _, card := range cards {
		b.untilStatus(card, client.CardStatusDone)
	}

	b.wantRuns(cards[0], released, done)
	limited := b.runs(cards[0])[0]
	resumed := limited.ClaimedAt.Add(wait)
	for i, card := range cards {
		runs := b.runs(card)
		if last := runs[len(runs)-1]; i%2 == 0 && last.ClaimedAt.Before(resumed) {
			t.Errorf("ada got a card at %s, during a pause until %s", last.ClaimedAt, resumed)
		}
	}
	if !b.wantRuns(cards[1], done).ClaimedAt.Before(b.runs(cards[0])[1].ClaimedAt) {
		t.Error("grace waited for ada")
	}
}

func TestAnyBytesCloseARunAndWhatChangedIsMarked(t *testing.T) {
	b := newRig(t)
	b.write("report", "`touch oops` 🎉 "+strings.Repeat("é", 500_000)+" \x00 \xff `end` 🎉")
	for _, c := range []struct {
		script  string
		outcome client.RunOutcome
	}{
		{"board finish --done - < report; cat report", done},
		{"cat report", done},
		{"cat report; exit 78", failed},
	} {
		card := b.create(c.script)
		b.once(c.script, "--done-on-exit")
		run := b.wantRuns(card, c.outcome)
		b.wantText("the report of "+c.script, client.Value(run.Summary)+client.Value(run.Error), " cut", "é \uFFFD \uFFFD `end` 🎉", "were replaced")
		if log := b.log(run); !strings.HasSuffix(log.Text, pgtext.Clean(b.read("report"))) || !log.Ended {
			t.Errorf("the log of %s is not the whole output: %s", c.script, plaintext.CutMiddle(log.Text, 200))
		}
	}
}

func TestABudgetCrossedInASecondRunStopsThatWorker(t *testing.T) {
	b := newRig(t)
	b.write("contract.yaml", "budget: {tokens: 1000}")
	card := b.create("Spend", "--contract", "contract.yaml")
	b.lane(`
		reply() { echo '{"type":"assistant","message":{"id":"'$1'","usage":{"input_tokens":200,"output_tokens":100}}}'; }
		if [ -e first ]; then `+startFamily+`fi
		reply a; reply a; reply b; reply b
		if mkdir first; then
			board finish --partial "Half way"
			echo '{"type":"result","total_cost_usd":0.25}'
			exit
		fi
		wait`, "--usage", "claude-code")
	b.untilStatus(card, client.CardStatusBlocked)
	b.wantRuns(card, client.RunOutcomePartial, client.RunOutcomeBudget)
	b.wantText("the block", client.Value(b.card(card).BlockReason), "1200 of 1000 tokens")
	b.untilGone(b.family(card))
	// The first worker's cost came after its own report.
	if run := b.runs(card)[0]; client.Value(run.CostUsd) != 0.25 || client.Value(run.Turns) != 2 {
		t.Errorf("the first run cost %v in %d turns", client.Value(run.CostUsd), client.Value(run.Turns))
	}
}

func TestSecretsAreMaskedInLogsAndReports(t *testing.T) {
	b := newRig(t)
	b.write("agents/ada.env", "DEPLOY='first line of it\nsecond line of it'\nDB_PASSWORD=hunt\nGIT_AUTHOR_NAME='Ada the agent'\nNODE_ENV=production\nSTAGE=development")
	card := b.create("Leak")
	b.once(`echo "$NODE_ENV $STAGE $GIT_AUTHOR_NAME: $BOARD_TOKEN, $DEPLOY, $DB_PASSWORD"
		printf %s "$BOARD_TOKEN" | cut -c -9 | tr -d '\n'; sleep 1; printf %s "$BOARD_TOKEN" | cut -c 10-; exit 78`, "--env-dir", "agents")
	run := b.wantRuns(card, failed)
	const want = "production development Ada the agent: [secret], [secret], [secret]\n[secret]"
	b.wantText("the log", b.log(run).Text, want)
	b.wantText("the error", client.Value(run.Error), want)
}

func TestAResultMarkedAsAnErrorIsAFailureInPlainWords(t *testing.T) {
	b := newRig(t)
	for usage, line := range map[string]string{
		"claude-code": `{"type":"result","subtype":"success","is_error":true,"result":"Out of credit"}`,
		"codex":       `{"type":"turn.failed","error":{"message":"Out of credit"}}`,
	} {
		card := b.create(usage, "--failure-limit", "1")
		b.once("echo '"+line+"'", "--usage", usage, "--done-on-exit")
		if report := client.Value(b.wantRuns(card, failed).Error); report != "The worker's result is marked as an error.\nOut of credit" {
			t.Errorf("the error is %q", report)
		}
	}
}

func TestAPlainCommandsResumedConversationIsCountedOnce(t *testing.T) {
	b := newRig(t)
	card := b.create("Work")
	for total := 1; total <= 3; total++ {
		b.once(fmt.Sprintf(`echo '{"type":"result","session_id":"a","total_cost_usd":%d,"modelUsage":{"m":{"inputTokens":%[1]d00}}}'
			board finish --partial More`, total), "--usage", "claude-code")
	}
	for _, run := range b.runs(card) {
		if cost, tokens := client.Value(run.CostUsd), client.Value(run.Tokens); cost != 1 || tokens != 100 {
			t.Errorf("run %s cost $%v and %d tokens", run.Id, cost, tokens)
		}
	}
}
