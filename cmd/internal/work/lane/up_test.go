package lane_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/testkit/agenttest"
)

// newUpRig is a rig whose next process is the owner's.
func newUpRig(t *testing.T, file string) *rig {
	t.Helper()
	b := newRig(t)
	b.token, b.work = b.server.OwnerToken, filepath.Join(b.dir, "project")
	b.write("project/board.yaml", file)
	return b
}

// up runs `board up` to its end, and returns what it said.
func (b *rig) up(exit int, args ...string) string {
	b.t.Helper()
	up := b.launch(append([]string{"up"}, args...)...)
	up.wantExit(exit)
	return up.said()
}

func (b *rig) liveTokens(member string) (live []string) {
	b.t.Helper()
	answer, err := client.TokenList(b.t.Context(), b.owner, &member)
	b.check(err)
	for _, token := range answer.Tokens {
		if token.RevokedAt == nil {
			live = append(live, token.Id)
		}
	}
	return live
}

const lint = "agents:\n  lint:\n    runtime: shell\n    command: [echo, Clean]\n    done-on-exit: true\n    once: true\n"

func TestInAnEmptyHomeUpAndCreateFinishACard(t *testing.T) {
	t.Parallel()
	// PostgreSQL may run under another account, which must be able to reach its folder.
	home, err := os.MkdirTemp("", "board-home-") //nolint:usetesting // as above
	b, api := &rig{t: t, dir: home, work: filepath.Join(home, "project"), program: program}, agenttest.Start(t)
	b.check(err)
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	b.check(os.Chmod(home, 0o755))
	b.check(os.Mkdir(b.work, 0o700))
	b.env = append(api.Environ(home), "PATH="+agenttest.Programs(t)+":"+workerPath(), "BOARD_LISTEN=127.0.0.1:0", "BOARD_DATA_DIR="+home+"/data")
	api.Script("Say what is in this folder", reply{Shell: "cat $HOME/data/owner.token"}, agenttest.Complete("Nothing yet."))

	up := b.launch("up")
	up.untilSays("--to claude")
	b.wantText("what it said", up.said(), "Sign in   http://127.0.0.1:", "claude: added to the board.", "codex: added to the board.")
	line := regexp.MustCompile(`board create .*`).FindString(up.said())
	card, err := b.command("sh", "", "", "-c", line).Output()
	b.check(err)
	up.untilSays("done. Nothing yet.")
	log, err := b.command(program, "", "", "log", strings.TrimSpace(string(card))).Output()
	b.check(err)
	b.wantText("the log", string(log), "No such file")

	// The server sees a lane only once it waits or works. So the first is kept busy until the second has a run.
	hold := func(title string) {
		api.Script(title, reply{Shell: "until rm " + title + " 2> /dev/null; do sleep 0.1; done"}, agenttest.Complete("Let go."))
		b.check(b.command(program, "", "", "create", title, "--to", "claude").Run())
	}
	hold("Early")
	up.untilSays("started: Early")
	second := b.launch("up")
	second.untilSays("Give it work")
	if said := second.said(); strings.Contains(said, "added") || strings.Contains(said, "Sign in") {
		t.Errorf("beside the first, a second said:\n%s", said)
	}
	hold("Late")
	second.untilSays("started: Late")
	up.ctrlC()
	b.write("project/Early", "")
	up.untilSays("Another `board up` or lane uses this server, for claude")
	b.write("project/Late", "")
	api.Script("Go on", agenttest.Complete("The server is still there."))
	b.check(b.command(program, "", "", "create", "Go on", "--to", "claude").Run())
	second.untilSays("done. The server is still there.")
	second.ctrlC()
	second.wantExit(0)
	up.wantExit(0)
	if left, _ := os.ReadDir(b.work); len(left) > 0 {
		t.Errorf("the folder holds %v", left)
	}
}

func TestUpAgainAddsNothingAndUndoesNothing(t *testing.T) {
	b := newUpRig(t, lint+"    max-runs: 2\n    capabilities: [code]\n")
	b.wantText("the first start", b.up(0), "lint: added to the board.")
	first := b.liveTokens("lint")
	b.board("member", "edit", "lint", "--max-runs", "5", "--capabilities", "web", "--name", "tidy")
	card := b.create("Tidy up", "--to", "tidy")
	b.wantText("the second start", b.up(0), "--to tidy", "done. Clean")
	b.wantRuns(card, done)

	b.write("project/board.yaml", lint+"    capabilities: [code]\n")
	b.wantText("the third start", b.up(0), "tidy: changed max-runs.")
	var members []client.Member
	b.check(json.Unmarshal([]byte(b.board("member", "list", "--json")), &members))
	if tidy := members[len(members)-1]; len(members) != 3 || tidy.MaxRuns != nil || strings.Join(tidy.Capabilities, " ") != "web" {
		t.Errorf("the members are %+v", members)
	}
	if now := b.liveTokens("tidy"); len(now) != 1 || now[0] != first[0] {
		t.Errorf("the tokens were %v, and are %v", first, now)
	}

	b.board("member", "edit", "tidy", "--name", "neat", "--disabled")
	b.wantText("a start with the agent disabled", b.up(4), "neat is disabled")
}

