package cli

import (
	"context"

	"github.com/spf13/cobra"

	"agentboard/cmd/internal/client"
)

func init() { register(groupCards, assignVerb, unassignVerb, flagVerb, reorderVerb) }

func assignVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "assign [CARD] AGENT",
		Aliases: []string{"reassign"},
		Short:   "Give a card that is not running to a member, or to any",
		Example: "  board assign t_3f9a ada --project shop --feature cart\n  board assign t_3f9a any",
	}
	var input client.CardAssignInput
	textFlag(cmd, &input.Project, "project", "also put it in this `PROJECT`")
	textFlag(cmd, &input.Feature, "feature", "also put it in this `FEATURE`")
	versionFlag(cmd, &input.ExpectedVersion)
	keyFlag(cmd, &input.IdempotencyKey)
	return a.cardVerb(cmd, func(ctx context.Context, c *client.Client, card string, args []string) error {
		input.Card, input.Assignee = card, &args[0]
		answer, err := client.CardAssign(ctx, c, input)
		return a.printCard(answer.CardAssign.Card, err)
	})
}

func unassignVerb(a *App) *cobra.Command {
	return a.verb(&cobra.Command{
		Use:     "unassign CARD...",
		Short:   "Leave cards with no assignee",
		Example: "  board unassign t_3f9a",
	}, func(ctx context.Context, c *client.Client, cards []string) error {
		return a.eachCard(cards, func(card string) (client.Card, error) {
			answer, err := client.CardAssign(ctx, c, client.CardAssignInput{Card: card})
			return answer.CardAssign.Card, err
		})
	})
}

func flagVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "flag [CARD]",
		Aliases: []string{"flags"},
		Short:   "Say that a card may ship now, or what it needs",
		Example: `  board flag t_3f9a --ship-now
  board flag t_3f9a --ship-now=false --needs deploy`,
	}
	var input client.CardFlagsInput
	boolFlag(cmd, &input.ShipNow, "ship-now", "the result may ship without waiting; only a person may say so")
	textFlag(cmd, &input.Needs, "needs", "a `CAPABILITY` that the assignee must have, or \"\" for none")
	cmd.MarkFlagsOneRequired("ship-now", "needs")
	return a.cardVerb(cmd, func(ctx context.Context, c *client.Client, card string, _ []string) error {
		input.Card = card
		answer, err := client.CardFlags(ctx, c, input)
		return a.printCard(answer.CardFlags.Card, err)
	})
}

func reorderVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "reorder CARD",
		Short:   "Put a card next to another in the queue, at that card's priority",
		Example: "  board reorder t_3f9a --before t_77c0",
	}
	var input client.CardReorderInput
	textFlag(cmd, &input.Before, "before", "just ahead of this `CARD`")
	textFlag(cmd, &input.After, "after", "just behind this `CARD`")
	cmd.MarkFlagsOneRequired("before", "after")
	return a.verb(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		input.Card = args[0]
		answer, err := client.CardReorder(ctx, c, input)
		return a.printCard(answer.CardReorder.Card, err)
	})
}
