package cli

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/cli/scalar"
	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/client/connect"
)

// completionTimeout keeps Tab from hanging on a board that is away.
const completionTimeout = 2 * time.Second

// addCompletions completes each argument and flag by the placeholder that its help gives it.
func (a *App) addCompletions(cmd *cobra.Command) {
	names := placeholders(cmd)
	if len(names) > 0 {
		cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
			name := names[min(len(args), len(names)-1)]
			if len(args) >= len(names) && !strings.Contains(name, "...") {
				name = ""
			}
			return a.complete(cmd.Context(), strings.Trim(name, "[]."))
		}
	}
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		// The only error is for a flag that two commands share, which is then done already.
		_ = cmd.RegisterFlagCompletionFunc(flag.Name, func(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
			if choices := flag.Annotations[choicesNote]; choices != nil {
				return choices, cobra.ShellCompDirectiveNoFileComp
			}
			name, _ := pflag.UnquoteUsage(flag)
			return a.complete(cmd.Context(), name)
		})
	})
	for _, child := range cmd.Commands() {
		a.addCompletions(child)
	}
}

func (a *App) complete(ctx context.Context, placeholder string) ([]string, cobra.ShellCompDirective) {
	switch placeholder {
	case "FILE", "DIR", "COMMAND":
		return nil, cobra.ShellCompDirectiveDefault
	case "STATUS":
		return scalar.SpellAll(client.AllCardStatus), cobra.ShellCompDirectiveNoFileComp
	}
	read := completers[placeholder]
	if read == nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	ctx, cancel := context.WithTimeout(ctx, completionTimeout)
	defer cancel()
	c, err := a.connect(ctx, connect.Options{})
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	defer c.Close()
	return read(ctx, c.WithRetry(0, nil)), cobra.ShellCompDirectiveNoFileComp
}

// completers read the names for a placeholder. A failure leaves the answer empty, and so offers nothing.
var completers = map[string]func(context.Context, *client.Client) []string{
	"CARD": func(ctx context.Context, c *client.Client) []string {
		answer, _ := client.CardList(ctx, c, nil, new(client.CardSortUpdated), 200, nil)
		return offer(answer.Cards.Nodes, func(card client.CardSummary) (string, string) { return card.Id, card.Title })
	},
	"AGENT":  completeMembers,
	"MEMBER": completeMembers,
	"BOARD": func(ctx context.Context, c *client.Client) []string {
		answer, _ := client.BoardList(ctx, c)
		return offer(answer.Boards, func(board client.Board) (string, string) { return board.Slug, board.Name })
	},
	"TEAM": func(ctx context.Context, c *client.Client) []string {
		answer, _ := client.TeamList(ctx, c)
		return offer(answer.Teams, func(team client.Team) (string, string) { return team.Slug, team.Name })
	},
	"PROJECT": func(ctx context.Context, c *client.Client) []string {
		answer, _ := client.ProjectList(ctx, c)
		return offer(answer.Projects, func(project client.Project) (string, string) { return project.Slug, project.Name })
	},
}

func completeMembers(ctx context.Context, c *client.Client) []string {
	answer, _ := client.MemberList(ctx, c)
	return offer(answer.Members, func(member client.Member) (string, string) { return member.Name, member.Runtime })
}

func offer[T any](records []T, describe func(T) (name, description string)) []string {
	var offers []string
	for _, record := range records {
		name, description := describe(record)
		offers = append(offers, cobra.CompletionWithDesc(name, display.Line(description)))
	}
	return offers
}
