package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/client/connect"
	"agentboard/cmd/internal/serve/mcp"
	"agentboard/cmd/internal/work/sandbox/keeper"
	"agentboard/store/fault"
)

func init() { register(groupConnect, mcpVerb) }

func mcpVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve the board as MCP tools on standard input and output",
		Long: `Serve the board as MCP tools on standard input and output. It connects as the other verbs do,
but never with the local server's owner.token: give the agent a token of its own.`,
		Example: `  claude mcp add board --env BOARD_TOKEN="$(board token create ada)" -- board mcp`,
		Args:    usageArguments,
	}
	config := mcp.Config{Version: a.Version, InRun: a.env(connect.LaneVariable) != ""}
	cmd.Flags().BoolVar(&config.AllTools, "all-tools", false, "add the tools for review, graphs, projects, messages and the roster")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		// Some agents start their MCP servers with none of their own variables.
		if a.env("BOARD_TOKEN") == "" && keeper.Kept() {
			return fault.New(fault.Unauthenticated, "this is a lane's worker, which acts only as its run; "+
				"have the agent pass BOARD_URL, BOARD_TOKEN, BOARD_CARD and BOARD_RUN on to `board mcp`")
		}
		c, err := a.connect(cmd.Context(), connect.Options{Unattended: true})
		if err != nil {
			return err
		}
		defer c.Close()
		caller := mcp.Caller{Client: c, Card: a.env("BOARD_CARD"), Run: a.env("BOARD_RUN")}
		caller.Repo = func(ctx context.Context) (*string, error) { return a.givenOrMarkedRepo(ctx, c, nil) }
		config.Planning = caller.Card != "" && mayBeGoal(cmd.Context(), c, caller.Card)
		return mcp.ServeStdio(cmd.Context(), config, caller, a.In, a.Out)
	}
	return cmd
}

// mayBeGoal is also true if the board does not answer, since an agent waits only a few seconds for its tools.
func mayBeGoal(ctx context.Context, c *client.Client, card string) bool {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	answer, err := client.CardGet(ctx, c, card)
	return err != nil || client.Value(answer.Card).Kind == client.CardKindGoal
}
