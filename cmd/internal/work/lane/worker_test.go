package lane_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/plaintext"
)

func TestAWorkerGetsItsBriefAndNoCredentialButItsRunToken(t *testing.T) {
	b := newRig(t)
	b.saveOwnersLogin()
	card := b.create("$(touch oops)", "--body", "`touch oops`; touch oops")
	b.env = []string{
		"SB_ORG_DB_URL=" + b.server.DatabaseURL, "DATABASE_URL=" + b.server.DatabaseURL, "OTHER_DB=postgres://x",
		"PGPASSWORD=secret", "HEADER=Bearer " + b.token, "BOARD_DATA_DIR=" + b.server.DataDir, "API_KEY=kept",
	}
	b.once(`cat > brief; env > env; board comment Hello
		(unset BOARD_URL BOARD_TOKEN; board list; echo $? > fallback)
		board claim; echo $? > claim`, "--done-on-exit")

	run, env := b.wantRuns(card, done), b.read("env")
	b.wantText("the brief", b.read("brief"), "$(touch oops)", "`touch oops`; touch oops")
	b.wantText("the environment", env,
		"BOARD_URL="+b.url+"\n", "BOARD_TOKEN=br_", "BOARD_CARD="+card+"\n", "BOARD_RUN="+run.Id+"\n", "BOARD_AGENT=ada\n", "API_KEY=kept")
	for _, secret := range []string{b.token, b.server.DatabaseURL, b.server.DataDir, "postgres://", "PGPASSWORD"} {
		if strings.Contains(env, secret) {
			t.Errorf("the environment holds %s", secret)
		}
	}
	if got := b.read("fallback") + b.read("claim"); got != "4\n4\n" {
		t.Errorf("without its token, and claiming with it, the worker got the exit codes %q", got)
	}
	b.wantText("the card", b.board("show", card), "Hello")
}

func TestEachAgentGetsItsOwnFileAndNeverAnothers(t *testing.T) {
	b := newRig(t)
	for _, name := range []string{"grace", "linus", "ken"} {
		b.member(name)
	}
	b.token = b.member("dispatcher", "--role", "dispatch")
	b.env = []string{"GH_TOKEN=lane", "LANE_SECRET=lane"}
	b.write("agents/ada.env", "\uFEFFexport GH_TOKEN=\"of ada\"\r\nBOARD_AGENT=grace\r\n")
	b.write("agents/grace.env", "GH_TOKEN='of grace'")
	b.write("agents/ken.env", "A=1\nhunter2\n")
	b.lane(`echo "$BOARD_AGENT: $GH_TOKEN$LANE_SECRET" | tr ' ' _`, "--done-on-exit", "--env-dir", "agents")

	for _, name := range []string{"ada", "grace"} {
		card := b.create("Work", "--to", name)
		b.untilStatus(card, client.CardStatusDone)
		if got := client.Value(b.card(card).Result); got != name+":_of_"+name { // As it was given, the value would be masked.
			t.Errorf("%s printed %q", name, got)
		}
	}
	for name, want := range map[string]string{"linus": "linus has no environment file", "ken": "ken.env, cannot be used: line 2"} {
		card := b.create("Work", "--to", name)
		b.untilStatus(card, client.CardStatusBlocked)
		b.wantText("the error", client.Value(b.wantRuns(card, failed).Error), want)
	}
}

func TestALaneThatCannotWorkSaysWhyAndClaimsNothing(t *testing.T) {
	b := newRig(t)
	b.lane("true", "--once").wantExit(3)
	card, ada := b.create("Work"), b.token
	b.env = []string{"BOARD_DATA_DIR=" + b.server.DataDir}
	for _, c := range []struct {
		token, args string
		code        int
		says        string
	}{
		{"", "true", 4, "never uses the owner's token"},
		{b.server.OwnerToken, "true", 4, "only a lane"},
		{ada, "--runtime codex true", 4, "runtime of ada is shell"},
		{ada, "--board nowhere true", 5, "nowhere"},
		{ada, "", 2, "name the command"},
		{ada, "./missing", 2, `cannot run "./missing"`},
		{ada, "--lease 0 true", 2, "--lease"},
		{ada, "--concurrency 0 true", 2, "--concurrency"},
		{ada, "--rate-limit-wait 2d true", 2, "--rate-limit-wait"},
		{ada, "--env-dir missing true", 2, "not a folder"},
		{ada, "--usage other true", 2, "claude-code"},
	} {
		b.token = c.token
		lane := b.start(strings.Fields(c.args)...)
		lane.wantExit(c.code)
		b.wantText("the answer to "+c.args, lane.said(), c.says)
	}
	if runs := b.runs(card); len(runs) > 0 {
		t.Errorf("the card has %d runs", len(runs))
	}
}

