package lane_test

import (
	"strings"
	"testing"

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
