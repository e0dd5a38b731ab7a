package lane_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"agentboard/cmd/internal/client"
)

// daemon leaves the worker's session and its parent, ignores SIGTERM, and holds a lock on a file for as long as it lives.
const daemon = `(setsid flock "daemon.$BOARD_CARD" sh -c 'trap "" TERM; : > "up.$BOARD_CARD"; sleep 300' > /dev/null 2>&1 &)
	until [ -e "up.$BOARD_CARD" ]; do sleep 0.1; done
	`

// daemonLives goes by the daemon's lock, since a process in the sandbox has another id outside.
func (b *rig) daemonLives(card string) bool {
	b.t.Helper()
	file, err := os.Open(filepath.Join(b.dir, "daemon."+card))
	b.check(err)
	defer file.Close()
	return syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil
}

func (b *rig) exists(name string) bool {
	_, err := os.Lstat(filepath.Join(b.dir, name))
	return err == nil
}

func TestADaemonOutlivesNeitherItsRunNorItsLane(t *testing.T) {
	for _, flag := range []string{"--sandbox=off", "--sandbox"} {
		t.Run(flag, func(t *testing.T) {
			b := newRig(t)
			card := b.create("Exit")
			b.once(daemon, "--done-on-exit", flag)
			if b.wantRuns(card, done); b.daemonLives(card) {
				t.Error("the daemon outlived its run")
			}

			card = b.create("Stay")
			lane := b.lane(daemon+"sleep 300", flag)
			b.until("the daemon is up", func() bool { return b.exists("up." + card) })
			if !b.daemonLives(card) {
				t.Fatal("the daemon is not running")
			}
			b.check(lane.Process.Kill())
			b.until("the daemon is gone", func() bool { return !b.daemonLives(card) })
		})
	}
}

func TestASandboxedWorkerIsAskedToStopBeforeItIsKilled(t *testing.T) {
	b := newRig(t)
	card := b.create("Work")
	lane := b.lane(`trap 'sleep 0.5; echo tidied up; exit' TERM; touch started; sleep 300 & wait`, "--sandbox")
	b.until("the worker has started", func() bool { return b.exists("started") })
	b.check(lane.Process.Signal(os.Interrupt))
	lane.wantExit(0)
	b.wantText("the log", b.log(b.wantRuns(card, released)).Text, "tidied up")
}

func TestASandboxedWorkerStaysInBounds(t *testing.T) {
	b := newRig(t)
	b.saveOwnersLogin()
	b.work = filepath.Join(b.dir, "project")
	for name, content := range map[string]string{
		"project/board.yaml": "agents: {}", "project/agents/ada.env": "A=b", "project/agents/grace.env": "KEY=grace's own",
		".claude/settings.json": "{}", ".claude/.credentials.json": "old", ".codex/config.toml": "", "cache/file": "", "notes": "mine",
	} {
		b.write(name, content)
	}
	b.git("init", "-q")
	b.env = []string{"BOARD_DATA_DIR=" + b.server.DataDir}
	allowed := []string{
		"touch file", "git add --all", "git commit -qm Work", "touch /tmp/file", "touch ~/cache/new", "grep -q mine ~/notes",
		"grep -q {} $CLAUDE_CONFIG_DIR/settings.json", "touch $CODEX_HOME/state", "echo renewed > $CLAUDE_CONFIG_DIR/.credentials.json",
	}
	refused := []string{
		"touch ~/file", "echo >> ~/notes", "echo >> board.yaml", "rm board.yaml", "mv agents elsewhere", "mv .git elsewhere",
		"touch .git/hooks/pre-commit", "git config core.fsmonitor true", "echo {} > .mcp.json", "rmdir .mcp.json",
		"touch .claude/settings.json", "touch .codex/config.toml", "echo >> ~/.claude/settings.json",
		"echo >> $CLAUDE_CONFIG_DIR/settings.json", "echo >> ~/.codex/config.toml", "touch ~/.claude.json",
		"grep -q KEY agents/grace.env", "grep -q bt_ ~/.config/board/login.json", "grep -q bt_ " + b.server.DataDir + "/owner.token",
		"grep -qs 'BOARD_TOKEN=b[t]_' /proc/*/environ", "umount agents",
	}
	var script string
	for i, attempt := range append(allowed, refused...) {
		script += fmt.Sprintf("(%s) && echo could %d.\n", attempt, i)
	}
	card := b.create("Try everything")
	b.once(script+"true", "--sandbox", "--done-on-exit", "--env-dir", "agents", "--writable", "../cache")

	log := b.log(b.wantRuns(card, done)).Text
	for i, attempt := range append(allowed, refused...) {
		if could := strings.Contains(log, fmt.Sprintf("could %d.", i)); could != (i < len(allowed)) {
			t.Errorf("%s: succeeded is %t in\n%s", attempt, could, log)
		}
	}
	if author, login := b.git("log", "--format=%an"), b.read(".claude/.credentials.json"); author != "ada" || login != "renewed\n" {
		t.Errorf("the commit is by %q, and the login is %q", author, login)
	}
	for _, name := range []string{".mcp.json", ".claude", ".codex"} {
		if b.exists("project/" + name) {
			t.Errorf("%s was left in the working folder", name)
		}
	}
}

