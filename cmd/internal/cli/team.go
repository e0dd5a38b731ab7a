package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"agentboard/cmd/internal/client"
)

func init() {
	register(groupManage, func(a *App) *cobra.Command {
		return noun("team", "List, create and change teams", teamListVerb(a), teamCreateVerb(a), teamEditVerb(a), teamDeleteVerb(a))
	})
}

var teamTable = table[client.Team]{
	columns: []string{"TEAM", "NAME", "MEMBERS"},
	empty:   "There are no teams. Add one with: board team create SLUG",
	row: func(t client.Team) []string {
		var names []string
		for _, member := range t.Members {
			names = append(names, member.Name)
		}
		return []string{t.Slug, t.Name, strings.Join(names, ",")}
	},
}

func teamListVerb(a *App) *cobra.Command {
	return a.verb(&cobra.Command{
		Use:     "list",
		Short:   "List the teams and their members",
		Example: "  board team list",
	}, func(ctx context.Context, c *client.Client, _ []string) error {
		answer, err := client.TeamList(ctx, c)
		if err != nil {
			return err
		}
		return teamTable.list(a, answer.Teams)
	})
}

func teamCreateVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "create SLUG",
		Aliases: []string{"add"},
		Short:   "Create a team, with its channel",
		Example: `  board team create pay --name "Payments"`,
	}
	name := cmd.Flags().String("name", "", "its `NAME` for people")
	return a.verb(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		answer, err := client.TeamCreate(ctx, c, client.TeamCreateInput{Slug: args[0], Name: cmp.Or(*name, args[0])})
		return teamTable.written(a, answer.TeamCreate.Team, err)
	})
}

func teamEditVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "edit TEAM",
		Short:   "Rename a team",
		Example: "  board team edit pay --slug payments",
	}
	var input client.TeamUpdateInput
	textFlag(cmd, &input.Slug, "slug", "a new `SLUG`")
	textFlag(cmd, &input.Name, "name", "its `NAME` for people")
	versionFlag(cmd, &input.ExpectedVersion)
	requireChange(cmd)
	return a.verb(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		input.Team = args[0]
		answer, err := client.TeamUpdate(ctx, c, input)
		return teamTable.written(a, answer.TeamUpdate.Team, err)
	})
}

func teamDeleteVerb(a *App) *cobra.Command {
	return a.verb(&cobra.Command{
		Use:     "delete TEAM",
		Short:   "Delete a team that has no members and no boards, with its channel",
		Example: "  board team delete pay",
	}, func(ctx context.Context, c *client.Client, args []string) error {
		answer, err := client.TeamDelete(ctx, c, client.TeamDeleteInput{Team: args[0]})
		if err != nil {
			return err
		}
		return a.print(&answer.TeamDelete.Team, "Deleted the team "+answer.TeamDelete.Team.Slug)
	})
}
