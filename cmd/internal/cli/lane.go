package cli

import (
	"errors"
	"os"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/lane"
)

func init() { register(groupRuns, laneVerb) }

func laneVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "lane [flags] -- COMMAND...",
		Short: "Claim cards, and run a command for each",
		Long: `Claim cards, and run a command for each. The command gets the card's brief on standard input, and
BOARD_URL, BOARD_TOKEN (the run's own), BOARD_CARD, BOARD_RUN and BOARD_AGENT in its environment.
The lane keeps the lease, stores the output, and stops the command if the card is taken away or its
budget is spent. Ctrl-C releases the cards.

The command reports with "board finish". If it only exits: 0 is a failure (with --done-on-exit,
done), 75 a rate limit, 78 a failure that is not retried, and anything else a failure.

A lane needs an agent's token. It never uses the local server's owner.token.`,
		Example: `  BOARD_TOKEN=$(board token create ada) board lane --done-on-exit -- ./work.sh
  board lane --concurrency 3 --usage claude-code -- claude -p --output-format stream-json --verbose`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("name the command to run for each card, as in: board lane -- ./work.sh")
			}
			return nil
		},
	}
	// The command's own flags are never ours, even without the two dashes.
	cmd.Flags().SetInterspersed(false)
	var config lane.Config
	var usage *lane.Format
	seconds := func(name, help string, preset time.Duration) func() time.Duration {
		field := new(int(preset / time.Second))
		durationFlag(cmd, &field, name, help+" (default "+preset.String()+")", time.Second)
		return func() time.Duration { return time.Duration(*field) * time.Second }
	}
	claimFilterFlags(cmd, &config.Claim)
	lease := seconds("lease", "a run is lost after this `DURATION` without a heartbeat", lane.DefaultLease)
	wait := seconds("rate-limit-wait", "pause the agent for this `DURATION` after an exit with 75", lane.DefaultRateLimitWait)
	linger := seconds("linger", "stop a command this `DURATION` after it has reported", lane.DefaultLinger)
	cmd.Flags().IntVar(&config.Concurrency, "concurrency", 1, "run `N` commands at once")
	cmd.Flags().BoolVar(&config.Once, "once", false, "run one card and exit; with none ready, exit with 3")
	cmd.Flags().BoolVar(&config.DoneOnExit, "done-on-exit", false, "an exit with 0 means done, and the last line is the result")
	cmd.Flags().StringVar(&config.EnvDir, "env-dir", "", "give each agent's commands `DIR`/AGENT.env in place of the lane's environment")
	wordFlag(cmd, &usage, "usage", "count tokens, turns and cost from this `TOOL`'s JSON output", lane.Formats)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		options := client.Options{LookupEnv: a.LookupEnv, Unattended: true}
		target, err := client.Choose(options)
		if err != nil {
			return err
		}
		c, err := a.connect(cmd.Context(), options)
		if err != nil {
			return err
		}
		defer c.Close()
		config.Command, config.Environ, config.Token, config.Usage = args, os.Environ(), target.Token, client.Value(usage)
		config.Lease, config.RateLimitWait, config.Linger = lease(), wait(), linger()
		var speaking sync.Mutex
		config.Say = func(format string, args ...any) {
			speaking.Lock()
			defer speaking.Unlock()
			a.note(time.Now().Format(time.DateTime)+" "+format, args...)
		}
		if err = lane.Run(cmd.Context(), c, config); errors.Is(err, lane.ErrNothingToClaim) {
			a.note("Nothing to claim.")
			return exitError(exitNothingToClaim)
		}
		return err
	}
	return cmd
}
