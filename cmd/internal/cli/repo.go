package cli

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/cli/scalar"
	"agentboard/cmd/internal/client"
	"agentboard/store/fault"
)

func init() {
	register(groupManage, repoNoun)
	register(groupCards, diffVerb)
}

func repoNoun(a *App) *cobra.Command {
	return noun("repo", "See the repos, their policies, and what waits to land", repoListVerb(a), repoQueueVerb(a), repoSetVerb(a), repoDeleteVerb(a))
}

var repoTable = table[client.Repo]{
	columns: []string{"REPO", "BASE", "CHECKED", "REVIEWER", "LAND", "STACK", "STATE", "CAUSE"},
	empty:   "There are no repos. List one in board.yaml, and run: board up",
	row: func(r client.Repo) []string {
		cause, _, _ := strings.Cut(client.Value(r.StateText), "\n")
		return []string{
			r.Name, r.Base, cmp.Or(yes(r.Checked, "yes"), "no"), display.Assignee(r.Reviewer, r.AnyReviewer), scalar.Spell(r.Land),
			cmp.Or(yes(r.Stack, "yes"), "no"), scalar.Spell(client.Value(r.State)), cause,
		}
	},
}

func repoListVerb(a *App) *cobra.Command {
	return a.verb(&cobra.Command{Use: "list", Short: "List the repos", Example: "  board repo list"},
		func(ctx context.Context, c *client.Client, _ []string) error {
			answer, err := client.RepoList(ctx, c)
			if err != nil {
				return err
			}
			return repoTable.list(a, answer.Repos)
		})
}

func repoQueueVerb(a *App) *cobra.Command {
	return a.verb(&cobra.Command{Use: "queue", Short: "List what waits to land, and what landed last", Example: "  board repo queue"},
		func(ctx context.Context, c *client.Client, _ []string) error {
			answer, err := client.RepoQueues(ctx, c)
			if err != nil {
				return err
			}
			var changes []client.ChangeRef
			for _, r := range answer.Repos {
				changes = slices.Concat(changes, r.Queue, r.Landed)
			}
			return table[client.ChangeRef]{
				columns: []string{"REPO", "CARD", "STATE", "LANDED", "TITLE", "NOTE"},
				empty:   "Nothing waits to land, and nothing has landed.",
				row: func(h client.ChangeRef) []string {
					note := client.Value(cmp.Or(h.Note, h.PullRequest))
					return []string{h.Repo, h.Card.Id, scalar.Spell(h.State), display.Time(h.LandedAt), h.Card.Title, note}
				},
			}.list(a, changes)
		})
}

func repoSetVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "set REPO",
		Short:   "Change a repo's policy, or register it",
		Long:    "Change a repo's policy, or register it. `board up` does that for the repos in board.yaml.",
		Example: "  board repo set shop --reviewer grace --land pull-request",
	}
	var input client.RepoSetInput
	textFlag(cmd, &input.Base, "base", "the `BRANCH` that changes land on")
	boolFlag(cmd, &input.Checked, "checked", "whether a change must come with the results of checks")
	textFlag(cmd, &input.Reviewer, "reviewer", "the `MEMBER` who reviews each change, or any for any agent but an author")
	wordFlag(cmd, &input.Land, "land", "`HOW` changes reach the base", client.AllLand)
	boolFlag(cmd, &input.Stack, "stack", "whether a card may start on its dependencies' checked changes, before they land")
	clearFlag(cmd, &input.Clear, map[string]string{"reviewer": "reviewer"})
	return a.verb(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		input.Name = args[0]
		answer, err := client.RepoSet(ctx, c, input)
		return repoTable.written(a, answer.RepoSet.Repo, err)
	})
}

func repoDeleteVerb(a *App) *cobra.Command {
	return a.verb(&cobra.Command{Use: "delete REPO", Short: "Forget a repo, whose cards are then as any other", Example: "  board repo delete shop"},
		func(ctx context.Context, c *client.Client, args []string) error {
			answer, err := client.RepoDelete(ctx, c, client.RepoDeleteInput{Repo: args[0]})
			return repoTable.written(a, answer.RepoDelete.Repo, err)
		})
}

func diffVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "diff [CARD]",
		Short:   "Print what a card has changed in its repo",
		Long:    "Print what a card has changed in its repo. In a pipe this prints only the patch.",
		Example: "  board diff t_3f9a\n  board diff t_3f9a --round",
	}
	round := cmd.Flags().Bool("round", false, "only what has changed since the round before")
	return a.cardVerb(cmd, func(ctx context.Context, c *client.Client, card string, _ []string) error {
		change, err := client.ChangeOf(ctx, c, card)
		if err != nil {
			return err
		}
		summary, files, patch := display.Change(change.CardChange), change.Files, change.Patch
		if *round {
			if change.RoundPatch == nil && change.RoundFiles == nil {
				return fault.New(fault.NotFound, "%s is in its first round", change.Card.Id)
			}
			patch = client.Value(change.RoundPatch)
			if change.RoundFiles != nil { // A change from an earlier release has only the patch.
				summary, files = display.Round(*change), change.RoundFiles
			}
		}
		if a.Columns > 0 || a.json {
			return a.print(change, summary+"\n"+patch)
		}
		for _, file := range files {
			if file.Binary || file.LeftOut {
				a.note("The patch lacks %s, which is binary or very large; the branch %s has it.", display.Line(file.Path), change.Branch)
			}
		}
		_, err = io.WriteString(a.Out, patch)
		return err
	})
}
