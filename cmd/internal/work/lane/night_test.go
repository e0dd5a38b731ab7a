package lane_test

import (
	"encoding/json"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/testkit/agenttest"
	"agentboard/store/storetest"
)

const nightFile = `agents:
  ada: {runtime: claude-code}
  bob: {runtime: codex, cap: {usd: 0.40, per: month}}
prices:
  "gpt-*": {input: 100, cached: 10, output: 1000}
repos:
  shop: {check: "test ! -e broken"}
repeat:
  - {title: Triage, body: Third script, to: ada, cron: "0 0 29 2 *"}
notify: ${PHONE}
`

// phone stands in for ntfy.
type phone struct {
	mu       sync.Mutex
	messages []string
}

func (p *phone) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.messages = append(p.messages, string(body))
	_, _ = io.WriteString(w, "{}")
}

func (p *phone) with(text string) (found []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, message := range p.messages {
		if strings.Contains(message, text) {
			found = append(found, message)
		}
	}
	return found
}

func TestAWholeNight(t *testing.T) {
	b, mine := newAgentRig(t, "claude-code"), &phone{}
	ntfy := httptest.NewServer(mine)
	defer ntfy.Close()
	b.token, b.env = b.server.OwnerToken, append(b.env, "PHONE=ntfy"+strings.TrimPrefix(ntfy.URL, "http")+"/secret-topic?scheme=http")
	b.write("project/board.yaml", nightFile)
	b.in(b.work, "checkout", "-q", "-b", "main")
	b.commit(b.work, "Open the shop")
	b.write("plan.yaml", "name: shop\nnodes:\n  spec: {title: Specify, body: First script, assignee: ada, repo: shop}\n  build: {title: Build it, body: Second script, assignee: bob, repo: shop, after: [spec]}\n")
	rest := reply{Say: "That is done."}
	b.api.Script("First script",
		reply{Shell: `touch broken; env > spec`}, agenttest.Complete("Specified."), rest, reply{Shell: "rm broken"}, agenttest.Complete("Specified."), rest)
	b.api.Script("Second script",
		reply{Shell: "echo total > total"}, reply{Shell: "until [ -e ~/raised ]; do sleep 0.1; done"},
		reply{Shell: `board ask "Which currency?" --option Euros --option Dollars --block`}, rest, agenttest.Complete("Built."), rest)
	b.api.Script("Third script", agenttest.Complete("Nothing new."), rest)

	// The evening begins at a usage limit, which ends by itself.
	b.api.Limit(time.Now().Add(72 * time.Hour))
	up := b.launch("up")
	up.untilSays("Give it work")
	cards := regexp.MustCompile(`t_\w+`).FindAllString(b.board("graph", "apply", b.dir+"/plan.yaml"), 2)
	spec, build := cards[0], cards[1]
	up.untilSays("ada is paused until")
	b.api.Mend()
	storetest.Exec(t, b.server.DatabaseURL, `UPDATE org_agents SET paused_until = now() + '1 s' WHERE name = 'ada'; UPDATE board_private.pauses SET ends_at = now() + '1 s'`)
	b.untilStatus(spec, client.CardStatusDone)

	b.until("the phone tells of the cap", func() bool { return len(mine.with("cap of $0.40 a month on bob is reached")) > 0 })
	b.untilStatus(build, client.CardStatusReady)
	up.untilSays("Stopping the worker: The cap of")
	up.untilSays("released. The cap of")
	if run := b.wantRuns(build, released); !run.CostEstimated || client.Value(run.Trouble) != client.TroubleCap || b.card(build).Failures != 0 {
		t.Errorf("the run at the cap is %+v", run)
	}
	b.wantText("the card", b.board("show", build), "cap of $0.40")
	b.write("raised", "")
	b.board("cap", "set", "--agent", "bob", "--usd", "50")
	b.until("the phone has the question", func() bool { return len(mine.with("Which currency?")) > 0 })
	up.untilSays("blocked.")
	database := storetest.Connect(t, b.server.DatabaseURL)
	b.until("the notifier has noted all that it sent", func() bool { // Stopped sooner, it would rightly send it again.
		return !slices.ContainsFunc(b.inbox(), func(item client.InboxItem) bool {
			noted, err := database.Exec(t.Context(), `SELECT FROM board_private.receivers WHERE place->'items' ? $1`, item.Id)
			b.check(err)
			return noted.RowsAffected() == 0
		})
	})

	// Everything is down when the recurring card's time comes.
	b.check(up.Process.Signal(syscall.SIGTERM))
	up.wantExit(0)
	b.server.Stop()
	storetest.Exec(t, b.server.DatabaseURL, `UPDATE schedules SET next_at = now()`)
	b.server.Restart()
	again := b.launch("up")
	again.untilSays("sending what needs you")

	signIn := regexp.MustCompile(`/login#\w+`).FindString(b.board("login-link"))
	person := exec.CommandContext(t.Context(), "npx", "tsx", "e2e/answer.ts", b.url+signIn, regexp.MustCompile(`http\S+`).FindString(mine.with("Which currency?")[0]))
	person.Dir = "../../../../web"
	if out, err := person.CombinedOutput(); err != nil {
		t.Fatalf("at the phone: %v\n%s", err, out)
	}
	b.untilStatus(build, client.CardStatusDone)
	triage := regexp.MustCompile(`t_\w+`).FindString(b.board("repeat", "list"))
	b.untilStatus(triage, client.CardStatusDone)
	again.ctrlC()
	again.wantExit(0)

	b.wantText("the base", b.in(b.work, "show", "main:total"), "total")
	b.wantText("the cap after the restart", b.board("cap", "list"), "$50.00")
	if everything := up.said() + again.said() + b.server.Logs() + b.in(b.work, "show", "main:spec"); strings.Contains(everything, "secret-topic") {
		t.Error("the phone's address has strayed")
	}
	if asked := mine.with("Which currency?"); len(asked) != 1 {
		t.Errorf("the phone rang with %q", asked)
	}

	var digest client.Digest
	b.check(json.Unmarshal([]byte(b.board("digest", "--json")), &digest))
	want := map[string]int{"Needs you": 0, "Landed": 2, "Finished": 1, "Failed": 1, "Paused": 2, "Next": 0}
	for _, section := range digest.Sections {
		if section.Count != want[section.Title] || section.Count > 0 && section.Lines[0].Card == nil {
			t.Errorf("%s has %d lines, want %d, each with its card", section.Title, section.Count, want[section.Title])
		}
	}
	var runs int
	var cost, bobs float64
	for _, card := range []string{spec, build, triage} {
		for _, run := range b.runs(card) {
			runs, cost = runs+1, cost+client.Value(run.CostUsd)
			if card == build {
				bobs += client.Value(run.CostUsd)
			}
		}
	}
	if digest.Spend.Runs != runs || math.Abs(digest.Spend.CostUsd-cost) > 1e-9 || !digest.CostEstimated {
		t.Errorf("the digest has %+v, and the record %d runs for $%f", digest.Spend, runs, cost)
	}
	// Each of Codex's replies costs 45 cents at the file's prices.
	if want := 0.45 * float64(b.tokens(build)/agenttest.ReplyTokens); math.Abs(bobs-want) > 1e-9 {
		t.Errorf("bob's estimates add up to $%f, want $%f", bobs, want)
	}
	b.wantText("the digest", b.board("digest"), "ada was paused for", "usage limit", "cap of $0.40", "It was finished later")
}
