package lane_test

import (
	"testing"

	"agentboard/cmd/internal/testkit/agenttest"
)

// With nobody to approve a call, Codex makes only those whose tool says that it is safe.
func TestCodexExecUsesTheToolsWithNoApproval(t *testing.T) {
	b := newAgentRig(t, "codex")
	card := b.give("Fix the cart", agenttest.Complete("Fixed"), reply{Say: "Done."})
	b.once(`codex exec -c 'approval_policy="never"' -c 'sandbox_mode="workspace-write"' -c 'mcp_servers.board_run.command="board"' \
		-c 'mcp_servers.board_run.args=["mcp"]' -c mcp_servers.board_run.required=true \
		-c 'mcp_servers.board_run.env_vars=["BOARD_URL","BOARD_TOKEN","BOARD_LANE"]' -`)
	b.wantRuns(card, done)
}
