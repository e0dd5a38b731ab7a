package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"agentboard/cmd/internal/client"
)

func init() {
	register(groupFollow, func(a *App) *cobra.Command {
		return noun("wakeup", "List and dismiss agents' reasons to wake", wakeupListVerb(a), wakeupDismissVerb(a))
	})
}

var wakeupTable = table[client.Wakeup]{
	columns: []string{"ID", "AGENT", "REASON", "STATE", "CARD", "ABOUT"},
	empty:   "No wakeups are pending.",
	row: func(w client.Wakeup) []string {
		card := client.Value(w.Card)
		return []string{w.Id, w.Agent.Name, w.Reason, cmp.Or(yes(w.Held, "held"), "due"), card.Id, cmp.Or(card.Title, client.Value(w.Message).Body)}
	},
}

func wakeupListVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List pending wakeups, oldest first",
		Example: "  board wakeup list --agent ada",
	}
	agent := cmd.Flags().String("agent", "", "only this `AGENT`'s")
	page := pagingFlags(cmd, 50)
	return a.verb(cmd, func(ctx context.Context, c *client.Client, _ []string) error {
		return printPages(a, page, wakeupTable.list, func(first int, after *string) ([]client.Wakeup, client.PageInfo, error) {
			answer, err := client.WakeupList(ctx, c, client.Optional(*agent), first, after)
			return answer.Wakeups.Nodes, answer.Wakeups.PageInfo, err
		})
	})
}

func wakeupDismissVerb(a *App) *cobra.Command {
	return a.verb(&cobra.Command{
		Use:     "dismiss ID",
		Short:   "Remove a wakeup that has been dealt with",
		Example: "  board wakeup dismiss 17",
	}, func(ctx context.Context, c *client.Client, args []string) error {
		answer, err := client.WakeupDismiss(ctx, c, client.WakeupDismissInput{Id: args[0]})
		if err != nil {
			return err
		}
		return a.print(&answer.WakeupDismiss.Wakeup, "Dismissed wakeup "+answer.WakeupDismiss.Wakeup.Id)
	})
}
