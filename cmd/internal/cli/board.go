package cli

import (
	"cmp"
	"context"
	"time"

	"github.com/spf13/cobra"

	"agentboard/cmd/internal/cli/document"
	"agentboard/cmd/internal/client"
)

func init() {
	register(groupManage, func(a *App) *cobra.Command {
		cmd := noun("boards", "List, create, change and delete boards", boardListVerb(a), boardCreateVerb(a), boardEditVerb(a), boardDeleteVerb(a))
		cmd.Aliases = []string{"board"}
		return cmd
	})
}

var boardTable = table[client.Board]{
	columns: []string{"BOARD", "TEAM", "STATE", "NAME"},
	empty:   "You can see no boards.",
	row: func(b client.Board) []string {
		return []string{b.Slug, client.Value(b.Team).Slug, cmp.Or(yes(b.Paused, "paused"), yes(!b.AutoDispatch, "manual"), "active"), b.Name}
	},
}

func boardListVerb(a *App) *cobra.Command {
	return a.verb(&cobra.Command{
		Use:     "list",
		Short:   "List the boards that you can see",
		Example: "  board boards list",
	}, func(ctx context.Context, c *client.Client, _ []string) error {
		answer, err := client.BoardList(ctx, c)
		if err != nil {
			return err
		}
		return boardTable.list(a, answer.Boards)
	})
}

func boardFlags(cmd *cobra.Command) *client.BoardUpdateInput {
	f := &client.BoardUpdateInput{}
	textFlag(cmd, &f.Name, "name", "its `NAME` for people")
	textFlag(cmd, &f.Team, "team", "the only `TEAM` that sees it, besides the owner")
	durationFlag(cmd, &f.LeaseMinutes, "lease", "the lease's `DURATION` for agents that have none; 0 never expires", time.Minute)
	numberFlag(cmd, &f.FailureLimit, "failure-limit", "block a card after `N` failures")
	durationFlag(cmd, &f.BackoffSeconds, "backoff", "wait this `DURATION` after a first failure", time.Second)
	numberFlag(cmd, &f.ChainLimit, "chain-limit", "bots may create `N` cards for themselves from one card")
	boolFlag(cmd, &f.AutoDispatch, "auto-dispatch", "whether lanes may take its cards")
	return f
}

func boardCreateVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "create SLUG",
		Aliases: []string{"add"},
		Short:   "Create a board",
		Example: `  board boards create payments --name "Payments" --team pay
  board boards create ops --column Backlog=ready,Doing=running:3,done --label bug=red,chore`,
	}
	f := boardFlags(cmd)
	var columns, labels []string
	listFlag(cmd, &columns, "column", "a `COLUMN`, as STATUS, NAME=STATUS or NAME=STATUS:WIP; may be repeated, and replaces the nine")
	listFlag(cmd, &labels, "label", "a `LABEL`, as NAME or NAME=COLOR; may be repeated")
	return a.verb(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		columns, err := document.Columns(columns)
		if err != nil {
			return err
		}
		answer, err := client.BoardCreate(ctx, c, client.BoardCreateInput{
			Slug: args[0], Name: cmp.Or(client.Value(f.Name), args[0]), Team: f.Team, LeaseMinutes: f.LeaseMinutes,
			FailureLimit: f.FailureLimit, BackoffSeconds: f.BackoffSeconds, ChainLimit: f.ChainLimit, AutoDispatch: f.AutoDispatch,
			Columns: columns, Labels: document.Labels(labels),
		})
		return boardTable.written(a, answer.BoardCreate.Board, err)
	})
}

func boardEditVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "edit BOARD",
		Short:   "Change a board's name, team or defaults",
		Example: "  board boards edit main --failure-limit 1 --lease 15m",
	}
	input := boardFlags(cmd)
	textFlag(cmd, &input.Slug, "slug", "a new `SLUG`")
	clearFlag(cmd, &input.Clear, map[string]string{"team": "team", "lease": "leaseMinutes"})
	versionFlag(cmd, &input.ExpectedVersion)
	requireChange(cmd)
	return a.verb(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		input.Board = args[0]
		answer, err := client.BoardUpdate(ctx, c, *input)
		return boardTable.written(a, answer.BoardUpdate.Board, err)
	})
}
