package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/client"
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
		Example: "  board doctor --board main\n  board doctor --sandbox",
	}
	board := cmd.Flags().String("board", "", "only this `BOARD`")
	limit := cmd.Flags().IntP("limit", "L", 50, "print at most `N`, the worst first")
	confined := cmd.Flags().Bool("sandbox", false, "show what each agent's workers and each repo's checks can reach, by board.yaml")
	return a.withSandboxReport(confined, a.verb(cmd, func(ctx context.Context, c *client.Client, _ []string) error {
		answer, err := client.StuckCards(ctx, c, client.Optional(*board), *limit)
		if err != nil {
			return err
		}
		stuck := answer.StuckCards
		if len(stuck) == *limit {
			defer a.note("There may be more than these %d: raise --limit.", *limit)
		}
		others, err := otherTrouble(ctx, c)
		if err != nil {
			return err
		}
		if a.json { // Its JSON lists only cards.
			for _, s := range others {
				a.note("%s: %s", s.Card.Title, s.Problem)
			}
		} else if stuck = append(others, stuck...); len(stuck) == 0 {
			a.note("Nothing is stuck.")
		}
		if a.Columns == 0 {
			return stuckTable.list(a, stuck)
		}
		var entries []string
		for _, s := range stuck {
			entries = append(entries, fmt.Sprintf("%s  %s\n  %s\n  → %s\n",
				s.Card.Id, display.Line(s.Card.Title), display.Line(s.Problem), display.Line(s.Advice)))
		}
		return a.print(stuck, strings.Join(entries, "\n"))
	}))
}

// otherTrouble lists failing receivers and recurring cards as if they were cards, with a dash for an id.
func otherTrouble(ctx context.Context, c *client.Client) (found []client.StuckCard, err error) {
	add := func(kind, title, problem, advice string) {
		s := client.StuckCard{Kind: kind, Problem: problem, Advice: advice}
		s.Card.Id, s.Card.Title = "-", title
		found = append(found, s)
	}
	receivers, err := client.ReceiverList(ctx, c)
	if err != nil {
		return nil, err
	}
	for _, r := range receivers.Receivers {
		if r.Problem != nil && time.Since(r.SeenAt) < 24*time.Hour {
			add("receiver", "Notifications to "+r.Name, fmt.Sprintf("None has got through since %s: %s", display.Time(r.FailingSince), *r.Problem),
				"Mend the address or its service. What still needs you is then sent.")
		}
	}
	schedules, err := client.ScheduleList(ctx, c)
	for _, s := range schedules.Schedules {
		if s.Problem != nil {
			add("schedule", s.Title, "It recurs, and made no card last time: "+*s.Problem, "Mend the cause, then: board repeat run "+s.Id)
		}
	}
	return found, err
}
