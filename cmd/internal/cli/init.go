package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"agentboard/cmd/internal/work/fleet"
)

func init() { register(groupConnect, initVerb) }

func initVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init [FILE]",
		Short: "Write a board.yaml with an agent for each coding agent that is installed",
		Long: `Write a board.yaml with an agent for each coding agent that is installed.

In a git repository it also guesses the setup and the checks, from the files that are committed on the base branch.`,
		Example: "  board init",
	}
	return a.localVerb(cmd, func(ctx context.Context, args []string) error {
		path := append(args, fleet.DefaultFile)[0]
		notes, err := fleet.Init(ctx, path)
		if err != nil {
			return err
		}
		lines := append([]string{fmt.Sprintf("Wrote %s, with a cap of $%d a day. Start its agents with `board up`.", path, fleet.DefaultCapUSD)}, notes...)
		return a.print(map[string]any{"file": path, "notes": lines[1:]}, strings.Join(lines, "\n"))
	})
}
