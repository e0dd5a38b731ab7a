package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

// The headings of the help's list of verbs.
const (
	groupCards     = "Cards:"
	groupRuns      = "Doing the work:"
	groupFollow    = "Following the work:"
	groupOvernight = "Leaving it overnight:"
	groupManage    = "People, boards and projects:"
	groupData      = "Moving data in and out:"
	groupConnect   = "Serving and connecting:"
)

type builder func(*App) *cobra.Command

var verbs = map[string][]builder{}

// register adds verbs to `board`, under a heading of its help. Call it from init.
func register(group string, builders ...builder) {
	verbs[group] = append(verbs[group], builders...)
}

func (a *App) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "board",
		Short: "A work board that people and AI agents share",
		Long: `A work board that people and AI agents share.

It connects by the first of: BOARD_URL and BOARD_TOKEN; SB_ORG_DB_URL; what "board login" saved;
the server on this machine. A card is named by its id or any unique beginning of it. Text given
as - is read from standard input.

Exit codes: 1 internal, 2 invalid, 3 nothing to claim, 4 not allowed, 5 not found, 6 conflict,
7 the run is over, 75 try again later.`,
		Example: `  board up
  board plan "Let customers get refunds"
  board inbox`,
		Version:       a.Version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetIn(a.In)
	root.SetOut(a.Out)
	root.SetErr(a.Err)
	root.SetVersionTemplate("board {{.Version}}\n")
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		if strings.HasPrefix(err.Error(), "unknown shorthand flag") {
			return fmt.Errorf("%w; put -- before text that begins with a dash", err)
		}
		return err
	})
	for _, group := range []string{groupCards, groupRuns, groupFollow, groupOvernight, groupManage, groupData, groupConnect} {
		root.AddGroup(&cobra.Group{ID: group, Title: group})
		for _, build := range verbs[group] {
			cmd := build(a)
			cmd.GroupID = group
			root.AddCommand(cmd)
		}
	}
	shortenHelp(root)
	return root
}

// firstVerbs are those that a newcomer needs, in the order in which they meet them.
var firstVerbs = []string{"init", "up", "plan", "create", "inbox", "approve", "answer", "list", "show", "stop", "open", "revert"}

// shortenHelp has `board --help` list only the firstVerbs, and `board help --all` the rest.
func shortenHelp(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	help, _, _ := root.Find([]string{"help"})
	var all bool
	for _, cmd := range []*cobra.Command{root, help} {
		cmd.Flags().BoolVar(&all, "all", false, "with the help, list every verb")
	}
	help.Example = "  board help create\n  board help --all"
	whole := root.HelpFunc()
	root.SetHelpFunc(func(cmd *cobra.Command, args []string) {
		if cmd != root || all {
			whole(cmd, args)
			return
		}
		intro, _, _ := strings.Cut(root.Long, "\n")
		out := root.OutOrStdout()
		fmt.Fprintf(out, "%s\n\nTo begin:\n%s\n\nVerbs:\n", intro, root.Example)
		for _, name := range firstVerbs {
			verb, _, _ := root.Find([]string{name})
			fmt.Fprintf(out, "  %-9s %s\n", name, verb.Short)
		}
		fmt.Fprint(out, "\n`board VERB --help` explains one. `board help --all` lists them all, with how board connects and its exit codes.\n"+
			"If something does not work, try `board doctor`.\n")
	})
}

// noun gathers the verbs about one thing, such as `board token create`. If the first is list, the
// noun alone runs it.
func noun(name, short string, verbs ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, Aliases: []string{name + "s"}}
	var names, examples []string
	for _, verb := range verbs {
		example, _, _ := strings.Cut(verb.Example, "\n")
		names, examples = append(names, verb.Name()), append(examples, example)
	}
	cmd.Example = strings.Join(examples, "\n")
	cmd.AddCommand(verbs...)
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if len(args) > 0 {
			return fmt.Errorf("%q is not one of: %s", args[0], strings.Join(names, ", "))
		}
		return nil
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	if list := verbs[0]; list.Name() == "list" {
		list.Aliases = []string{"ls"}
		cmd.Flags().AddFlagSet(list.Flags())
		cmd.RunE = list.RunE
	}
	return cmd
}
