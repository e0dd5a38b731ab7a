package driver

import (
	"cmp"
	"encoding/json"

	acp "github.com/coder/acp-go-sdk"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/work/driver/usage"
)

// countCost takes the cost of the whole session, which is all that the protocol gives.
func (c *acpTalk) countCost(cost *acp.Cost) {
	if cost == nil || cost.Currency != "USD" || cost.Amount < 0 {
		return
	}
	c.session.Cost = cost.Amount
	if c.session.Cost < c.costBefore {
		c.costBefore = 0 // This agent counts a resumed session's cost from zero.
	}
	c.used.CostUSD = cmp.Or(c.ownCost, new(c.session.Cost-c.costBefore))
	c.to.Used(c.used)
	c.remember()
}

// countClaudesResult takes the cost of one prompt from Claude Code's own result. The session's cost cannot be trusted there:
// the adapter exits without waiting for Claude Code to save it, so a resumed session may count on from an older sum.
func (c *acpTalk) countClaudesResult(params json.RawMessage) {
	models := decoded[struct {
		Message struct {
			SinceLast usage.ClaudeModels `json:"model_usage_since_last_result"`
		}
	}](params).Message.SinceLast
	if models != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.ownCost = new(client.Value(c.ownCost) + max(0, models.Cost()))
	}
}
