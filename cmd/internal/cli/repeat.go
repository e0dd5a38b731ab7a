package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/cli/scalar"
	"agentboard/cmd/internal/client"
	"agentboard/store/fault"
)

func init() { register(groupOvernight, repeatNoun) }

func repeatNoun(a *App) *cobra.Command {
	return noun("repeat", "Have a card come again at set times", repeatListVerb(a), repeatAddVerb(a),
		repeatPauseVerb(a, "pause", "Let its times pass with no card", true), repeatPauseVerb(a, "resume", "Go on from its next time", false),
		repeatRunVerb(a), repeatRemoveVerb(a))
}

var scheduleTable = table[client.Schedule]{
	columns: []string{"ID", "CRON", "ZONE", "NEXT", "TO", "LAST", "TITLE"},
	empty:   `No card recurs. Add one with: board repeat add "TITLE" --cron "0 7 * * 1-5"`,
	row: func(s client.Schedule) []string {
		next := "paused"
		if !s.Paused && len(s.NextTimes) > 0 {
			next = display.Time(&s.NextTimes[0])
		}
		return []string{s.Id, s.Cron, s.TimeZone, next, client.Value(s.Assignee), client.Value(s.LastCard).Id, s.Title}
	},
}

func repeatListVerb(a *App) *cobra.Command {
	return a.verb(&cobra.Command{Use: "list", Short: "List the recurring cards, with their next times", Example: "  board repeat list"},
		func(ctx context.Context, c *client.Client, _ []string) error {
			answer, err := client.ScheduleList(ctx, c)
			if err != nil {
				return err
			}
			for _, s := range answer.Schedules {
				if s.Problem != nil {
					defer a.note("%s made no card last time: %s", s.Id, *s.Problem)
				}
			}
			return scheduleTable.list(a, answer.Schedules)
		})
}

func repeatAddVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "add TITLE",
		Short:   "Add a recurring card",
		Long:    "Add a recurring card. It takes the flags of `board create`. In a pipe this prints only its id.",
		Example: `  board repeat add "Triage new issues" --to ada --cron "0 7 * * 1-5" --zone Europe/Berlin`,
	}
	cron := cmd.Flags().String("cron", "", "its `TIMES`: minute, hour, day, month and weekday, or a word such as @daily")
	zone := cmd.Flags().String("zone", "", "their time `ZONE` (default: this machine's)")
	newCard := a.newCardFlags(cmd)
	for _, name := range []string{"at", "after", "parent"} {
		cmd.Flags().Lookup(name).Hidden = true
	}
	return a.verb(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		if *cron == "" {
			return fault.New(fault.Invalid, `say when, as in: --cron "0 7 * * 1-5"`)
		}
		card, err := newCard(ctx, c, args[0])
		if err != nil {
			return err
		}
		timeZone := cmp.Or(*zone, scalar.LocalZone())
		input := client.ScheduleCreateInput{Cron: *cron, TimeZone: &timeZone, IdempotencyKey: card.IdempotencyKey, Card: card}
		answer, err := client.ScheduleCreate(ctx, c, input)
		if made := &answer.ScheduleCreate.Schedule; err == nil && a.Columns == 0 {
			return a.print(made, made.Id)
		}
		return scheduleTable.written(a, answer.ScheduleCreate.Schedule, err)
	})
}

func repeatPauseVerb(a *App, name, short string, paused bool) *cobra.Command {
	return a.verb(&cobra.Command{Use: name + " ID", Short: short, Example: "  board repeat " + name + " 1"},
		func(ctx context.Context, c *client.Client, args []string) error {
			answer, err := client.ScheduleUpdate(ctx, c, client.ScheduleUpdateInput{Schedule: args[0], Paused: &paused})
			return scheduleTable.written(a, answer.ScheduleUpdate.Schedule, err)
		})
}

func repeatRunVerb(a *App) *cobra.Command {
	return a.verb(&cobra.Command{Use: "run ID", Short: "Make its next card now", Example: "  board repeat run 1"},
		func(ctx context.Context, c *client.Client, args []string) error {
			answer, err := client.ScheduleRun(ctx, c, client.ScheduleRunInput{Schedule: args[0]})
			return a.printNewCard(&answer.ScheduleRun.Card, err)
		})
}

func repeatRemoveVerb(a *App) *cobra.Command {
	return a.verb(&cobra.Command{Use: "remove ID", Aliases: []string{"delete"}, Short: "End it, and leave the cards that it made", Example: "  board repeat remove 1"},
		func(ctx context.Context, c *client.Client, args []string) error {
			answer, err := client.ScheduleDelete(ctx, c, client.ScheduleDeleteInput{Schedule: args[0]})
			if err != nil {
				return err
			}
			return a.print(&answer.ScheduleDelete.Schedule, "It recurs no more: "+display.Line(answer.ScheduleDelete.Schedule.Title))
		})
}
