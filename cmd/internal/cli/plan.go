package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"agentboard/cmd/internal/client"
)

func init() { register(groupCards, planVerb) }

func planVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plan GOAL",
		Short: "Have an agent turn a goal into cards, for you to approve",
		Long: `Have an agent read the code and turn a goal into cards. Its plan comes to your inbox, and nothing
starts until you approve it. In a pipe this prints only the goal's id.

GOAL may be long, or - for standard input. Run inside a registered repo, the goal is in that repo.`,
		Example: `  board plan "Let customers get refunds" --usd 20
  board plan - --to ada < refunds.md`,
	}
	newCard, upload := a.newCardFlags(cmd), a.attachFlag(cmd)
	for _, name := range []string{"kind", "parent"} {
		cmd.Flags().Lookup(name).Hidden = true
	}
	cmd.Flags().Lookup("to").Usage = "the `AGENT` who is to plan it (default any)"
	cmd.Flags().Lookup("usd").Usage = "the most that the goal and all its cards may cost: a `SUM` in US dollars"
	return a.verb(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		goal, err := a.requiredText(ctx, "the goal", &args[0], "")
		if err != nil {
			return err
		}
		goal = strings.TrimSpace(goal)
		input, err := newCard(ctx, c, titleOf(goal))
		if err != nil {
			return err
		}
		input.Kind = new(client.CardKindGoal)
		if input.Title != goal {
			input.Body = new(strings.TrimSpace(goal + "\n\n" + client.Value(input.Body)))
		}
		if input.Uploads, err = upload(ctx, c, input.IdempotencyKey); err != nil {
			return err
		}
		answer, err := client.CardCreate(ctx, c, input)
		return a.printNewCard(&answer.CardCreate.Card, err)
	})
}

// titleOf is a text's first line, without the marks of a heading, and cut to fit a card's title.
func titleOf(text string) string {
	const most = 200
	line, _, _ := strings.Cut(text, "\n")
	if marks, heading, _ := strings.Cut(line, " "); strings.Trim(marks, "#") == "" {
		line = heading
	}
	if runes := []rune(line); len(runes) > most {
		return string(runes[:most-1]) + "…"
	}
	return strings.TrimSpace(line)
}
