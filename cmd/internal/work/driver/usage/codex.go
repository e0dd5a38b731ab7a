package usage

type codexEvent struct {
	Type   string `json:"type"`
	Thread string `json:"thread_id"`
	// Cached tokens are part of the input, and reasoning is part of the output.
	Usage struct {
		Input  int64 `json:"input_tokens"`
		Cached int64 `json:"cached_input_tokens"`
		Output int64 `json:"output_tokens"`
	} `json:"usage"`
	Item struct {
		Type string `json:"type"`
		Text string `json:"text"`
	} `json:"item"`
	Error struct {
		Message string `json:"message"`
	} `json:"error"`
}

// codexEvent counts one line. What Codex calls a turn is all the work on one prompt, and only its end
// has usage: the thread's running total. So that a budget of turns can stop it part-way, each tool call
// counts as a turn, as does the final answer.
func (m *Meter) codexEvent(line []byte) {
	event := decode[codexEvent](line)
	m.Understood = m.Understood || event.Type != ""
	switch event.Type {
	case "thread.started":
		m.thread = event.Thread
	case "item.completed":
		switch event.Item.Type {
		case "agent_message":
			m.Message = event.Item.Text
		case "command_execution", "file_change", "mcp_tool_call", "collab_tool_call", "web_search":
			m.Turns++
		}
	case "turn.completed":
		m.Turns++
		own := m.beyondEarlier(m.thread, spending{Tokens: event.Usage.Input + event.Usage.Output, Output: event.Usage.Output, Cached: event.Usage.Cached})
		m.Tokens, m.Output, m.Cached = m.Tokens+own.Tokens, m.Output+own.Output, m.Cached+own.Cached
		m.Failed = false
	case "turn.failed":
		m.Message, m.Failed = event.Error.Message, true
	}
}
