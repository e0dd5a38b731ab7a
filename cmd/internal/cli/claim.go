package cli

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/cli/scalar"
	"agentboard/cmd/internal/client"
	"agentboard/store/fault"
)

func init() { register(groupRuns, claimVerb, heartbeatVerb, releaseVerb) }

func claimVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "claim [CARD]",
		Short: "Take the next ready card, or the one named, and open a run",
		Long: `Take the next ready card, or the one named, and open a run. This prints the card, the run, a
token for the worker, and the brief. Pass the run to heartbeat, finish and release as --run or
BOARD_RUN. The exit code is 3 if there is nothing to claim.`,
		Example: `  board claim --runtime claude-code --wait 5m
  board claim t_3f9a --lease 10m --json`,
	}
	var input client.CardClaimInput
	claimFilterFlags(cmd, &input)
	durationFlag(cmd, &input.LeaseSeconds, "lease", "the run is lost after this `DURATION` without a heartbeat", time.Second)
	durationFlag(cmd, &input.WaitSeconds, "wait", "wait this `DURATION` for work", time.Second)
	textFlag(cmd, &input.Host, "host", "the machine's `NAME`, for the record (default this one's)")
	keyFlag(cmd, &input.IdempotencyKey)
	return a.verb(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		input.Card = optionalArgument(args, 0)
		if host, err := os.Hostname(); input.Host == nil && err == nil {
			input.Host = &host
		}
		claim, err := claimWaiting(ctx, c, input)
		if err != nil {
			return err
		}
		if claim == nil {
			a.note("Nothing to claim.")
			if err := a.print(nil, ""); err != nil {
				return err
			}
			return exitError(exitNothingToClaim)
		}
		return a.print(claim, fmt.Sprintf("card: %s\nrun: %s\nrun_token: %s\nlease_until: %s\n\n%s",
			claim.Card.Id, claim.Run.Id, claim.RunToken, display.Time(claim.Run.LeaseUntil), claim.Context))
	})
}

func claimFilterFlags(cmd *cobra.Command, input *client.CardClaimInput) {
	textFlag(cmd, &input.Runtime, "runtime", "your `RUNTIME`, as a check that the right token is in use")
	textFlag(cmd, &input.Agent, "agent", "only this `AGENT`'s cards")
	textFlag(cmd, &input.Board, "board", "only from this `BOARD`")
	textFlag(cmd, &input.Repo, "repo", "only cards in this `REPO`")
	boolFlag(cmd, &input.Unassigned, "unassigned", "also take cards that have no assignee")
}

// claimWaiting waits in as many requests as the server's longest wait makes necessary.
func claimWaiting(ctx context.Context, c *client.Client, input client.CardClaimInput) (*client.Claim, error) {
	for left := client.Value(input.WaitSeconds); ; left -= client.MaxWaitSeconds {
		input.WaitSeconds = client.Optional(min(left, client.MaxWaitSeconds))
		answer, err := client.CardClaim(ctx, c, input)
		if err != nil || answer.CardClaim != nil || left <= client.MaxWaitSeconds {
			return answer.CardClaim, err
		}
	}
}

// runFields is the flags by which heartbeat, finish and release name a run and report its totals.
type runFields struct{ client.CardHeartbeatInput }

func (a *App) runFlags(cmd *cobra.Command) *runFields {
	f := &runFields{}
	a.runFlag(cmd, &f.Run)
	numberFlag(cmd, &f.Tokens, "tokens", "the run has used `N` tokens in all")
	numberFlag(cmd, &f.Turns, "turns", "the run has taken `N` turns in all")
	optionalFlag(cmd, &f.CostUsd, "cost", "the run has cost this many `DOLLARS` in all", scalar.Decimal)
	textFlag(cmd, &f.LaneRunId, "lane-run-id", "the lane's own `NAME` for the run")
	return f
}

func (a *App) runFlag(cmd *cobra.Command, field **string) {
	*field = client.Optional(a.env("BOARD_RUN"))
	textFlag(cmd, field, "run", "the `RUN` that claim printed (default $BOARD_RUN)")
}

func heartbeatVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "heartbeat [CARD]",
		Short: "Renew a run's lease, and print new comments",
		Long: `Renew a run's lease, report its totals, and print the comments made since the last heartbeat.
The exit code is 7 when the work must stop: the run was taken away, or its budget is spent.`,
		Example: "  board heartbeat t_3f9a --run 12 --tokens 48000 --turns 9",
	}
	f := a.runFlags(cmd)
	return a.cardVerb(cmd, func(ctx context.Context, c *client.Client, card string, _ []string) error {
		f.Card = card
		answer, err := client.CardHeartbeat(ctx, c, f.CardHeartbeatInput)
		if err != nil {
			return err
		}
		beat := answer.CardHeartbeat
		if err := a.print(&beat, display.Heartbeat(beat)); err != nil || !beat.Stop {
			return err
		}
		return exitError(fault.LeaseLost.ExitCode())
	})
}

func releaseVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "release [CARD] [NOTE]",
		Short: "Give a running card back, without counting a failure",
		Example: `  board release t_3f9a "Out of time; the tests are written" --run 12
  board release t_3f9a --retry-at 20m`,
	}
	var input client.CardReleaseInput
	f := a.runFlags(cmd)
	timeFlag(cmd, &input.RetryAt, "retry-at", "for a rate limit: pause the agent until this `TIME`", scalar.Future)
	keyFlag(cmd, &input.IdempotencyKey)
	return a.cardVerb(cmd, func(ctx context.Context, c *client.Client, card string, args []string) (err error) {
		if input.Note, err = a.longText(ctx, optionalArgument(args, 0), ""); err != nil {
			return err
		}
		input.Card, input.Run, input.LaneRunId = card, f.Run, f.LaneRunId
		input.Tokens, input.Turns, input.CostUsd = f.Tokens, f.Turns, f.CostUsd
		return a.printCard(client.CardRelease(ctx, c, input))
	})
}
