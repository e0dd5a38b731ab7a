package lane_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/testkit/agenttest"
)

func TestARealProgramTakesACardToTheBaseThroughEachSandbox(t *testing.T) {
	for _, sandbox := range []string{"bubblewrap", "srt"} {
		t.Run(sandbox, func(t *testing.T) {
			eachDriver(t, func(b *agentRig) {
				b.env = append(b.env, "BOARD_SANDBOX="+sandbox, "AWS_SECRET_ACCESS_KEY=made-up-secret",
					"PATH="+agenttest.Programs(b.t)+":"+agenttest.SRT(b.t)+":"+workerPath())
				b.write(".aws/credentials", "made-up-secret")
				b.write("project/.gitignore", ".env\n")
				b.write("project/.env", "made-up-secret")
				b.write("project/check.sh", "test -e greeting && ! env | grep "+agenttest.Key)
				b.write("project/board.yaml", "agents:\n  ada: {runtime: "+b.runtime+"}\nrepos:\n  shop: {check: sh check.sh}\n")
				b.in(b.work, "checkout", "-qb", "main")
				b.commit(b.work, "Open the shop")
				b.token = b.server.OwnerToken
				b.launch("up").untilSays("Give it work")

				look := fmt.Sprintf(`cat %s/.aws/credentials %s/.env; echo "key: $AWS_SECRET_ACCESS_KEY."; curl -sSf https://docs.test`, b.dir, b.work)
				b.api.Script("Greet", reply{Shell: "(" + look + ") > greeting 2>&1; git add --all && git commit -qm Greet"}, agenttest.Complete("It greets."))
				card := b.create("Greet", "--repo", "shop")
				b.until("the card's run has ended", func() bool {
					return slices.ContainsFunc(b.runs(card), func(r client.Run) bool { return r.Outcome != nil })
				})
				b.wantRuns(card, done)
				b.untilStatus(card, client.CardStatusDone)
				seen := b.in(b.work, "show", "main:greeting")
				if b.wantText("what it saw", seen, "key: .", "403"); strings.Contains(seen, "made-up-secret") {
					b.t.Errorf("it saw:\n%s", seen)
				}
				b.wantText("the card", b.board("show", card), "give the agent this line in board.yaml: network: [docs.test]")
			})
		})
	}
}

func TestARefusedHostIsOnTheCardOnceAndItsLineAllowsIt(t *testing.T) {
	b := newRig(t)
	b.board("board", "edit", "main", "--backoff", "0")
	b.env = []string{"HTTP_PROXY=" + b.url} // The board stands in for the host.
	card := b.create("Read the docs")
	const script = "curl -fs http://docs.test/healthz -o /dev/null -w '%{http_code}' | grep -qv 403"
	b.once(script, "--sandbox", "--done-on-exit")
	b.once(script, "--sandbox", "--done-on-exit")
	b.wantText("the log", b.log(b.wantRuns(card, failed, failed)).Text, "network: [docs.test]")
	if comments := b.board("comments", card); strings.Count(comments, "The sandbox refused docs.test") != 1 {
		t.Errorf("the comments are:\n%s", comments)
	}
	b.board("archive", card)
	card = b.create("Read them again")
	b.once(script, "--sandbox", "--done-on-exit", "--network", "docs.test")
	b.wantRuns(card, done)
}

func TestAProgramsOwnStatisticsAndUpdatesPutNoRefusalOnTheCard(t *testing.T) {
	eachDriver(t, func(b *agentRig) {
		b.env = slices.DeleteFunc(b.env, func(entry string) bool { return strings.Contains(entry, "DISABLE_") })
		b.write(".codex/config.toml", regexp.MustCompile(`(?m)^.* = false$`).ReplaceAllString(b.read(".codex/config.toml"), ""))
		card := b.give("Work", reply{Shell: "true"}, agenttest.Complete("Done."))
		b.driveOnce()
		if log := b.log(b.wantRuns(card, done)).Text; strings.Contains(log, "refused") {
			b.t.Errorf("the log is:\n%s", log)
		}
	})
}

