package cli

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/cli/scalar"
	"agentboard/cmd/internal/client"
)

func init() { register(groupFollow, statsVerb, spendVerb) }

// zoneFlag adds the flag for a table's time zone. The function that it returns gives that zone or else this machine's,
// and on a terminal says which it used.
func (a *App) zoneFlag(cmd *cobra.Command) func(byDay bool) *string {
	chosen := cmd.Flags().String("zone", "", "the time `ZONE` of the days, such as Europe/Berlin (default: this machine's)")
	return func(byDay bool) *string {
		if !byDay {
			return client.Optional(*chosen)
		}
		zone := cmp.Or(*chosen, scalar.LocalZone())
		if a.Columns > 0 && !a.json {
			a.note("Days are in %s.", zone)
		}
		return &zone
	}
}

func statsVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "stats",
		Short:   "Show how many cards were finished, how fast, and at what cost",
		Example: "  board stats --by agent --since 7d",
	}
	var since *time.Time
	var group *client.StatsGroup
	board := cmd.Flags().String("board", "", "only this `BOARD`")
	timeFlag(cmd, &since, "since", "cards completed since this `TIME` (default 30d)", scalar.Past)
	wordFlag(cmd, &group, "by", "a row for each `GROUP`", client.AllStatsGroup)
	zone := a.zoneFlag(cmd)
	return a.verb(cmd, func(ctx context.Context, c *client.Client, _ []string) error {
		answer, err := client.Stats(ctx, c, client.Optional(*board), since, group, zone(client.Value(group) == client.StatsGroupDay))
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
		columns: []string{string(group), "FINISHED", "MEDIAN CYCLE", "FIRST RUN", "TOKENS/CARD", "COST/CARD", "SPENT"},
		empty:   "No cards were completed in that time.",
		row: func(row client.StatsRow) []string {
			return []string{
				cmp.Or(client.Value(row.Key), yes(group == client.StatsGroupTotal, "all"), "(none)"),
				strconv.Itoa(row.Finished),
				figure(row.MedianCycleSeconds, func(s float64) string { return display.Length(time.Duration(s * float64(time.Second))) }),
				figure(row.FirstRunRate, func(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }),
				figure(row.TokensPerCard, func(tokens float64) string { return fmt.Sprintf("%.0f", tokens) }),
				yes(row.CostUsdPerCard != nil || row.CostPerCard.Partial, display.Cost(row.CostPerCard)),
				display.Cost(row.Spent),
			}
		},
	}
}

func spendVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "spend",
		Short:   "Add up what runs have cost, whatever became of their cards",
		Example: "  board spend --by agent --since 7d\n  board spend --by day --zone Pacific/Auckland",
	}
	var since, until *time.Time
	var group *client.SpendGroup
	board := cmd.Flags().String("board", "", "only this `BOARD`")
	timeFlag(cmd, &since, "since", "what was reported since this `TIME` (default 30d)", scalar.Past)
	timeFlag(cmd, &until, "until", "and before this `TIME`", scalar.Past)
	wordFlag(cmd, &group, "by", "a row for each `GROUP`", client.AllSpendGroup)
	zone := a.zoneFlag(cmd)
	return a.verb(cmd, func(ctx context.Context, c *client.Client, _ []string) error {
		by := cmp.Or(client.Value(group), client.SpendGroupTotal)
		answer, err := client.Spend(ctx, c, since, until, client.Optional(*board), zone(by == client.SpendGroupDay), &by)
		if err != nil {
			return err
		}
		return table[client.SpendRow]{
			columns: []string{string(by), "RUNS", "TOKENS", "COST", "RUNS WITHOUT COST"},
			empty:   "Nothing ran in that time.",
			row: func(row client.SpendRow) []string {
				return []string{
					cmp.Or(client.Value(row.Key), yes(by == client.SpendGroupTotal, "all"), "(none)"), strconv.Itoa(row.Runs), fmt.Sprint(row.Tokens),
					display.Cost(row.Cost), strconv.Itoa(row.RunsWithoutCost),
				}
			},
		}.list(a, answer.Spend)
	})
}
