package cli

import (
	"context"

	"github.com/spf13/cobra"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/client"
)

func init() {
	register(groupCards, showVerb)
	register(groupRuns, contextVerb)
	register(groupFollow, eventsVerb)
}

func showVerb(a *App) *cobra.Command {
	return a.cardVerb(&cobra.Command{
		Use:     "show [CARD]",
		Aliases: []string{"view"},
		Short:   "Show a card, with its links and the latest of its history",
		Example: "  board show t_3f9a",
	}, func(ctx context.Context, c *client.Client, id string, _ []string) error {
		card, err := client.CardShow(ctx, c, id, display.Shown)
		if err != nil {
			return err
		}
		if a.json && card.Comments.PageInfo.HasNextPage {
			a.note("These are the latest %d of %d comments. For the rest: board comments %s --all --json",
				len(card.Comments.Nodes), card.CommentCount, card.Id)
		}
		return a.print(card, display.Card(card, display.More{
			Comments: "board comments " + card.Id,
			Events:   "board events " + card.Id,
			Runs:     "board runs " + card.Id,
			Report:   "board report show " + card.Id,
		}))
	})
}

func contextVerb(a *App) *cobra.Command {
	return a.cardVerb(&cobra.Command{
		Use:     "context [CARD]",
		Short:   "Print the brief that a card's next run would get",
		Example: "  board context t_3f9a",
	}, func(ctx context.Context, c *client.Client, card string, _ []string) error {
		answer, err := client.CardContext(ctx, c, card)
		if err != nil {
			return err
		}
		return a.print(answer.Card, answer.Card.Context)
	})
}

var eventTable = table[client.Event]{
	columns: []string{"AT", "KIND", "BY", "DETAILS"},
	empty:   "No events.",
	row: func(e client.Event) []string {
		return []string{display.Time(&e.At), e.Kind, display.Name(e.Actor), display.Details(e)}
	},
}

func eventsVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "events [CARD]",
		Short:   "List a card's history, oldest first",
		Example: "  board events t_3f9a",
	}
	page := pagingFlags(cmd, 100)
	return a.cardVerb(cmd, func(ctx context.Context, c *client.Client, card string, _ []string) error {
		return printPages(a, page, eventTable.list, func(first int, after *string) ([]client.Event, client.PageInfo, error) {
			answer, err := client.EventList(ctx, c, card, first, after)
			events := client.Value(answer.Card).Events
			return events.Nodes, events.PageInfo, err
		})
	})
}