func TestAGuardLastsUntilTheLastWorkerHasEnded(t *testing.T) {
	b := newRig(t)
	slow := b.create("Slow")
	b.lane(`if mkdir first; then `+untilGo+`echo 'agents: {}' > board.yaml || echo refused; fi`, "--sandbox", "--done-on-exit", "--concurrency", "2")
	b.until("the first worker has started", func() bool { return b.exists("first") })
	b.untilStatus(b.create("Quick"), client.CardStatusDone)
	b.write("go", "")
	b.untilStatus(slow, client.CardStatusDone)
	if result := client.Value(b.card(slow).Result); result != "refused" || b.exists("board.yaml") {
		t.Errorf("the result is %q, and board.yaml holds %q", result, b.read("board.yaml"))
	}
}

func TestWithNoSandboxTheLaneSaysSoOnce(t *testing.T) {
	b := newRig(t)
	b.env = []string{"PATH=" + b.dir}
	cards := []string{b.create("One"), b.create("Two")}
	lane := b.start("--sandbox", "--done-on-exit", "--", "/bin/echo")
	b.untilStatus(cards[1], client.CardStatusDone)
	if said := lane.said(); strings.Count(said, "There is no sandbox, because bubblewrap is not installed") != 1 {
		t.Errorf("the lane said:\n%s", said)
	}
}

func TestAWorkersToolsNeverFallBackToASavedLogin(t *testing.T) {
	b := newRig(t)
	b.saveOwnersLogin()
	card := b.create("Work")
	b.once(`env -i HOME="$HOME" "$(command -v board)" mcp < /dev/null; echo "exit $?"`, "--done-on-exit")
	b.wantText("the log", b.log(b.wantRuns(card, done)).Text, "acts only as its run", "exit 4")
}

func TestASilentWorkerIsStoppedAndATalkingOneIsNot(t *testing.T) {
	b := newRig(t)
	card := b.create("Hang", "--failure-limit", "1")
	b.once("echo thinking;"+family, "--silence", "2s")
	b.wantText("the error", client.Value(b.wantRuns(card, failed).Error), "no life for 2s", "thinking")
	b.untilGone(b.family(card))

	card = b.create("Talk")
	b.once("for i in $(seq 70); do echo $i; sleep 0.1; done", "--silence", "5s", "--done-on-exit")
	b.wantRuns(card, done)
}

func TestACardsNextWorkerWaitsUntilTheLastHasGone(t *testing.T) {
	b := newRig(t)
	card := b.create("Work")
	const script = `if mkdir first; then board finish --partial Half; ` + untilGo + `echo first >> order; else echo second >> order; fi`
	b.lane(script, "--done-on-exit", "--once", "--linger", "1h")
	b.until("the first worker has reported", func() bool { return b.exists("first") && b.card(card).Status == client.CardStatusReady })
	second := b.lane(script, "--done-on-exit", "--once")
	second.untilSays("Waiting for the card's last worker")
	b.write("go", "")
	second.wantExit(0)
	if b.wantRuns(card, client.RunOutcomePartial, done); b.read("order") != "first\nsecond\n" {
		t.Errorf("the workers ended in the order %q", b.read("order"))
	}
}

func TestThreeNightsAsleepCostACardNothing(t *testing.T) {
	b := newRig(t)
	card := b.create("Work")
	lane := b.lane(`echo >> nights; [ "$(wc -l < nights)" -gt 3 ] || sleep 300`, "--lease", "4s", "--done-on-exit")
	for night := 1; night <= 3; night++ {
		b.until("the worker has started", func() bool { return len(b.read("nights")) == night })
		b.sleepThroughLease(lane, card)
	}
	b.untilStatus(card, client.CardStatusDone)
	b.wantRuns(card, lost, lost, lost, done)
	for _, run := range b.runs(card)[:3] {
		if client.Value(run.Trouble) != client.TroubleAsleep {
			t.Errorf("run %s has the trouble %q", run.Id, client.Value(run.Trouble))
		}
	}
}

