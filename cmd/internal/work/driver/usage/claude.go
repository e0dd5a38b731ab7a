package usage

import (
	"cmp"
	"encoding/json"
)

// ClaudeTokens has four counts that do not overlap.
type ClaudeTokens struct {
	Input      int64 `json:"input_tokens"`
	Output     int64 `json:"output_tokens"`
	CacheRead  int64 `json:"cache_read_input_tokens"`
	CacheWrite int64 `json:"cache_creation_input_tokens"`
}

// Sum is all that the model read and wrote.
func (u ClaudeTokens) Sum() int64 { return u.Input + u.Output + u.CacheRead + u.CacheWrite }

// ClaudeModels is a result's usage, by model.
type ClaudeModels map[string]struct {
	Input      int64   `json:"inputTokens"`
	Output     int64   `json:"outputTokens"`
	CacheRead  int64   `json:"cacheReadInputTokens"`
	CacheWrite int64   `json:"cacheCreationInputTokens"`
	Cost       float64 `json:"costUSD"`
}

// Tokens is all that the models read and wrote.
func (models ClaudeModels) Tokens() int64 { return models.sum().Tokens }

// Cost is theirs together, in US dollars.
func (models ClaudeModels) Cost() float64 { return models.sum().Cost }

func (models ClaudeModels) sum() (all spending) {
	for _, u := range models {
		all.Tokens += u.Input + u.Output + u.CacheRead + u.CacheWrite
		all.Cost += u.Cost
	}
	return all
}

// ClaudeMessage is one of the model's replies.
type ClaudeMessage struct {
	ID    string       `json:"id"`
	Usage ClaudeTokens `json:"usage"`
}

// ClaudePartial is a piece of a reply: its start, its growth or its end.
type ClaudePartial struct {
	Type    string          `json:"type"`
	Message ClaudeMessage   `json:"message"`
	Usage   json.RawMessage `json:"usage"`
}

// Grown returns a reply's counts after a "message_delta", which names only those that have grown.
func (p ClaudePartial) Grown(reply ClaudeTokens) ClaudeTokens {
	_ = json.Unmarshal(p.Usage, &reply) // A count that cannot be read stays as it was.
	return reply
}

type claudeCodeEvent struct {
	Type    string        `json:"type"`
	Session string        `json:"session_id"`
	Model   string        `json:"model"`
	Message ClaudeMessage `json:"message"`
	// Partial is a piece of a reply, under --include-partial-messages.
	Partial ClaudePartial `json:"event"`

	Result     string       `json:"result"`
	IsError    bool         `json:"is_error"`
	Turns      int          `json:"num_turns"`
	Cost       float64      `json:"total_cost_usd"`
	Usage      ClaudeTokens `json:"usage"`
	SinceStart ClaudeModels `json:"modelUsage"`
	SinceLast  ClaudeModels `json:"model_usage_since_last_result"`
}

// claudeCodeEvent counts one line. A model's reply comes as several "assistant" events, one for each block, which
// repeat its id and its usage from the reply's start. Only a partial event has its whole output. The "result" event
// has totals, which replace the count so far, and only it has a cost.
func (m *Meter) claudeCodeEvent(line []byte) {
	event := decode[claudeCodeEvent](line)
	m.Understood = m.Understood || event.Type != ""
	switch partial := event.Partial; {
	case event.Type == "system":
		m.Model = cmp.Or(m.Model, event.Model)
	case event.Type == "assistant":
		m.claudeCodeReply(event.Message)
	case partial.Type == "message_start":
		m.streaming = partial.Message
	case partial.Type == "message_delta":
		m.streaming.Usage.Output = partial.Grown(ClaudeTokens{}).Output
		m.claudeCodeReply(m.streaming)
	case event.Type == "result":
		m.claudeCodeResult(event)
	}
}

func (m *Meter) claudeCodeReply(reply ClaudeMessage) {
	if tokens := reply.Usage.Sum(); tokens > 0 && m.raise(reply.ID, tokens, reply.Usage.Output, reply.Usage.CacheRead) {
		m.Turns++
	}
}

func (m *Meter) claudeCodeResult(event claudeCodeEvent) {
	own := m.beyondEarlier(event.Session, spending{Tokens: event.SinceStart.Tokens(), Cost: max(0, event.Cost)})
	if event.SinceLast != nil {
		own = event.SinceLast.sum()
	}
	m.Tokens = max(m.Tokens, m.settled.Tokens+max(own.Tokens, event.Usage.Sum()))
	if m.Turns == m.settled.Turns { // --output-format json prints nothing but the result.
		m.Turns += max(0, event.Turns)
	}
	m.Cost += own.Cost
	m.settled, m.Message, m.Failed = m.Totals, event.Result, event.IsError
}
