package display

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"agentboard/cmd/internal/cli/scalar"
	"agentboard/cmd/internal/client"
)

// CardColumns heads the cells of CardRow.
var CardColumns = []string{"ID", "STATUS", "PRI", "ASSIGNEE", "PROJECT", "TITLE"}

// CardRow is a card in a list.
func CardRow(card client.CardSummary) []string {
	return []string{card.Id, scalar.Spell(card.Status), strconv.Itoa(card.Priority), Assignee(card.Assignee, card.AnyAgent), project(card), card.Title}
}

// CardLine is a card in one line of prose.
func CardLine(card client.CardSummary) string {
	column := around("in ", client.Value(card.ColumnName), "")
	priority := "p" + strconv.Itoa(card.Priority)
	assignee := around("@", Assignee(card.Assignee, card.AnyAgent), "")
	return Line(join(" ", card.Id, status(card), column, priority, assignee, around("[", project(card), "]"), card.Title))
}

// Name is a member's name. Nil is empty.
func Name(member *client.MemberRef) string { return client.Value(member).Name }

// Assignee is the name of a card's assignee, or "any" for a card that waits for any agent to take it.
func Assignee(member *client.MemberRef, anyAgent bool) string {
	if member == nil && anyAgent {
		return "any"
	}
	return Name(member)
}

func status(card client.CardSummary) string {
	return scalar.Spell(card.Status) + around("(", scalar.Spell(client.Value(card.BlockKind)), ")")
}

func project(card client.CardSummary) string {
	return join("/", client.Value(card.Project).Slug, client.Value(card.Feature).Slug)
}

// Comment is a comment under a line that says who wrote it, cut to most characters (0: whole).
func Comment(comment client.Comment, most int) string {
	return fmt.Sprintf("  %s%s, %s (comment %s)\n%s\n",
		Line(comment.Author.Name), Place(comment), Time(&comment.CreatedAt), comment.Id, indent(Cut(comment.Body, most)))
}

// Details is an event's payload in one short line, with a change of status first.
func Details(event client.Event) string {
	const most = 200
	var payload map[string]json.RawMessage
	if json.Unmarshal(client.Value(event.Payload), &payload) != nil {
		return ""
	}
	var parts []string
	if payload["to"] != nil {
		parts = append(parts, join(" ", unquote(payload["from"]), "→", unquote(payload["to"])))
	}
	for _, key := range slices.Sorted(maps.Keys(payload)) {
		if key != "from" && key != "to" {
			parts = append(parts, around(key+"=", unquote(payload[key]), ""))
		}
	}
	return Line(Cut(join(" ", parts...), most))
}

func unquote(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) == nil {
		return text
	}
	return string(value)
}

// EventLine is an event in one line of prose.
func EventLine(event client.Event) string {
	return Line(join(" ", Time(&event.At), cmp.Or(client.Value(event.CardId), event.BoardSlug), event.Kind,
		around("by ", Name(event.Actor), ""), Details(event)))
}

// Outcome is how a run ended, or "running".
func Outcome(run client.Run) string {
	return cmp.Or(scalar.Spell(client.Value(run.Outcome)), "running")
}

// Report is the beginning of what a run reported, on one line.
func Report(run client.Run) string {
	const most = 200
	return Line(Cut(cmp.Or(client.Value(run.Error), client.Value(run.Summary)), most))
}

// RunLine is a run in one line of prose.
func RunLine(run client.Run) string {
	length := ""
	if run.FinishedAt != nil {
		length = Length(run.FinishedAt.Sub(run.ClaimedAt))
	}
	cost := Dollars(run.CostUsd)
	if run.CostEstimated {
		cost = around("", cost, " (estimate)")
	}
	return Line(join(", ", "run "+run.Id+" "+Outcome(run), around("trouble: ", scalar.Spell(client.Value(run.Trouble)), ""),
		run.Agent.Name, client.Value(run.Model), Time(&run.ClaimedAt), length,
		around("", Number(run.Tokens), " tokens"), cost)) + around(": ", Report(run), "")
}

// Heartbeat is the answer to a heartbeat: the lease, and the comments that are new.
func Heartbeat(beat client.Heartbeat) string {
	var out strings.Builder
	switch {
	case beat.Stop:
		fmt.Fprintf(&out, "Stop: %s\n", Line(client.Value(beat.Reason)))
	case beat.Run.LeaseUntil == nil:
		fmt.Fprintf(&out, "Run %s has no lease to renew.\n", beat.Run.Id)
	default:
		fmt.Fprintf(&out, "Run %s holds its lease until %s.\n", beat.Run.Id, Time(beat.Run.LeaseUntil))
	}
	if len(beat.Comments) > 0 {
		out.WriteString("\nNew comments\n")
	}
	for _, comment := range beat.Comments {
		out.WriteString(Comment(comment, 0))
	}
	return out.String()
}
