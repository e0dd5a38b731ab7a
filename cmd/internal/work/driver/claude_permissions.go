package driver

import (
	"encoding/json"
	"maps"
	"slices"
)

// notAllowed answers a call that a person would have to allow.
const notAllowed = "The settings on this machine say to ask a person before this, and nobody is here to say yes. Do not do it in " +
	"another way. If the card needs it, ask with card_ask for a person to do it or to change those settings."

// claudeTools are those that Claude Code may use without asking. A rule or a hook of the person's that says to ask, or
// to deny, comes first.
func claudeTools(o Options) []string {
	tools := []string{"Bash", "Read", "Edit", "Write", "NotebookEdit", "WebFetch", "WebSearch", "Skill", "Monitor", "mcp__" + toolServer}
	for _, name := range slices.Sorted(maps.Keys(o.Servers)) {
		tools = append(tools, "mcp__"+name)
	}
	return tools
}

// claudeRequest is the program's own request to the lane.
type claudeRequest struct {
	Subtype string
	Input   json.RawMessage
	Reason  string          `json:"decision_reason_type"`
	AskRule json.RawMessage `json:"matched_ask_rule"`
}

// permission says yes only where the program asks out of its own caution, which the sandbox makes needless. The reason
// for a compound command may hide a rule of the person's, and one that we do not know may be theirs too.
func (r claudeRequest) permission() object {
	if r.AskRule == nil && slices.Contains([]string{"", "mode", "workingDir", "safetyCheck", "other"}, r.Reason) {
		return object{"behavior": "allow", "updatedInput": r.Input}
	}
	return object{"behavior": "deny", "message": notAllowed}
}
