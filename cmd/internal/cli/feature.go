package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"agentboard/cmd/internal/cli/scalar"
	"agentboard/cmd/internal/client"
)

func init() {
	register(groupManage, func(a *App) *cobra.Command {
		return noun("feature", "List, create, change and verify a project's features",
			featureCreateVerb(a), featureListVerb(a), featureEditVerb(a), featureVerifyVerb(a), featureDeleteVerb(a))
	})
}

var featureTable = table[client.Feature]{
	columns: []string{"PROJECT", "FEATURE", "STAGE", "NAME"},
	row:     func(f client.Feature) []string { return []string{f.ProjectSlug, f.Slug, scalar.Spell(f.Stage), f.Name} },
}

var featureProgressTable = table[client.FeatureDetail]{
	columns: []string{"FEATURE", "STAGE", "LAST CHECK", "CARDS", "NAME", "DONE"},
	empty:   "The project has no features. Add one with: board feature create PROJECT SLUG",
	row: func(f client.FeatureDetail) []string {
		check := ""
		if checks := f.Verifications.Nodes; len(checks) > 0 {
			check = cmp.Or(yes(checks[0].Passed, "pass"), "fail")
		}
		return []string{f.Slug, scalar.Spell(f.Stage), check, countsInWords(f.Counts), f.Name, progressInWords(f.Progress)}
	},
}

func featureListVerb(a *App) *cobra.Command {
	return a.verb(&cobra.Command{
		Use:     "list PROJECT",
		Short:   "List a project's features",
		Example: "  board feature list shop",
	}, func(ctx context.Context, c *client.Client, args []string) error {
		answer, err := client.ProjectShow(ctx, c, args[0])
		if err != nil {
			return err
		}
		return featureProgressTable.list(a, answer.Project.Features)
	})
}

func featureCreateVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "create PROJECT SLUG",
		Aliases: []string{"add"},
		Short:   "Add a feature to a project",
		Example: `  board feature create shop refunds --name "Refunds" --stage spec`,
	}
	var input client.FeatureCreateInput
	n := namingFlags(cmd)
	wordFlag(cmd, &input.Stage, "stage", "its `STAGE`", client.AllFeatureStage)
	return a.verb(cmd, func(ctx context.Context, c *client.Client, args []string) (err error) {
		input.Project, input.Slug, input.Name = args[0], args[1], cmp.Or(client.Value(n.name), args[1])
		if input.Description, err = a.longText(ctx, n.description, ""); err != nil {
			return err
		}
		answer, err := client.FeatureCreate(ctx, c, input)
		return featureTable.written(a, answer.FeatureCreate.Feature, err)
	})
}

func featureEditVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "edit PROJECT FEATURE",
		Short:   "Change a feature; to go live, its latest check must be a pass",
		Example: "  board feature edit shop refunds --stage live",
	}
	var input client.FeatureUpdateInput
	n := namingFlags(cmd)
	wordFlag(cmd, &input.Stage, "stage", "its `STAGE`", client.AllFeatureStage)
	textFlag(cmd, &input.Slug, "slug", "a new `SLUG`")
	versionFlag(cmd, &input.ExpectedVersion)
	requireChange(cmd)
	return a.verb(cmd, func(ctx context.Context, c *client.Client, args []string) (err error) {
		input.Project, input.Feature, input.Name = args[0], args[1], n.name
		if input.Description, err = a.longText(ctx, n.description, ""); err != nil {
			return err
		}
		answer, err := client.FeatureUpdate(ctx, c, input)
		return featureTable.written(a, answer.FeatureUpdate.Feature, err)
	})
}

func featureVerifyVerb(a *App) *cobra.Command {
	return a.verb(&cobra.Command{
		Use:     "verify PROJECT FEATURE pass|fail [EVIDENCE]",
		Short:   "Record your own check of a feature",
		Example: `  board feature verify shop refunds pass "Refunded order 1042 in full"`,
	}, func(ctx context.Context, c *client.Client, args []string) (err error) {
		input := client.FeatureVerifyInput{Project: args[0], Feature: args[1]}
		if input.Passed, err = passOrFail(args[2]); err != nil {
			return err
		}
		if input.Evidence, err = a.longText(ctx, optionalArgument(args, 3), ""); err != nil {
			return err
		}
		answer, err := client.FeatureVerify(ctx, c, input)
		return featureTable.written(a, answer.FeatureVerify.Feature, err)
	})
}

func featureDeleteVerb(a *App) *cobra.Command {
	return a.verb(&cobra.Command{
		Use:     "delete PROJECT FEATURE",
		Short:   "Delete a feature and its verifications; its cards stay",
		Example: "  board feature delete shop refunds",
	}, func(ctx context.Context, c *client.Client, args []string) error {
		answer, err := client.FeatureDelete(ctx, c, client.FeatureDeleteInput{Project: args[0], Feature: args[1]})
		if err != nil {
			return err
		}
		return a.print(&answer.FeatureDelete.Feature, "Deleted the feature "+answer.FeatureDelete.Feature.Slug)
	})
}
