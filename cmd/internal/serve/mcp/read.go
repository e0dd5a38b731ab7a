package mcp

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/cli/scalar"
	"agentboard/cmd/internal/client"
)

const (
	defaultRows = 30
	maxRows     = 100
	// pageBytes is the size at which a page of long rows is made shorter.
	pageBytes = 40_000
	// Most MCP clients give up on a call after a minute. What a longer wait found would reach nobody.
	defaultWaitSeconds, maxWaitSeconds = 25, 45
)

func init() {
	register("board_list", "List or search cards, in the order in which they will be claimed.", reads, listCards)
	register("card_show", "Show a card: its body, contract, links, and latest comments, runs and events.", reads, showCard)
	register("changes_wait", "Wait for events on the board. Pass the returned cursor as since to miss none.", reads, waitForChanges)
}

type listArgs struct {
	Board    *string             `json:"board"`
	Status   []client.CardStatus `json:"status"`
	Assignee *string             `json:"assignee"`
	Project  *string             `json:"project"`
	Q        *string             `json:"q" jsonschema:"Words to search for"`
	Limit    int                 `json:"limit,omitempty" jsonschema:"Default 30, at most 100"`
	Cursor   *string             `json:"cursor"`
}

func listCards(ctx context.Context, c *client.Client, args listArgs) (string, error) {
	filter := client.CardFilter{Board: args.Board, Assignee: args.Assignee, Project: args.Project, Q: args.Q}
	if len(args.Status) > 0 {
		filter.Status = args.Status
	}
	return page(min(cmp.Or(args.Limit, defaultRows), maxRows), display.CardLine, func(first int) ([]client.CardSummary, client.PageInfo, error) {
		answer, err := client.CardList(ctx, c, &filter, nil, first, args.Cursor)
		return answer.Cards.Nodes, answer.Cards.PageInfo, err
	})
}

// page writes up to first rows, or fewer if they are long, and says how to get the rest.
func page[T any](first int, line func(T) string, read func(first int) ([]T, client.PageInfo, error)) (string, error) {
	rows, info, err := read(first)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	for i, row := range rows {
		text.WriteString(strings.TrimSuffix(line(row), "\n") + "\n")
		if text.Len() > pageBytes && i > 0 {
			return page(i, line, read) // Only a page's last row has a cursor.
		}
	}
	if info.HasNextPage {
		fmt.Fprintf(&text, "There are more. For the next, call again with cursor %q.", client.Value(info.EndCursor))
	}
	return cmp.Or(text.String(), "None."), nil
}

type showArgs struct {
	Card   string  `json:"card" jsonschema:"Its id. Every tool defaults to the run's card inside a run"`
	Part   string  `json:"part,omitempty" jsonschema:"comments, events or runs: page through those in full instead"`
	Cursor *string `json:"cursor"`
}

func showCard(ctx context.Context, c *client.Client, args showArgs) (string, error) {
	if args.Part != "" {
		return showPart(ctx, c, args)
	}
	card, err := client.CardShow(ctx, c, args.Card, display.Shown)
	if err != nil {
		return "", err
	}
	return display.Card(card, display.More{
		Comments: `card_show with part "comments"`,
		Events:   `card_show with part "events"`,
		Runs:     `card_show with part "runs"`,
		Report:   "report_show, among all the tools, or board report show",
	}), nil
}

func showPart(ctx context.Context, c *client.Client, args showArgs) (string, error) {
	part, err := scalar.Word("part", args.Part, []string{"comments", "events", "runs"})
	switch part {
	case "comments":
		whole := func(comment client.Comment) string { return display.Comment(comment, 0) }
		return page(maxRows, whole, func(first int) ([]client.Comment, client.PageInfo, error) {
			answer, err := client.CommentList(ctx, c, args.Card, first, args.Cursor)
			comments := client.Value(answer.Card).Comments
			return comments.Nodes, comments.PageInfo, err
		})
	case "events":
		return page(maxRows, display.EventLine, func(first int) ([]client.Event, client.PageInfo, error) {
			answer, err := client.EventList(ctx, c, args.Card, first, args.Cursor)
			events := client.Value(answer.Card).Events
			return events.Nodes, events.PageInfo, err
		})
	case "runs":
		return page(maxRows, display.RunLine, func(first int) ([]client.Run, client.PageInfo, error) {
			answer, err := client.RunList(ctx, c, args.Card, first, args.Cursor, false)
			runs := client.Value(answer.Card).Runs
			return runs.Nodes, runs.PageInfo, err
		})
	}
	return "", err
}

type changesArgs struct {
	Since       *string `json:"since" jsonschema:"A cursor. Default: now"`
	Board       *string `json:"board"`
	WaitSeconds *int    `json:"wait_seconds" jsonschema:"Default 25, at most 45"`
}

func waitForChanges(ctx context.Context, c *client.Client, args changesArgs) (string, error) {
	answer, err := client.Changes(ctx, c, args.Since, args.Board, maxRows, min(*cmp.Or(args.WaitSeconds, new(defaultWaitSeconds)), maxWaitSeconds))
	if err != nil {
		return "", err
	}
	var text strings.Builder
	for _, change := range answer.Changes.Events {
		text.WriteString(display.EventLine(change.Event) + "\n")
	}
	return cmp.Or(text.String(), "No events.\n") + "cursor: " + answer.Changes.Cursor, nil
}
