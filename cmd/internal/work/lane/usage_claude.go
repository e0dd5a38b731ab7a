package lane

import "cmp"

// claudeCodeUsage has four counts that do not overlap.
type claudeCodeUsage struct {
	Input      int64 `json:"input_tokens"`
	Output     int64 `json:"output_tokens"`
	CacheRead  int64 `json:"cache_read_input_tokens"`
	CacheWrite int64 `json:"cache_creation_input_tokens"`
}

func (u claudeCodeUsage) sum() int64 { return u.Input + u.Output + u.CacheRead + u.CacheWrite }

// claudeCodeModels is a result's usage, by model.
type claudeCodeModels map[string]struct {
	Input      int64   `json:"inputTokens"`
	Output     int64   `json:"outputTokens"`
	CacheRead  int64   `json:"cacheReadInputTokens"`
	CacheWrite int64   `json:"cacheCreationInputTokens"`
	Cost       float64 `json:"costUSD"`
}

func (models claudeCodeModels) sum() (all spending) {
	for _, u := range models {
		all.Tokens += u.Input + u.Output + u.CacheRead + u.CacheWrite
		all.Cost += u.Cost
	}
	return all
}

type claudeCodeMessage struct {
	ID    string          `json:"id"`
	Usage claudeCodeUsage `json:"usage"`
}

type claudeCodeEvent struct {
	Type    string            `json:"type"`
	Session string            `json:"session_id"`
	Model   string            `json:"model"`
	Message claudeCodeMessage `json:"message"`
	// Partial is a piece of a reply, under --include-partial-messages.
	Partial struct {
		Type    string            `json:"type"`
		Message claudeCodeMessage `json:"message"`
		Usage   claudeCodeUsage   `json:"usage"`
	} `json:"event"`

	Result     string           `json:"result"`
	IsError    bool             `json:"is_error"`
	Turns      int              `json:"num_turns"`
	Cost       float64          `json:"total_cost_usd"`
	Usage      claudeCodeUsage  `json:"usage"`
	SinceStart claudeCodeModels `json:"modelUsage"`
	SinceLast  claudeCodeModels `json:"model_usage_since_last_result"`
}

// claudeCodeEvent counts one line. A model's reply comes as several "assistant" events, one for each block, which
// repeat its id and its usage from the reply's start. Only a partial event has its whole output. The "result" event
// has totals, which replace the count so far, and only it has a cost.
func (m *meter) claudeCodeEvent(line []byte) {
	event := decode[claudeCodeEvent](line)
	m.understood = m.understood || event.Type != ""
	switch partial := event.Partial; {
	case event.Type == "system":
		m.model = cmp.Or(m.model, event.Model)
	case event.Type == "assistant":
		m.claudeCodeReply(event.Message)
	case partial.Type == "message_start":
		m.streaming = partial.Message
	case partial.Type == "message_delta":
		m.streaming.Usage.Output = partial.Usage.Output
		m.claudeCodeReply(m.streaming)
	case event.Type == "result":
		m.claudeCodeResult(event)
	}
}

func (m *meter) claudeCodeReply(reply claudeCodeMessage) {
	if tokens := reply.Usage.sum(); tokens > 0 && m.raise(reply.ID, tokens, reply.Usage.Output, reply.Usage.CacheRead) {
		m.turns++
	}
}

func (m *meter) claudeCodeResult(event claudeCodeEvent) {
	own := m.beyondEarlier(event.Session, spending{Tokens: event.SinceStart.sum().Tokens, Cost: max(0, event.Cost)})
	if event.SinceLast != nil {
		own = event.SinceLast.sum()
	}
	m.tokens = max(m.tokens, m.settled.tokens+max(own.Tokens, event.Usage.sum()))
	if m.turns == m.settled.turns { // --output-format json prints nothing but the result.
		m.turns += max(0, event.Turns)
	}
	m.cost += own.Cost
	m.settled, m.message, m.failed = m.totals, event.Result, event.IsError
}
