package driver

import (
	"context"

	"agentboard/cmd/internal/work/driver/usage"
)

// claudeMeter has two views of what a run has used. The replies' events are live, and the program's own totals also
// hold the cost and its side calls, such as summaries.
type claudeMeter struct {
	// replies has the last reply of the agent and of each subagent.
	replies          map[string]*usage.ClaudeTokens
	streamed         int64
	before           claudeTotals
	used             Usage
	asking, askAgain bool
}

type claudeTotals struct {
	Cost   float64            `json:"total_cost_usd"`
	Models usage.ClaudeModels `json:"model_usage"`
}

type claudeUsage struct{ Session claudeTotals }

var usageRequest = object{"subtype": "get_usage", "skip_behaviors": true}

func (c *claudeTalk) count(speaker string, event usage.ClaudePartial) {
	switch reply := c.replies[speaker]; {
	case event.Type == "message_start":
		reply = &event.Message.Usage
		c.replies[speaker] = reply
		c.tally(*reply, 1)
		c.used.Turns++
	case event.Type == "message_delta" && reply != nil:
		c.tally(*reply, -1)
		*reply = event.Grown(*reply)
		c.tally(*reply, 1)
	case event.Type == "message_stop":
		c.askAgain = true
		if !c.asking {
			c.asking = true
			go c.askForTotals()
		}
		return
	default:
		return
	}
	c.record(c.before)
}

func (c *claudeTalk) tally(reply usage.ClaudeTokens, sign int64) {
	c.streamed += sign * reply.Sum()
	c.used.Output += sign * reply.Output
	c.used.Cached += sign * reply.CacheRead
}

// askForTotals keeps the cost live, which the program otherwise tells only at the end of a turn.
func (c *claudeTalk) askForTotals() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.askAgain {
		c.askAgain = false
		c.mu.Unlock()
		var answer claudeUsage
		_ = c.ask(context.Background(), usageRequest, &answer) // The result has the totals too.
		c.mu.Lock()
		c.record(answer.Session)
	}
	c.asking = false
}

func (c *claudeTalk) record(totals claudeTotals) {
	c.used.Tokens = max(c.used.Tokens, c.streamed, totals.Models.Tokens()-c.before.Models.Tokens())
	if cost := totals.Cost - c.before.Cost; cost > 0 && (c.used.CostUSD == nil || cost > *c.used.CostUSD) {
		c.used.CostUSD = &cost
	}
	c.to.Used(c.used)
}