// sleepThroughLease suspends a lane until the card's open run is lost.
func (b *rig) sleepThroughLease(lane *process, card string) {
	b.t.Helper()
	last := len(b.runs(card)) - 1
	b.check(lane.Process.Signal(syscall.SIGSTOP))
	b.until("the run is lost", func() bool { return client.Value(b.runs(card)[last].Outcome) == lost })
	b.check(lane.Process.Signal(syscall.SIGCONT))
	b.until("the failure is taken back", func() bool { return b.card(card).Failures == 0 })
}

func TestSecretsAreMaskedInLogsAndReports(t *testing.T) {
	b := newRig(t)
	b.write("agents/ada.env", "DEPLOY='first line of it\nsecond line of it'\nDB_PASSWORD=hunt\nGIT_AUTHOR_NAME='Ada the agent'")
	card := b.create("Leak")
	b.once(`echo "$GIT_AUTHOR_NAME: $BOARD_TOKEN, $DEPLOY, $DB_PASSWORD"
		printf %s "$BOARD_TOKEN" | cut -c -9 | tr -d '\n'; sleep 1; printf %s "$BOARD_TOKEN" | cut -c 10-; exit 78`, "--env-dir", "agents")
	run := b.wantRuns(card, failed)
	const want = "Ada the agent: [secret], [secret], [secret]\n[secret]"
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

func TestTheBreakerStopsAnAgentWhoseCommandCrashes(t *testing.T) {
	b := newRig(t)
	b.board("board", "edit", "main", "--backoff", "1h")
	cards := b.createMany(12)
	lane := b.lane(`[ -e mended ] || { echo "no such library" >&2; exit 127; }`, "--breaker", "--done-on-exit")
	lane.untilSays("ada is stopped")
	b.wantStopped(cards, "no such library")
	b.write("mended", "")
	b.board("resume", "--agent", "ada")
	b.untilDoneInOrder(cards)
}

func (b *rig) git(args ...string) string {
	b.t.Helper()
	cmd := exec.CommandContext(b.t.Context(), "git", args...)
	cmd.Dir, cmd.Env = b.work, []string{"HOME=" + b.dir}
	out, err := cmd.CombinedOutput()
	if err != nil {
		b.t.Fatalf("git %q: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (b *rig) saveOwnersLogin() {
	b.t.Helper()
	login := b.command(program, "", "", "login", b.server.URL)
	login.Stdin = strings.NewReader(b.server.OwnerToken)
	b.check(login.Run())
}

func (b *rig) createMany(count int) (cards []string) {
	b.t.Helper()
	for i := range count {
		answer, err := client.CardCreate(b.t.Context(), b.owner, client.CardCreateInput{Title: fmt.Sprint("Card ", i), Assignee: new("ada")})
		b.check(err)
		cards = append(cards, answer.CardCreate.Card.Id)
	}
	return cards
}

// wantUntouched checks that cards are ready, and have spent neither a retry nor a wake.
func (b *rig) wantUntouched(cards []string) {
	b.t.Helper()
	for _, id := range cards {
		if card := b.card(id); card.Status != client.CardStatusReady || card.Failures != 0 {
			b.t.Errorf("%s is %s with %d failures", card.Title, card.Status, card.Failures)
		}
		b.wantText("the brief", b.board("context", id), "20 of 20 runs")
	}
}

// wantStopped checks that ada is stopped, and that a person was told once, in these words.
func (b *rig) wantStopped(cards []string, words ...string) {
	b.t.Helper()
	b.wantUntouched(cards)
	inbox := b.board("inbox", "--json")
	if items := strings.Count(inbox, "board resume --agent ada"); !strings.HasPrefix(inbox, "[") || strings.Count(inbox, `"since"`) != 1 || items == 0 {
		b.t.Errorf("the inbox is %s", inbox)
	}
	b.wantText("the inbox", inbox, words...)
	b.wantText("the doctor's advice", b.board("doctor"), "board resume --agent ada")
}

// untilDoneInOrder is for a lane that takes one card at a time.
func (b *rig) untilDoneInOrder(cards []string) {
	b.t.Helper()
	var last time.Time
	for _, id := range cards {
		b.untilStatus(id, client.CardStatusDone)
		card := b.card(id)
		if card.CompletedAt.Before(last) {
			b.t.Errorf("%s lost its place", card.Title)
		}
		last = *card.CompletedAt
	}
}
