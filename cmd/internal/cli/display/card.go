package display

import (
	"fmt"
	"strconv"
	"strings"

	"agentboard/cmd/internal/cli/scalar"
	"agentboard/cmd/internal/client"
)

// Shown is how much of a card's history Card is meant for.
var Shown = client.Latest{Links: 50, Comments: 10, Events: 10, Runs: 5}

const shownCommentChars = 1000

// More says, in the words of one door, how to get what Card leaves out.
type More struct{ Comments, Events, Runs, Report string }

// Card describes a card in full, with the latest of its history.
func Card(card *client.CardDetail, more More) string {
	var p page
	fmt.Fprintf(&p, "%s  %s\n\n", card.Id, Line(card.Title))
	p.facts(card)
	p.prose("Body", card.Body)
	p.contract(card.Contract)
	p.prose("Blocked because", card.BlockReason)
	p.objection(card)
	p.prose("Result", card.Result)
	p.change(card.Change, 20)
	p.attention(card.OpenAttention)
	p.workReport(card.Report, more.Report)
	p.attachments(card.Attachments)
	p.links("Waits for", card.DependsOn, card.HiddenDependencyCount)
	p.links("Waited for by", card.Dependents, 0)
	p.relations(card)

	var runs, events []string
	for _, run := range card.Runs.Nodes {
		runs = append(runs, RunLine(run))
	}
	p.list("Runs"+earlier(card.Runs.PageInfo, more.Runs), runs)
	p.comments(card, more.Comments)
	for _, event := range card.Events.Nodes {
		events = append(events, Line(join(" ", Time(&event.At), event.Kind, around("by ", Name(event.Actor), ""), Details(event))))
	}
	p.list("Events"+earlier(card.Events.PageInfo, more.Events), events)
	return p.String()
}

type page struct{ strings.Builder }

func (p *page) fact(label, value string) {
	if value != "" {
		fmt.Fprintf(p, "  %-12s %s\n", label, Line(value))
	}
}

func (p *page) facts(card *client.CardDetail) {
	p.fact("Status", status(card.CardSummary)+" since "+Time(&card.StatusAt))
	for _, wait := range card.WaitingOn {
		p.fact("Waiting", Cut(wait.Text, shownCommentChars))
	}
	p.fact("Board", card.Board.Slug)
	p.process(card)
	if card.AnyAgent {
		p.fact("Assignee", join(", ", "any agent", around("taken by ", Name(card.Assignee), "")))
	} else {
		p.fact("Assignee", Name(card.Assignee))
	}
	p.fact("Priority", strconv.Itoa(card.Priority))
	p.fact("Project", project(card.CardSummary))
	p.fact("Kind", join(", ", scalar.Spell(card.Kind), scalar.Spell(client.Value(card.Work))))
	p.fact("Needs", client.Value(card.Needs))
	p.fact("Repo", client.Value(card.Repo))
	if card.ChangedNothing {
		p.fact("Change", "none: it changed nothing in its repo")
	}
	p.fact("Model", client.Value(card.Model))
	if card.ShipNow {
		p.fact("Ship now", "yes")
	}
	p.fact("Graph", join(", node ", client.Value(card.Graph), client.Value(card.Node)))
	p.fact("Scheduled", Time(card.ScheduledFor))
	p.fact("Rounds", Number(client.Optional(card.Rounds)))
	p.fact("Failures", Number(client.Optional(card.Failures)))
	if run := card.CurrentRun; run != nil {
		p.fact("Run", run.Id+around(", lease until ", Time(run.LeaseUntil), ""))
	}
	total := card.SpentTotal
	p.fact("Spent", join(", ", around("", Number(client.Optional(total.Tokens)), " tokens"),
		around("", Number(client.Optional(total.Turns)), " turns"), spentCost(total.Cost)))
	p.fact("Created", Time(&card.CreatedAt)+" by "+card.CreatedBy.Name)
	p.fact("Completed", Time(card.CompletedAt))
	p.fact("Version", strconv.Itoa(card.Version))
}

func (p *page) prose(heading string, text *string) {
	if client.Value(text) != "" {
		fmt.Fprintf(p, "\n%s\n%s\n", heading, indent(*text))
	}
}

func (p *page) list(heading string, lines []string) {
	if len(lines) > 0 {
		fmt.Fprintf(p, "\n%s\n  %s\n", heading, strings.Join(lines, "\n  "))
	}
}

func (p *page) contract(contract client.Contract) {
	var terms page
	terms.fact("Objective", client.Value(contract.Objective))
	terms.fact("Returns", strings.Join(contract.Returns, "; "))
	terms.fact("Scope", strings.Join(contract.Scope, "; "))
	terms.fact("Verification", client.Value(contract.Verification))
	budget := client.Value(contract.Budget)
	terms.fact("Budget", join(", ", around("", Number(budget.Tokens), " tokens"), around("", Number(budget.Turns), " turns"),
		around("", Number(budget.Minutes), " minutes"), around("", Number(budget.Wakes), " runs"), Dollars(budget.Usd)))
	p.WriteString(around("\nContract\n", terms.String(), ""))
}

func (p *page) links(heading string, cards client.CardRefPage, hidden int) {
	var lines []string
	for _, card := range cards.Nodes {
		lines = append(lines, reference(card))
	}
	if cards.PageInfo.HasNextPage {
		lines = append(lines, "and more, which the API pages through")
	}
	if hidden > 0 {
		lines = append(lines, fmt.Sprintf("%d on boards that you cannot see", hidden))
	}
	p.list(heading, lines)
}

func reference(card client.CardRef) string {
	return Line(join(" ", card.Id, scalar.Spell(card.Status), around("@", Assignee(card.Assignee, card.AnyAgent), ""), card.Title))
}

func (p *page) comments(card *client.CardDetail, more string) {
	var body strings.Builder
	hint := ""
	for _, comment := range card.Comments.Nodes {
		body.WriteString(Comment(comment, shownCommentChars))
		if card.Comments.PageInfo.HasNextPage || Cut(comment.Body, shownCommentChars) != comment.Body {
			hint = fmt.Sprintf(" (the latest %d of %d; all, in full: %s)", len(card.Comments.Nodes), card.CommentCount, more)
		}
	}
	p.WriteString(around("\nComments"+hint+"\n", body.String(), ""))
}

func earlier(page client.PageInfo, more string) string {
	if !page.HasNextPage {
		return ""
	}
	return " (the latest; all: " + more + ")"
}
