package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/cli/scalar"
	"agentboard/cmd/internal/client"
)

func init() { register(groupFollow, inboxVerb, resolveVerb) }

var inboxTable = table[client.InboxItem]{
	columns: []string{"KIND", "CARD", "ID", "TITLE", "TEXT"},
	empty:   "Nothing needs you.",
	row: func(item client.InboxItem) []string {
		return []string{scalar.Spell(item.Kind), item.Card.Id, client.Value(item.Attention).Id, item.Card.Title, client.Value(item.Text)}
	},
}

// printInbox gives a terminal each item with its commands, and a pipe a line for each.
func printInbox(a *App, items []client.InboxItem) error {
	if a.Columns == 0 || len(items) == 0 {
		return inboxTable.list(a, items)
	}
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = display.InboxItem(item)
	}
	return a.print(items, strings.Join(texts, "\n"))
}

func inboxVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "inbox",
		Short:   "List what needs you now: questions, approvals, reviews and stopped cards",
		Example: "  board inbox\n  board inbox --board payments --json",
	}
	board := cmd.Flags().String("board", "", "only this `BOARD`'s")
	page := pagingFlags(cmd, 20)
	return a.verb(cmd, func(ctx context.Context, c *client.Client, _ []string) error {
		return printPages(a, page, printInbox, func(first int, after *string) ([]client.InboxItem, client.PageInfo, error) {
			answer, err := client.Inbox(ctx, c, client.Optional(*board), first, after)
			return answer.Inbox.Nodes, answer.Inbox.PageInfo, err
		})
	})
}

func resolveVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "resolve ITEM ACTION [NOTE]",
		Short: "Deal with an inbox item, unless someone else got there first",
		Long:  `Deal with an inbox item, unless someone else got there first. "board inbox" shows each item's id and actions.`,
		Example: `  board resolve approval:t_3f9a07c1d2e4:42 approve
  board resolve review:t_77c0e1a9b3d5:57 redo "The rounding test is missing"`,
	}
	var input client.InboxResolveInput
	headFlag(cmd, &input.Head)
	keyFlag(cmd, &input.IdempotencyKey)
	return a.verb(cmd, func(ctx context.Context, c *client.Client, args []string) (err error) {
		input.Item = args[0]
		if input.Action, err = scalar.Word("action", args[1], client.AllInboxAction); err != nil {
			return err
		}
		if input.Note, err = a.longText(ctx, optionalArgument(args, 2), ""); err != nil {
			return err
		}
		answer, err := client.InboxResolve(ctx, c, input)
		return a.printCard(answer.InboxResolve.Card, err)
	})
}
