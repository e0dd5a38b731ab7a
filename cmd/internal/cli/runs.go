package cli

import (
	"context"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/cli/scalar"
	"agentboard/cmd/internal/client"
)

func init() { register(groupFollow, runsVerb, logVerb) }

// logPoll is how often log -f asks for more. Polling works on the database door too.
const logPoll = 500 * time.Millisecond

var runTable = table[client.Run]{
	columns: []string{"RUN", "OUTCOME", "AGENT", "STARTED", "TOOK", "TOKENS", "COST", "REPORT"},
	empty:   "The card has not run yet.",
	row: func(run client.Run) []string {
		took := ""
		if run.FinishedAt != nil {
			took = display.Length(run.FinishedAt.Sub(run.ClaimedAt))
		}
		return []string{
			run.Id, display.Outcome(run), run.Agent.Name, display.Time(&run.ClaimedAt), took,
			display.Number(run.Tokens), display.Dollars(run.CostUsd), display.Report(run),
		}
	},
}

var stepTable = table[client.Step]{
	columns: []string{"STEP", "AT", "KIND", "TOOL", "TEXT"},
	empty:   "The run has no steps; only a coding agent's has.",
	row: func(step client.Step) []string {
		return []string{
			strconv.Itoa(step.Number), display.Time(&step.At), scalar.Spell(step.Kind), client.Value(step.Tool),
			display.Cut(step.Text+strings.Join(step.Files, ", "), 200),
		}
	},
}

func runsVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "runs [CARD]",
		Short:   "List a card's attempts and how each ended, oldest first",
		Example: "  board runs t_3f9a",
	}
	page := pagingFlags(cmd, 50)
	return a.cardVerb(cmd, func(ctx context.Context, c *client.Client, card string, _ []string) error {
		return printPages(a, page, runTable.list, func(first int, after *string) ([]client.Run, client.PageInfo, error) {
			answer, err := client.RunList(ctx, c, card, first, after, false)
			runs := client.Value(answer.Card).Runs
			return runs.Nodes, runs.PageInfo, err
		})
	})
}

func logVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "log [CARD]",
		Aliases: []string{"logs"},
		Short:   "Print the output of a card's latest run",
		Example: `  board log t_3f9a -f
  board log t_3f9a --run 12`,
	}
	follow := cmd.Flags().BoolP("follow", "f", false, "wait for a run if need be, and print its output until it ends")
	named := cmd.Flags().String("run", "", "this `RUN`, from \"board runs\", rather than the latest")
	steps := cmd.Flags().Bool("steps", false, "list a coding agent's steps, each whole with --json")
	page := pagingFlags(cmd, 200)
	cmd.MarkFlagsMutuallyExclusive("steps", "follow")
	return a.cardVerb(cmd, func(ctx context.Context, c *client.Client, card string, _ []string) error {
		run, err := client.FindRun(ctx, c, card, *named)
		for *follow && err == nil && run == "" {
			if err := client.Sleep(ctx, logPoll); err != nil {
				return err
			}
			run, err = client.FindRun(ctx, c, card, "")
		}
		if err != nil {
			return err
		}
		if run == "" {
			a.note("The card has not run yet.")
			return a.print(nil, "")
		}
		if *steps {
			return printPages(a, page, stepTable.list, func(first int, after *string) ([]client.Step, client.PageInfo, error) {
				answer, err := client.RunTranscript(ctx, c, run, first, after)
				transcript := client.Value(answer.Run).Transcript
				return transcript.Nodes, transcript.PageInfo, err
			})
		}
		return a.printLog(ctx, c, run, *follow)
	})
}

func (a *App) printLog(ctx context.Context, c *client.Client, run string, follow bool) error {
	for after := (*int64)(nil); ; c = c.WithRetry(client.RetryForever, nil) {
		answer, err := client.RunLog(ctx, c, run, after)
		if err != nil {
			return err
		}
		log := answer.Run.Log
		last := log.Ended || !follow
		if !a.json {
			_, err = io.WriteString(a.Out, display.Log(log.Text))
		} else if log.Text != "" || last {
			err = a.printJSON(log)
		}
		if err != nil || last {
			return err
		}
		after = &log.Next
		if err := client.Sleep(ctx, logPoll); err != nil {
			return err
		}
	}
}
