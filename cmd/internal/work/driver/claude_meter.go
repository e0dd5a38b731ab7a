package driver

import (
	"context"
	"encoding/json"
)

// claudeMeter has two views of what a run has used. The replies' events are live, and the program's own totals also
// hold the cost and its side calls, such as summaries.
type claudeMeter struct {
	// replies has the last reply of the agent and of each subagent.
	replies          map[string]*claudeTokens
	streamed         int64
	before           claudeTotals
	used             Usage
	asking, askAgain bool
}

type claudeEvent struct {
	Type    string
	Usage   json.RawMessage
	Message struct{ Usage json.RawMessage }
}

type claudeTokens struct {
	Input      int64 `json:"input_tokens"`
	Output     int64 `json:"output_tokens"`
	CacheRead  int64 `json:"cache_read_input_tokens"`
	CacheWrite int64 `json:"cache_creation_input_tokens"`
}

func (t claudeTokens) sum() int64 { return t.Input + t.Output + t.CacheRead + t.CacheWrite }

type claudeModels map[string]struct{ InputTokens, OutputTokens, CacheReadInputTokens, CacheCreationInputTokens int64 }

func (models claudeModels) sum() (tokens int64) {
	for _, m := range models {
		tokens += m.InputTokens + m.OutputTokens + m.CacheReadInputTokens + m.CacheCreationInputTokens
	}
	return tokens
}

type claudeTotals struct {
	Cost   float64      `json:"total_cost_usd"`
	Models claudeModels `json:"model_usage"`
}

type claudeUsage struct{ Session claudeTotals }

var usageRequest = object{"subtype": "get_usage", "skip_behaviors": true}

func (c *claudeTalk) count(speaker string, event claudeEvent) {
	switch reply := c.replies[speaker]; {
	case event.Type == "message_start":
		reply = &claudeTokens{}
		_ = json.Unmarshal(event.Message.Usage, reply)
		c.replies[speaker] = reply
		c.tally(*reply, 1)
		c.used.Turns++
	case event.Type == "message_delta" && reply != nil:
		c.tally(*reply, -1)
		_ = json.Unmarshal(event.Usage, reply) // It names only the counts that have grown.
		c.tally(*reply, 1)
	case event.Type == "message_stop":
		if c.askAgain = true; !c.asking {
			c.asking = true
			go c.askForTotals()
		}
		return
	default:
		return
	}
	c.record(c.before)
}

func (c *claudeTalk) tally(reply claudeTokens, sign int64) {
	c.streamed += sign * reply.sum()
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
		var usage claudeUsage
		_ = c.ask(context.Background(), usageRequest, &usage) // The result has the totals too.
		c.mu.Lock()
		c.record(usage.Session)
	}
	c.asking = false
}

func (c *claudeTalk) record(totals claudeTotals) {
	c.used.Tokens = max(c.used.Tokens, c.streamed, totals.Models.sum()-c.before.Models.sum())
	if cost := totals.Cost - c.before.Cost; cost > 0 && (c.used.CostUSD == nil || cost > *c.used.CostUSD) {
		c.used.CostUSD = &cost
	}
	c.to.Used(c.used)
}