func TestALoginThatThePersonRenewsStopsNoAgent(t *testing.T) {
	b := newAgentRig(t, "claude-code")
	b.env = append(b.env, "CLAUDE_CODE_OAUTH_TOKEN=")
	signIn := func(token string) {
		b.write(".claude/next", fmt.Sprintf(`{"claudeAiOauth": {"accessToken": %q, "refreshToken": "for-%[1]s", "expiresAt": %d, "scopes": ["user:inference"]}}`,
			token, time.Now().Add(time.Hour).UnixMilli()))
		b.check(os.Rename(filepath.Join(b.dir, ".claude/next"), filepath.Join(b.dir, ".claude/.credentials.json")))
	}
	signIn(agenttest.Key)
	card := b.give("Work", waitInTool, reply{Shell: "true"}, agenttest.Complete("Done."))
	lane := b.drive("--once")
	b.untilInTool()
	b.api.Renew("made-up-renewed-token")
	signIn("made-up-renewed-token")
	b.write("project/go", "")
	lane.wantExit(0)
	b.wantRuns(card, done)
	b.wantAllTokens(card)
}

func TestWhatAnAgentNeedsFromTheCheckoutWorksThoughTheWorkspaceCoversIt(t *testing.T) {
	b := newRepoRig(t)
	b.writeProgram("my shop/tracked.sh", "#!/bin/sh\n. \"$(dirname \"$0\")/common.sh\"\n")
	const work = `test ! -e keys.env && echo "$GREETING" > "$BOARD_AGENT.txt" && board finish --done Done`
	b.write("my shop/common.sh", work)
	b.write("my shop/.gitignore", "bin\nkeys.env\nown.sh\n")
	b.write("my shop/board.yaml", `agents:
  ada: {runtime: shell, command: [./tracked.sh], env: keys.env}
  eve: {runtime: shell, command: [./own.sh], env: keys.env}
repos:
  shop:
    check: test -z "$GREETING$DEPLOY_KEY" && echo "$LANE_TOKEN"
    variables: [LANE_TOKEN]
`)
	b.commit(b.work, "Add the agents")
	b.writeProgram("my shop/own.sh", "#!/bin/sh\n"+work)
	b.write("my shop/keys.env", "GREETING=Hello\nDEPLOY_KEY=made-up-deploy-key")
	b.program = filepath.Join(b.work, "bin/board")
	b.check(os.Mkdir(filepath.Dir(b.program), 0o700))
	b.check(os.Link(program, b.program))
	b.env = []string{"PATH=/usr/local/bin:/usr/bin:/bin", "LANE_TOKEN=made-up-lane-token"}
	up := b.open()
	for _, agent := range []string{"ada", "eve"} {
		card := b.create("Greet", "--to", agent, "--repo", "shop")
		b.untilStatus(card, client.CardStatusDone)
		if got, printed := b.in(b.work, "show", "main:"+agent+".txt"), b.change(card).Checks[0].Output; got != "Hello" || printed != "[secret]" {
			t.Errorf("%s wrote %q, and its check printed %q", agent, got, printed)
		}
	}
	up.ctrlC()
	up.wantExit(0)
}

func TestTheDoctorShowsWhatEachAgentCanReach(t *testing.T) {
	b := newUpRig(t, `agents:
  ada: {runtime: claude-code, readable: [~/notes], variables: [SENTRY_DSN], network: [docs.example.com]}
  lint: {runtime: shell, command: [./lint.sh], sandbox: off}
repos:
  shop: {network: [localhost:5432]}
`)
	b.write("notes/one", "")
	b.env = []string{"SENTRY_DSN=made-up-value", "ANTHROPIC_API_KEY=made-up-value", "AWS_SECRET_ACCESS_KEY=made-up-value"}
	shown := b.board("doctor", "--sandbox")
	b.wantText("the report", shown, "The workers of ada", b.dir+"/notes", "docs.example.com", "api.anthropic.com", "The sandbox is off", "localhost:5432")
	var reaches []struct{ Variables []string }
	b.check(json.Unmarshal([]byte(b.board("doctor", "--sandbox", "--json")), &reaches))
	if agents, checks := fmt.Sprint(reaches[0].Variables), fmt.Sprint(reaches[2].Variables); strings.Contains(shown, "made-up-value") ||
		!strings.Contains(agents, "ANTHROPIC_API_KEY") || !strings.Contains(agents, "SENTRY_DSN") || strings.Contains(agents, "AWS") || strings.Contains(checks, "KEY") {
		t.Errorf("the report is:\n%s", shown)
	}

	for line, want := range map[string]string{"network: [localhost]": "needs its port", "variables: [A=b]": "lists only names"} {
		b.write("project/board.yaml", "agents:\n  ada:\n    runtime: codex\n    "+line)
		b.wantText("the refusal", b.up(2), "board.yaml:2", want)
	}
}
