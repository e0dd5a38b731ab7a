package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"agentboard/cmd/internal/cli/scalar"
	"agentboard/cmd/internal/client"
)

func init() { register(groupManage, pauseVerb, resumeVerb) }

func pauseFlags(cmd *cobra.Command) (agent, board *string) {
	agent = cmd.Flags().String("agent", "", "this `AGENT`")
	board = cmd.Flags().String("board", "", "this `BOARD`")
	cmd.MarkFlagsOneRequired("agent", "board")
	cmd.MarkFlagsMutuallyExclusive("agent", "board")
	return agent, board
}

func pauseVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "pause --agent AGENT | --board BOARD",
		Short: "Stop new claims for an agent or on a board; open runs go on",
		Example: `  board pause --agent ada --until 2h
  board pause --board main`,
	}
	agent, board := pauseFlags(cmd)
	var until *time.Time
	timeFlag(cmd, &until, "until", "end an agent's pause at this `TIME`", scalar.Future)
	cmd.MarkFlagsMutuallyExclusive("until", "board")
	synonyms(cmd, map[string]string{"for": "until"})
	return a.verb(cmd, func(ctx context.Context, c *client.Client, _ []string) error {
		if cmd.Flags().Changed("board") {
			answer, err := client.BoardPause(ctx, c, client.BoardPauseInput{Board: *board})
			return boardTable.written(a, answer.BoardPause.Board, err)
		}
		answer, err := client.MemberPause(ctx, c, client.MemberPauseInput{Member: *agent, Until: until})
		return memberTable.written(a, answer.MemberPause.Member, err)
	})
}

func resumeVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "resume --agent AGENT | --board BOARD",
		Short:   "End a pause, a rate limit's too",
		Example: "  board resume --agent ada",
	}
	agent, board := pauseFlags(cmd)
	return a.verb(cmd, func(ctx context.Context, c *client.Client, _ []string) error {
		if cmd.Flags().Changed("board") {
			answer, err := client.BoardResume(ctx, c, client.BoardPauseInput{Board: *board})
			return boardTable.written(a, answer.BoardResume.Board, err)
		}
		answer, err := client.MemberResume(ctx, c, client.MemberResumeInput{Member: *agent})
		return memberTable.written(a, answer.MemberResume.Member, err)
	})
}
