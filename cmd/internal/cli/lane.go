package cli

import (
	"errors"
	"os"
	"time"

	"github.com/spf13/cobra"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/client/connect"
	"agentboard/cmd/internal/work/driver/usage"
	"agentboard/cmd/internal/work/lane"
)

func init() { register(groupRuns, laneVerb) }

func laneVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "lane [flags] [-- COMMAND...]",
		Short: "Claim cards, and run a coding agent or any command for each",
		Long: `Claim cards, and run a worker for each. "board up" runs a lane for each of your agents; this runs one.

With no command, the worker is the program of the agent's runtime: claude-code or codex. With --acp
it is any agent that speaks the Agent Client Protocol. The lane keeps the lease, stores what happens,
and stops the worker if the card is taken away or its budget is spent. Ctrl-C releases the cards.

Any other command gets the card's brief on standard input, and BOARD_URL, BOARD_TOKEN (the run's
own), BOARD_CARD, BOARD_RUN and BOARD_AGENT in its environment. It reports with "board finish". If it
only exits: 0 is a failure (with --done-on-exit, done), 75 a rate limit, 78 a failure that is not
retried, and anything else a failure.

A lane needs an agent's token. It never uses the local server's owner.token.`,
		Example: `  BOARD_TOKEN=$(board token create ada) board lane --model sonnet
  board lane --acp -- claude-agent-acp
  board lane --concurrency 3 --done-on-exit -- ./work.sh`,
		Args: cobra.ArbitraryArgs,
	}
	// Flags after the worker's command belong to that command, even with no -- before it.
	cmd.Flags().SetInterspersed(false)
	var config lane.Config
	var format *usage.Format
	var silence *int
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
	wordFlag(cmd, &format, "usage", "count tokens, turns and cost from this `TOOL`'s JSON output", usage.Formats)
	cmd.Flags().BoolVar(&config.ACP, "acp", false, "the command speaks the Agent Client Protocol")
	cmd.Flags().StringVar(&config.Model, "model", "", "the `MODEL` for cards that name none")
	cmd.Flags().StringArrayVar(&config.Args, "arg", nil, "a further `ARGUMENT` for the agent's program; repeat it for more")
	durationFlag(cmd, &silence, "silence", "stop a worker that shows no life for this `DURATION`; 0 never does (default 30m for an agent, 0 for a command)", time.Second)
	boolFlag(cmd, &config.Breaker, "breaker", "stop the agent when three cards in a row fail at once (default on for an agent)")
	boolFlag(cmd, &config.Sandbox, "sandbox", "give workers only what is named (default on for an agent)")
	cmd.Flags().StringArrayVar(&config.Readable, "readable", nil, "a further `PATH` that workers may read in the sandbox; repeat it for more")
	cmd.Flags().StringArrayVar(&config.Writable, "writable", nil, "a further `PATH` that workers may write in the sandbox; repeat it for more")
	cmd.Flags().StringSliceVar(&config.Variables, "variables", nil, "the `NAMES` of your variables that workers get in the sandbox")
	cmd.Flags().StringSliceVar(&config.Network, "network", nil, "further `HOSTS` and local ports that workers may reach from the sandbox, or open")
	cmd.Flags().StringSliceVar(&config.MCP, "mcp", nil, "the `NAMES` of your own MCP servers that a coding agent may use")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		options := connect.Options{LookupEnv: a.LookupEnv, Unattended: true}
		target, err := connect.Choose(options)
		if err != nil {
			return err
		}
		c, err := a.connect(cmd.Context(), options)
		if err != nil {
			return err
		}
		defer c.Close()
		config.Command, config.Environ, config.Token, config.Usage = args, os.Environ(), target.Token, client.Value(format)
		config.Lease, config.RateLimitWait, config.Linger = lease(), wait(), linger()
		if silence != nil {
			config.Silence = new(time.Duration(*silence) * time.Second)
		}
		config.Say = a.journal()
		if err = lane.Run(cmd.Context(), c, config); errors.Is(err, lane.ErrNothingToClaim) {
			a.note("Nothing to claim.")
			return exitError(exitNothingToClaim)
		}
		return err
	}
	return cmd
}
