package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/cli/scalar"
	"agentboard/cmd/internal/client"
)

func init() {
	register(groupManage, func(a *App) *cobra.Command {
		return noun("project", "List, show, create and change projects",
			projectListVerb(a), projectShowVerb(a), projectCreateVerb(a), projectEditVerb(a), projectDeleteVerb(a))
	})
}

var projectTable = table[client.Project]{
	columns: []string{"PROJECT", "NAME"},
	empty:   "There are no projects. Add one with: board project create SLUG",
	row:     func(p client.Project) []string { return []string{p.Slug, p.Name} },
}

func projectListVerb(a *App) *cobra.Command {
	return a.verb(&cobra.Command{
		Use:     "list",
		Short:   "List the projects",
		Example: "  board project list",
	}, func(ctx context.Context, c *client.Client, _ []string) error {
		answer, err := client.ProjectList(ctx, c)
		if err != nil {
			return err
		}
		return projectTable.list(a, answer.Projects)
	})
}

func projectShowVerb(a *App) *cobra.Command {
	return a.verb(&cobra.Command{
		Use:     "show PROJECT",
		Short:   "Show a project's features and how far each has come",
		Example: "  board project show shop",
	}, func(ctx context.Context, c *client.Client, args []string) error {
		answer, err := client.ProjectShow(ctx, c, args[0])
		if err != nil {
			return err
		}
		project := answer.Project
		text := fmt.Sprintf("%s  %s\nCards: %s\nDone: %s\n",
			project.Slug, display.Line(project.Name), cmp.Or(countsInWords(project.Counts), "none"), progressInWords(project.Progress))
		if project.Description != nil {
			text += "\n" + *project.Description + "\n"
		}
		if len(project.Features) > 0 {
			text += "\n" + featureProgressTable.text(a, project.Features)
		}
		return a.print(project, text)
	})
}

func progressInWords(p client.PlanProgress) string { return fmt.Sprintf("%d of %d", p.Done, p.Total) }

func countsInWords(counts []client.StatusCount) string {
	var parts []string
	for _, c := range counts {
		if c.Count > 0 {
			parts = append(parts, fmt.Sprintf("%d%s %s", c.Count, yes(c.More, "+"), scalar.Spell(c.Status)))
		}
	}
	return strings.Join(parts, ", ")
}

// naming is the flags that name and describe a project or a feature.
type naming struct{ name, description *string }

func namingFlags(cmd *cobra.Command) *naming {
	n := &naming{}
	textFlag(cmd, &n.name, "name", "its `NAME` for people")
	textFlag(cmd, &n.description, "description", "what it is for, as Markdown `TEXT`, or - for standard input")
	return n
}

func projectCreateVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "create SLUG",
		Aliases: []string{"add"},
		Short:   "Create a project",
		Example: `  board project create shop --name "Web shop"`,
	}
	n := namingFlags(cmd)
	return a.verb(cmd, func(ctx context.Context, c *client.Client, args []string) (err error) {
		input := client.ProjectCreateInput{Slug: args[0], Name: cmp.Or(client.Value(n.name), args[0])}
		if input.Description, err = a.longText(ctx, n.description, ""); err != nil {
			return err
		}
		answer, err := client.ProjectCreate(ctx, c, input)
		return projectTable.written(a, answer.ProjectCreate.Project, err)
	})
}

func projectEditVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "edit PROJECT",
		Short:   "Rename or describe a project",
		Example: "  board project edit shop --description - < shop.md",
	}
	var input client.ProjectUpdateInput
	n := namingFlags(cmd)
	textFlag(cmd, &input.Slug, "slug", "a new `SLUG`")
	versionFlag(cmd, &input.ExpectedVersion)
	requireChange(cmd)
	return a.verb(cmd, func(ctx context.Context, c *client.Client, args []string) (err error) {
		input.Project, input.Name = args[0], n.name
		if input.Description, err = a.longText(ctx, n.description, ""); err != nil {
			return err
		}
		answer, err := client.ProjectUpdate(ctx, c, input)
		return projectTable.written(a, answer.ProjectUpdate.Project, err)
	})
}

func projectDeleteVerb(a *App) *cobra.Command {
	return a.verb(&cobra.Command{
		Use:     "delete PROJECT",
		Short:   "Delete a project and its features; its cards stay",
		Example: "  board project delete shop",
	}, func(ctx context.Context, c *client.Client, args []string) error {
		answer, err := client.ProjectDelete(ctx, c, client.ProjectDeleteInput{Project: args[0]})
		if err != nil {
			return err
		}
		return a.print(&answer.ProjectDelete.Project, "Deleted the project "+answer.ProjectDelete.Project.Slug)
	})
}
