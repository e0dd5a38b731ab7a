package cli

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/parse"
	"agentboard/cmd/internal/render"
)

func init() { register(groupFollow, statsVerb) }

func statsVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "stats",
		Short:   "Show how many cards were finished, how fast, and at what cost",
		Example: "  board stats --by agent --since 7d",
	}
	var since *time.Time
	var group *client.StatsGroup
	board := cmd.Flags().String("board", "", "only this `BOARD`")
	timeFlag(cmd, &since, "since", "cards completed since this `TIME` (default 30d)", parse.Past)
	wordFlag(cmd, &group, "by", "a row for each `GROUP`", client.AllStatsGroup)
	return a.verb(cmd, func(ctx context.Context, c *client.Client, _ []string) error {
		answer, err := client.Stats(ctx, c, client.Optional(*board), since, group)
		if err != nil {
			return err
		}
		return statsTable(cmp.Or(client.Value(group), client.StatsGroupTotal)).list(a, answer.Stats)
	})
}

func statsTable(group client.StatsGroup) table[client.StatsRow] {
	figure := func(value *float64, format func(float64) string) string {
		if value == nil {
			return ""
		}
		return format(*value)
	}
	return table[client.StatsRow]{
		columns: []string{string(group), "FINISHED", "MEDIAN CYCLE", "FIRST RUN", "TOKENS/CARD", "COST/CARD"},
		empty:   "No cards were completed in that time.",
		row: func(row client.StatsRow) []string {
			return []string{
				cmp.Or(client.Value(row.Key), yes(group == client.StatsGroupTotal, "all"), "(none)"),
				strconv.Itoa(row.Finished),
				figure(row.MedianCycleSeconds, func(s float64) string { return render.Length(time.Duration(s * float64(time.Second))) }),
				figure(row.FirstRunRate, func(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }),
				figure(row.TokensPerCard, func(tokens float64) string { return fmt.Sprintf("%.0f", tokens) }),
				render.Dollars(row.CostUsdPerCard),
			}
		},
	}
}
