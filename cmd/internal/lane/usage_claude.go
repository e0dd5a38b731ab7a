package lane

// claudeCodeUsage has four counts that do not overlap.
type claudeCodeUsage struct {
	Input      int64 `json:"input_tokens"`
	Output     int64 `json:"output_tokens"`
	CacheRead  int64 `json:"cache_read_input_tokens"`
	CacheWrite int64 `json:"cache_creation_input_tokens"`
}

func (u claudeCodeUsage) sum() int64 { return u.Input + u.Output + u.CacheRead + u.CacheWrite }

type claudeCodeEvent struct {
	Type    string `json:"type"`
	Message struct {
		ID    string          `json:"id"`
		Usage claudeCodeUsage `json:"usage"`
	} `json:"message"`

	Result     string          `json:"result"`
	Turns      int             `json:"num_turns"`
	Cost       float64         `json:"total_cost_usd"`
	Usage      claudeCodeUsage `json:"usage"`
	ModelUsage map[string]struct {
		Input      int64 `json:"inputTokens"`
		Output     int64 `json:"outputTokens"`
		CacheRead  int64 `json:"cacheReadInputTokens"`
		CacheWrite int64 `json:"cacheCreationInputTokens"`
	} `json:"modelUsage"`
}

// claudeCodeEvent counts one line. A model's reply comes as several "assistant" events, one for each
// block, which repeat its id and its usage. The "result" event has the totals of the whole invocation,
// and they replace the count so far. Only it has a cost.
func (m *meter) claudeCodeEvent(line []byte) {
	switch event := decode[claudeCodeEvent](line); event.Type {
	case "assistant":
		if tokens := event.Message.Usage.sum(); tokens > 0 && m.raise(event.Message.ID, tokens) {
			m.turns++
		}
	case "result":
		var allModels int64
		for _, usage := range event.ModelUsage {
			allModels += claudeCodeUsage(usage).sum()
		}
		m.tokens = max(m.tokens, m.settled.tokens+max(allModels, event.Usage.sum()))
		if m.turns == m.settled.turns { // --output-format json prints nothing but the result.
			m.turns += max(0, event.Turns)
		}
		m.cost += max(0, event.Cost)
		m.settled, m.message = m.totals, event.Result
	}
}
