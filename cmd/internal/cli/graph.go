package cli

import (
	"cmp"
	"context"
	"time"

	"github.com/spf13/cobra"

	"agentboard/cmd/internal/cli/document"
	"agentboard/cmd/internal/cli/scalar"
	"agentboard/cmd/internal/client"
)

func init() {
	register(groupCards, func(a *App) *cobra.Command {
		return noun("graph", "Create cards and their dependencies from one file", graphApplyVerb(a))
	})
}

func graphApplyVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "apply FILE",
		Short: "Create a graph's cards at once; those that exist are left alone",
		Long: `Create a graph's cards at once, from YAML or JSON. Those that exist are left alone.

  name: refunds
  project: shop
  repo: shop
  nodes:
    spec:   {title: Specify refunds, kind: spec, to: ada}
    build:  {title: Build refunds, kind: build, to: ada, after: spec}
    review: {title: Review refunds, kind: review, to: grace, after: build}

A node takes title, after, body, contract, to, project, feature, kind, type, needs, repo,
priority, status, at, ship-now, failure-limit and auto-dispatch.

Where nothing names a repo, the cards take the registered repo that this is run in.`,
		Example: "  board graph apply refunds.yaml --dry-run",
	}
	var flags client.GraphApplyInput
	dryRun := cmd.Flags().Bool("dry-run", false, "check everything and write nothing")
	textFlag(cmd, &flags.Board, "board", "on this `BOARD`, whatever the file says")
	textFlag(cmd, &flags.Project, "project", "the `PROJECT` of nodes that name none")
	textFlag(cmd, &flags.Feature, "feature", "the `FEATURE` of nodes that name none")
	textFlag(cmd, &flags.Repo, "repo", "the `REPO` of nodes that name none; \"\" gives them none")
	name := cmd.Flags().String("name", "", "under this `NAME`, to use one file for several graphs")
	return a.verb(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		content, err := a.read(ctx, args[0])
		if err != nil {
			return err
		}
		file, err := document.Graph(inputName(args[0]), content, time.Now())
		if err != nil {
			return err
		}
		input := file.Input
		input.Name = cmp.Or(*name, input.Name)
		input.Board = cmp.Or(flags.Board, input.Board)
		input.DryRun = dryRun
		input.Project, input.Feature = cmp.Or(flags.Project, input.Project), cmp.Or(flags.Feature, input.Feature)
		if input.Repo, err = a.givenOrMarkedRepo(ctx, c, cmp.Or(flags.Repo, input.Repo)); err != nil {
			return err
		}
		answer, err := client.GraphApply(ctx, c, input)
		if err != nil {
			return file.Locate(err)
		}
		graph := answer.GraphApply
		return a.print(&graph, graphTable(*dryRun).text(a, graph.Nodes))
	})
}

func graphTable(dryRun bool) table[client.GraphNode] {
	return table[client.GraphNode]{
		columns: []string{"NODE", "CARD", "STATUS", "ACTION"},
		row: func(node client.GraphNode) []string {
			action := cmp.Or(yes(!node.Created, "exists"), yes(dryRun, "would create"), "created")
			return []string{node.Node, client.Value(node.Card).Id, scalar.Spell(node.Status), action}
		},
	}
}
