package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/render"
)

func init() { register(groupFollow, doctorVerb) }

var stuckTable = table[client.StuckCard]{
	row: func(s client.StuckCard) []string {
		return []string{s.Card.Id, s.Kind, s.Card.Title, s.Problem, s.Advice}
	},
}

func doctorVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "doctor",
		Short:   "List the cards that will not move by themselves, and what to do",
		Example: "  board doctor --board main",
	}
	board := cmd.Flags().String("board", "", "only this `BOARD`")
	limit := cmd.Flags().IntP("limit", "L", 50, "print at most `N`, the worst first")
	return a.verb(cmd, func(ctx context.Context, c *client.Client, _ []string) error {
		answer, err := client.StuckCards(ctx, c, client.Optional(*board), *limit)
		if err != nil {
			return err
		}
		stuck := answer.StuckCards
		if len(stuck) == *limit {
			defer a.note("There may be more than these %d: raise --limit.", *limit)
		}
		if len(stuck) == 0 && !a.json {
			a.note("Nothing is stuck.")
		}
		if a.Columns == 0 {
			return stuckTable.list(a, stuck)
		}
		var entries []string
		for _, s := range stuck {
			entries = append(entries, fmt.Sprintf("%s  %s\n  %s\n  → %s\n",
				s.Card.Id, render.Line(s.Card.Title), render.Line(s.Problem), render.Line(s.Advice)))
		}
		return a.print(stuck, strings.Join(entries, "\n"))
	})
}