func TestAWorkerNeedNotReadItsBriefOrWaitForItsChildren(t *testing.T) {
	b := newRig(t)
	card := b.create("Long", "--body", strings.Repeat("🎉", 20_000))
	if size := len(b.board("context", card)); size <= 64<<10 {
		t.Fatalf("a brief of %d bytes fits in a pipe", size)
	}
	b.once(`exec 4<&0; sleep 300 <&4 & echo $! > "pids.$BOARD_CARD"`, "--done-on-exit")
	b.wantRuns(card, done)
	b.untilGone(b.family(card))
}

func TestAGigabyteOfOutputGrowsNeitherTheLaneNorTheLog(t *testing.T) {
	b := newRig(t)
	b.program = program
	// The worker's parent is its keeper, whose parent is the lane. The lane's rusage would not do: on Linux that starts
	// from this process's own peak.
	const measure = `lane=$(($(ps -o ppid= -p $PPID)))
		{ awk '/^VmHWM/ { print $2 }' /proc/$lane/status || ps -o rss= -p $lane; } > peak 2> /dev/null`
	for _, flood := range []string{"yes 'a line of output, with an é' | head -c 1000000000", "yes | tr '\\n' x | head -c 1000000000"} {
		card := b.create("Flood")
		b.once("echo first; "+flood+"; echo; echo last; "+measure, "--done-on-exit", "--usage", "claude-code")
		kilobytes, err := strconv.Atoi(strings.TrimSpace(b.read("peak")))
		b.check(err)
		peak := kilobytes * 1024
		run := b.wantRuns(card, done)
		log := b.log(run)
		t.Logf("peak memory %d MB, stored log %d bytes", peak/1_000_000, len(log.Text))
		if peak > 100e6 || len(log.Text) > 1<<20+100 || len(log.Text) < 1_000_000 || log.Next < 1e9 {
			t.Errorf("the lane grew to %d bytes, and stored %d of %d", peak, len(log.Text), log.Next)
		}
		if !strings.HasPrefix(log.Text, "first\n") || !strings.HasSuffix(log.Text, "\nlast\n") ||
			strings.Count(log.Text, "bytes cut") != 1 || client.Value(run.Summary) != "last" {
			t.Errorf("the result is %q, and the log: %s", client.Value(run.Summary), plaintext.CutMiddle(log.Text, 200))
		}
	}
}

func TestTwoLanesFinishAGraphWithReviewsThoughOneIsKilled(t *testing.T) {
	b := newRig(t)
	b.member("grace")
	doomed, survivor := b.member("east", "--role", "dispatch"), b.member("west", "--role", "dispatch")
	graph := "name: release\nnodes:\n"
	for i := range 10 {
		graph += fmt.Sprintf(`
  spec%[1]d: {title: Specify %[1]d, kind: spec, to: grace}
  build%[1]d: {title: Build %[1]d, kind: build, to: ada, after: [spec%[1]d]}
  review%[1]d: {title: Review %[1]d, kind: review, to: grace, after: [build%[1]d]}`, i)
	}
	b.write("graph.yaml", graph)
	b.board("graph", "apply", "graph.yaml")

	const work = `echo "working on $BOARD_CARD"; board finish --done "By $BOARD_AGENT" && echo "$BOARD_CARD" >> finished`
	b.token = doomed
	first := b.lane(`if [ "$BOARD_AGENT" = grace ]; then `+work+`; exit; fi
		echo "half way"; echo "$BOARD_CARD" > held`+family, "--lease", "10s")
	b.until("the first lane is building", func() bool { return strings.HasSuffix(b.read("held"), "\n") })
	held := strings.TrimSpace(b.read("held"))
	pids := b.family(held)
	b.token = survivor
	b.lane(work, "--concurrency", "3")
	b.until("the log is live", func() bool { return b.log(b.runs(held)[0]).Text == "half way\n" })
	b.check(first.Process.Kill())
	b.untilGone(pids)

	b.until("every card is finished", func() bool { return strings.Count(b.read("finished"), "\n") >= 30 })
	answer, err := client.CardList(t.Context(), b.owner, nil, nil, 100, nil)
	b.check(err)
	for _, card := range answer.Cards.Nodes {
		if card.Id == held {
			b.wantRuns(held, lost, done)
		} else {
			b.wantRuns(card.Id, done)
		}
		if times := strings.Count(b.read("finished"), card.Id); card.Status != client.CardStatusDone || times != 1 {
			t.Errorf("%s is %s, and was finished %d times", card.Title, card.Status, times)
		}
	}
	if log := b.board("log", held, "--run", b.runs(held)[0].Id); log != "half way" || len(answer.Cards.Nodes) != 30 {
		t.Errorf("of %d cards, the lost run's log is %q", len(answer.Cards.Nodes), log)
	}
}
