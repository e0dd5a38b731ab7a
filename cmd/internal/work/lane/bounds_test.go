package lane_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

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

func TestAFolderThatWasLeftOpenInTheLaneDoesNotReachItsWorker(t *testing.T) {
	b := newRig(t)
	b.write("diary", "made-up-secret")
	b.write("project/README.md", "A project.")
	b.work = filepath.Join(b.dir, "project")
	card := b.create("Look")
	home, err := os.Open(b.dir)
	b.check(err)
	defer home.Close()
	lane := b.command(program, b.url, b.token, "lane", "--once", "--done-on-exit", "--sandbox", "--", "sh", "-c", "cat /dev/fd/100/diary; cat README.md")
	lane.ExtraFiles = filesWith(home, 100)
	if out, err := lane.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	if log := b.log(b.wantRuns(card, done)).Text; strings.Contains(log, "made-up-secret") || !strings.Contains(log, "A project.") {
		t.Errorf("the worker printed:\n%s", log)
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
		".claude/settings.json": "{}", ".claude/projects/chat": "mine", ".codex/auth.json": `{"key": "mine"}`, "cache/file": "", "notes": "mine", "diary": "mine",
		".config/git/ignore": "ignored",
	} {
		b.write(name, content)
	}
	b.git("init", "-q")
	b.board("member", "edit", "ada", "--runtime", "claude-code")
	b.env = []string{"BOARD_DATA_DIR=" + b.server.DataDir, "NAMED=yes", "UNNAMED=yes"}
	allowed := []string{
		"touch file ignored", "git add --all", "git commit -qm Work", "touch /tmp/file", "touch ~/cache/new", "grep -q mine ~/notes", "touch ~/file",
		"grep -q {} $CLAUDE_CONFIG_DIR/settings.json", "touch $CLAUDE_CONFIG_DIR/state", `[ "$A$NAMED" = byes ]`,
	}
	refused := []string{
		"echo >> ~/notes", "echo >> board.yaml", "rm board.yaml", "mv agents elsewhere", "mv .git elsewhere", "git ls-files --error-unmatch ignored",
		"touch .git/hooks/pre-commit", "git config core.fsmonitor true", "echo {} > .mcp.json", "rmdir .mcp.json",
		"touch .claude/settings.json", "touch .codex/config.toml", "echo >> ~/.claude/settings.json", "echo >> $CLAUDE_CONFIG_DIR/settings.json",
		"grep -rq mine ~/diary ~/.claude ~/.codex ~/.local/state", `[ -n "$UNNAMED" ]`,
		"grep -q KEY agents/grace.env", "grep -q bt_ ~/.config/board/login.json", "grep -q bt_ " + b.server.DataDir + "/owner.token",
		"grep -qs 'BOARD_TOKEN=b[t]_' /proc/*/environ", "umount agents",
	}
	var script string
	for i, attempt := range append(allowed, refused...) {
		script += fmt.Sprintf("(%s) && echo could %d.\n", attempt, i)
	}
	card := b.create("Try everything")
	b.once(script+"true", "--sandbox", "--done-on-exit", "--env-dir", "agents", "--writable", "../cache", "--readable", "../notes", "--variables", "NAMED", "--runtime", "claude-code")

	log := b.log(b.wantRuns(card, done)).Text
	for i, attempt := range append(allowed, refused...) {
		if could := strings.Contains(log, fmt.Sprintf("could %d.", i)); could != (i < len(allowed)) {
			t.Errorf("%s: succeeded is %t in\n%s", attempt, could, log)
		}
	}
	if author := b.git("log", "--format=%an"); author != "ada" || b.exists("file") {
		t.Errorf("the commit is by %q, and a file reached the person's home is %t", author, b.exists("file"))
	}
	for _, name := range []string{".mcp.json", ".claude", ".codex"} {
		if b.exists("project/" + name) {
			t.Errorf("%s was left in the working folder", name)
		}
	}
}

func TestAWorkerInAPartOfACheckoutCommitsOnlyItsOwnChange(t *testing.T) {
	b := newRig(t)
	b.write("project/beside", "kept")
	b.write("project/part/file", "old")
	b.in(b.dir, "init", "-q", "project")
	b.work = filepath.Join(b.dir, "project/part")
	b.commit(b.work, "Begin")
	card := b.create("Work")
	b.once("echo new > file && git commit -qam Work && ! touch ../beside", "--sandbox", "--done-on-exit")
	if b.wantRuns(card, done); b.git("show", "--format=", "--name-status") != "M\tpart/file" {
		t.Errorf("the commit has %s", b.git("show", "--format=", "--name-status"))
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

func TestWithNoSandboxNothingRunsUnlessItIsTurnedOff(t *testing.T) {
	b := newRig(t)
	b.env = []string{"PATH=" + b.dir}
	card := b.create("Work")
	lane := b.start("--sandbox", "--done-on-exit", "--", "/bin/echo")
	lane.wantExit(2)
	b.wantText("the lane's refusal", lane.said(), "there is no sandbox", "apt install bubblewrap", "--sandbox=off")

	b.token = b.server.OwnerToken
	const file = "agents:\n  ada: {runtime: shell, command: [/bin/echo], done-on-exit: true, once: true"
	b.write("board.yaml", file+"}")
	b.wantText("the refusal of board up", b.up(2), "there is no sandbox", "apt install bubblewrap", "`sandbox: off` to the agent ada")
	if runs := b.runs(card); len(runs) > 0 {
		t.Fatalf("the card has %d runs", len(runs))
	}

	b.write("board.yaml", file+", sandbox: off}")
	b.wantText("what board up said", b.up(0), "The sandbox is off. Workers can read and change all")
	b.wantRuns(card, done)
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
	b.once("echo thinking;"+family, "--silence", "8s")
	b.wantText("the error", client.Value(b.wantRuns(card, failed).Error), "no life for 8s", "thinking")
	b.untilGone(b.family(card))

	card = b.create("Talk")
	b.once("for i in $(seq 110); do echo $i; sleep 0.1; done", "--silence", "8s", "--done-on-exit")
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
