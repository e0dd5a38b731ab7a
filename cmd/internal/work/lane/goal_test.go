package lane_test

import (
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/testkit/agenttest"
)

// node is a card as a planner proposes it.
type node = map[string]any

func propose(nodes ...node) reply {
	return reply{Tool: "graph_apply", Args: map[string]any{"name": "plan", "nodes": nodes}}
}

func TestEachDriverPlansInACheckoutThatIsThrownAway(t *testing.T) {
	eachDriver(t, func(b *agentRig) {
		b.token = b.server.OwnerToken
		b.write("project/board.yaml", "agents:\n  ada: {runtime: "+b.runtime+"}\nrepos:\n  shop: {check: test ! -e scribble}\n")
		b.in(b.work, "checkout", "-q", "-b", "main")
		b.commit(b.work, "Open the shop")
		reported := reply{Say: "Reported."}
		b.api.Script("Sell tea",
			reply{Shell: "cat README.md; touch scribble; git add .; git commit -m Scribble"},
			propose(node{"node": "a", "title": "Too much"}), agenttest.Complete("One card."), reported,
			reply{Shell: `echo '{"name": "plan", "nodes": [{"node": "a", "title": "List the teas"}]}' | board graph apply -`},
			agenttest.Complete("A smaller card."), reported)
		b.api.Script("List the teas", reply{Shell: "echo green > teas"}, agenttest.Complete("Listed."))
		b.launch("up").untilSays("Give it work")

		goal := strings.TrimSpace(b.board("plan", "Sell tea"))
		b.untilStatus(goal, client.CardStatusReview)
		b.board("redo", goal, "Make it smaller")
		b.untilStatus(goal, client.CardStatusReview)
		b.wantText("the one conversation", b.heard(), "How to plan", "A project.", "Too much", "Make it smaller")
		b.wantText("the plan", b.board("approve", goal), "shop", "A smaller card.", "1. List the teas")
		b.untilStatus(goal, client.CardStatusDone)

		b.wantRuns(goal, done, done)
		if files := strings.Fields(b.in(b.work, "ls-tree", "--name-only", "main")); strings.Join(files, " ") != "README.md board.yaml teas" {
			b.t.Errorf("the base has %q", files)
		}
		if branches := b.in(b.work, "branch", "--list", "*"+goal); branches != "" {
			b.t.Errorf("the planner left the branch %s", branches)
		}
	})
}

// shopParts says which parts each of twelve comes after: a chain that ends in a diamond, and a second chain.
var shopParts = [][]int{1: nil, 2: {1}, 3: {2}, 4: {3}, 5: {4}, 6: {4}, 7: {5, 6}, 8: nil, 9: {8}, 10: {9}, 11: {10}, 12: {11}}

const sentBackPart, limitedPart = 2, 3

// scriptTheShop has the model plan twice, and then build each part only where it finds the parts that come before.
func scriptTheShop(api *agenttest.API) {
	reported := reply{Say: "Reported."}
	var nodes []node
	for part := 1; part < len(shopParts); part++ {
		title, after, build := fmt.Sprintf("Part %02d", part), []string{}, ""
		key := title + "\n\n- Board:" // Only its own brief has that.
		for _, lower := range shopParts[part] {
			after, build = append(after, fmt.Sprint(lower)), build+fmt.Sprintf("test -e part%02d && ", lower)
		}
		nodes = append(nodes, node{"node": fmt.Sprint(part), "title": title, "after": after})
		api.Script(key, reply{Shell: build + fmt.Sprintf("echo built >> part%02d", part)})
		if part == limitedPart {
			api.Script(key, reply{LimitUntil: time.Now().Add(72 * time.Hour)})
		}
		api.Script(key, agenttest.Complete("Built."), reported)
		if part == sentBackPart {
			api.Script(key, reply{Shell: fmt.Sprintf("echo final > part%02d", part)}, agenttest.Complete("As asked."), reported)
		}
	}
	api.Script("Build the shop", propose(node{"node": "all", "title": "All of it at once"}), agenttest.Complete("One card."), reported,
		propose(nodes...), agenttest.Complete("Twelve cards."), reported)
}

func (b *agentRig) atThePage(when string) {
	b.t.Helper()
	link := regexp.MustCompile(`/login#\w+`).FindString(b.board("login-link"))
	person := exec.CommandContext(b.t.Context(), "npx", "tsx", "e2e/plan-and-read.ts", b.url+link, when)
	person.Dir = "../../../../web"
	if out, err := person.CombinedOutput(); err != nil {
		b.t.Fatalf("at the page in the %s: %v\n%s\n%s", when, err, out, b.board("list"))
	}
}

func TestAGoalIsPlannedBuiltOvernightAndLandedInOrder(t *testing.T) {
	b := newAgentRig(t, "claude-code")
	b.token = b.server.OwnerToken
	b.write("project/board.yaml", `agents:
  ada: {runtime: claude-code}
  grace: {runtime: codex}
repos:
  shop: {check: "test -e README.md", reviewer: owner, land: squash, stack: true}
`)
	b.in(b.work, "checkout", "-q", "-b", "main")
	b.commit(b.work, "Open the shop")
	scriptTheShop(b.api)
	b.launch("up").untilSays("Give it work")

	b.atThePage("evening")
	goal := strings.Fields(b.board("list", "--kind", "goal"))[0]
	b.wantRuns(goal, done, done)
	plan, err := client.PlanOf(t.Context(), b.owner, goal)
	b.check(err)
	cards := []string{""}
	for _, part := range plan.Cards {
		cards = append(cards, part.Card.Id)
		b.untilInReview(part.Card.Id)
	}
	if commits := b.in(b.work, "rev-list", "--count", "main"); commits != "1" || len(cards) != len(shopParts) {
		t.Fatalf("by morning the goal has %d cards, and the base %s commits", len(plan.Cards), commits)
	}

	b.atThePage("morning")
	b.untilStatus(goal, client.CardStatusDone)
	landed := strings.Split(b.in(b.work, "log", "--reverse", "--format=%s", "main"), "\n")[1:]
	place := func(part int) int {
		return slices.IndexFunc(landed, func(subject string) bool { return strings.Contains(subject, fmt.Sprintf("Part %02d", part)) })
	}
	if len(landed) != len(plan.Cards) {
		t.Errorf("the base gained %q", landed)
	}
	for part := 1; part < len(shopParts); part++ {
		if place(part) < 0 || slices.ContainsFunc(shopParts[part], func(lower int) bool { return place(lower) > place(part) }) {
			t.Errorf("part %d is missing or out of order in %q", part, landed)
		}
		content, runs := "built", []client.RunOutcome{done}
		switch part {
		case sentBackPart:
			content, runs = "final", []client.RunOutcome{done, done}
		case limitedPart:
			runs = []client.RunOutcome{released, done}
		}
		b.wantRuns(cards[part], runs...)
		if got := b.in(b.work, "show", fmt.Sprintf("main:part%02d", part)); got != content {
			t.Errorf("part %d landed as %q, want %q", part, got, content)
		}
	}
	if runs := b.runs(cards[limitedPart]); runs[0].Agent.Name == runs[1].Agent.Name {
		t.Errorf("%s went on past its usage limit", runs[0].Agent.Name)
	}
	if items := b.inbox(); len(items) > 0 {
		t.Errorf("the inbox still has %+v", items)
	}
	b.wantText("the digest", b.board("digest"), "Goal: Build the shop (12 of 12 done", "Landed (12)")
}