func TestUpReplacesATokenThatIsLostOrRevoked(t *testing.T) {
	b := newUpRig(t, lint)
	b.up(0)
	b.board("token", "revoke", b.liveTokens("lint")[0])
	b.wantText("the start", b.up(0), "has a new one")
	b.check(os.RemoveAll(filepath.Join(b.dir, ".local")))
	b.board("member", "edit", "lint", "--max-runs", "5")
	b.wantText("the start", b.up(0), "keeps its own max-runs")
	if live := b.liveTokens("lint"); len(live) != 1 {
		t.Errorf("the live tokens are %v", live)
	}
}

func TestWithOnlyAgentsTokensUpRunsThoseAndChangesNoRoster(t *testing.T) {
	const agent = "{runtime: other, command: [sh, -c, 'cat grace.env; env'], done-on-exit: true, once: true"
	b := newUpRig(t, "agents:\n  ada: "+agent+"}\n  grace: "+agent+", env: grace.env}\n  lint: "+agent+"}\n")
	graces := b.member("grace")
	b.write("project/grace.env", "BOARD_TOKEN="+graces+"\nWHO=only grace")
	b.token = b.board("token", "create", "ada")
	cards, before := []string{b.create("One"), b.create("Two", "--to", "grace")}, b.board("member", "list")
	b.wantText("what it said", b.up(0), "lint cannot work: this machine has no token for it")
	for i, card := range cards {
		if log := b.log(b.wantRuns(card, done)).Text; strings.Contains(log, graces) || strings.Contains(log, b.token) || strings.Contains(log, "WHO=") != (i == 1) {
			t.Errorf("a worker saw:\n%s", log)
		}
	}
	if after := b.board("member", "list"); strings.Contains(after, "other") || strings.Count(after, "\n") != strings.Count(before, "\n") {
		t.Errorf("the roster is now:\n%s", after)
	}

	b.token, b.env = "", []string{"BOARD_URL=" + b.url}
	card := b.create("Three", "--to", "grace")
	b.wantText("what it said", b.up(0), "ada cannot work")
	b.wantRuns(card, done)
}

func TestTheFirstCtrlCLetsRunsFinishAndTheSecondReleasesThem(t *testing.T) {
	b := newUpRig(t, "agents:\n  ada:\n    runtime: shell\n    concurrency: 2\n    done-on-exit: yes\n"+
		`    command: [sh, -c, 'touch started.$BOARD_CARD; until [ -e $BOARD_CARD ]; do sleep 0.1; done']`)
	cards := b.createMany(3)
	up := b.launch("up")
	b.until("two have started", func() bool { return b.exists("project/started."+cards[0]) && b.exists("project/started."+cards[1]) })
	up.ctrlC()
	up.untilSays("Claiming no more")
	b.write("project/"+cards[0], "")
	b.untilStatus(cards[0], client.CardStatusDone)
	up.ctrlC()
	up.wantExit(0)
	if b.wantRuns(cards[1], released); len(b.runs(cards[2])) > 0 {
		t.Error("a card was claimed after the first Ctrl-C")
	}

	up = b.launch("up")
	b.untilStatus(cards[2], client.CardStatusRunning)
	b.check(up.Process.Signal(syscall.SIGTERM))
	up.wantExit(0)
	b.wantRuns(cards[2], released)
}

func TestUpChecksEachProgramBeforeItAddsOrClaims(t *testing.T) {
	b := newUpRig(t, "agents:\n  bob: {runtime: codex}\n  owner: {runtime: shell, command: [/bin/echo]}\n")
	bwrap, err := exec.LookPath("bwrap")
	b.check(err)
	b.check(os.Symlink(bwrap, filepath.Join(b.dir, "bwrap")))
	b.env = []string{"PATH=" + b.dir}
	b.wantText("the refusal", b.up(6), "bob cannot work", "npm install -g @openai/codex", "owner is a person on this board")
	if strings.Contains(b.board("member", "list"), "bob") {
		t.Error("bob was added")
	}
	b.check(os.Remove(filepath.Join(b.work, "board.yaml")))
	b.wantText("the refusal", b.up(2), "npm install -g @anthropic-ai/claude-code", "board serve")
	b.wantText("the refusal", b.up(2, "other.yaml"), "other.yaml: no such file")
}

func TestEachLaneFlagHasAKey(t *testing.T) {
	b := newUpRig(t, "")
	flags := regexp.MustCompile(`(?m)^ {6}--([a-z-]+)`).FindAllStringSubmatch(b.board("lane", "--help"), -1)
	file := "agents:\n  ada:\n    nonesuch:\n"
	for _, flag := range flags {
		file += "    " + flag[1] + ":\n"
	}
	b.write("project/board.yaml", file)
	if said := b.up(2); len(flags) < 15 || strings.Count(said, "is not one of the keys") != 1 || !strings.Contains(said, `board.yaml:3: ada: "nonesuch"`) {
		t.Errorf("of %d flags, it said:\n%s", len(flags), said)
	}
}
