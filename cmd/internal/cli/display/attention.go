package display

import (
	"cmp"
	"fmt"
	"strings"

	"agentboard/cmd/internal/cli/scalar"
	"agentboard/cmd/internal/client"
)

// Attention is a question or a call for attention, with what came of it. Its texts are cut to most characters (0: whole).
func Attention(call client.Attention, most int) string {
	var text strings.Builder
	verb, ending := "called on", "Cleared"
	if call.IsQuestion {
		verb, ending = "asked", "Answered"
	}
	raiser, clearer := Line(call.RaisedBy.Name), Name(call.ClearedBy)
	if call.RaisedByBoard {
		raiser = "the board"
	}
	if call.ClearedByBoard {
		clearer = "the board"
	}
	fmt.Fprintf(&text, "  %s: %s %s %s, %s", call.Id, raiser, verb, cmp.Or(Name(call.Member), "any person"), Time(&call.CreatedAt))
	if call.Blocking {
		text.WriteString(", blocking the card")
	}
	fmt.Fprintf(&text, "\n%s\n", indent(Cut(call.Reason, most)))
	for _, option := range call.Options {
		fmt.Fprintln(&text, indent("- "+Line(option)))
	}
	if call.ClearedAt != nil {
		fmt.Fprintf(&text, "  %s by %s, %s\n%s\n", ending, clearer, Time(call.ClearedAt),
			indent(Cut(cmp.Or(client.Value(call.Resolution), "(deleted)"), most)))
	}
	return text.String()
}

// InboxItem is what is needed, on which card, and the command that deals with it.
func InboxItem(item client.InboxItem) string {
	const most = 600
	text := fmt.Sprintf("%s  %s  %s\n", scalar.Spell(item.Kind), item.Card.Id, Line(item.Card.Title))
	if item.Attention != nil {
		text += Attention(*item.Attention, 0)
	} else if item.Text != nil {
		text += indent(Cut(*item.Text, most)) + "\n"
	}
	var choices strings.Builder
	for _, choice := range item.Actions {
		command := "resolve " + item.Id + " " + scalar.Spell(choice.Action)
		if item.Kind == client.InboxKindPlan && choice.Action == client.InboxActionApprove {
			command = "approve " + item.Card.Id // It shows the plan first.
		}
		fmt.Fprintf(&choices, "  → %s: board %s", Line(choice.Label), command)
		if choice.NeedsNote {
			choices.WriteString(` "TEXT"`)
		}
		choices.WriteString("\n")
	}
	return text + choices.String()
}

func (p *page) attention(calls []client.Attention) {
	var body strings.Builder
	for _, call := range calls {
		body.WriteString(Attention(call, shownCommentChars))
	}
	p.WriteString(around("\nNeeds attention\n", body.String(), ""))
}
