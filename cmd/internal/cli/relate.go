package cli

import (
	"context"

	"github.com/spf13/cobra"

	"agentboard/cmd/internal/cli/scalar"
	"agentboard/cmd/internal/client"
)

func init() { register(groupCards, relateVerb, unrelateVerb, placeVerb, unplaceVerb) }

func relateVerb(a *App) *cobra.Command {
	return a.relationVerb(&cobra.Command{
		Use:   "relate [CARD] RELATION OTHER",
		Short: "Give a card a parent, a child, or a related or duplicate card",
		Long: `Relate a card to another, as one of: parent or child (which the other is), relates, duplicates,
duplicated-by. A relation holds no card back; to make one wait, use link.`,
		Example: `  board relate t_77c0 parent t_3f9a
  board relate t_77c0 duplicates t_51be`,
	}, func(ctx context.Context, c *client.Client, input client.CardRelateInput) (client.Card, error) {
		answer, err := client.CardRelate(ctx, c, input)
		return answer.CardRelate.Card, err
	})
}

func unrelateVerb(a *App) *cobra.Command {
	return a.relationVerb(&cobra.Command{
		Use:     "unrelate [CARD] RELATION OTHER",
		Short:   "End a relation",
		Example: "  board unrelate t_77c0 parent t_3f9a",
	}, func(ctx context.Context, c *client.Client, input client.CardRelateInput) (client.Card, error) {
		answer, err := client.CardUnrelate(ctx, c, input)
		return answer.CardUnrelate.Card, err
	})
}

func (a *App) relationVerb(cmd *cobra.Command, write func(context.Context, *client.Client, client.CardRelateInput) (client.Card, error)) *cobra.Command {
	return a.cardVerb(cmd, func(ctx context.Context, c *client.Client, card string, args []string) error {
		kind, err := scalar.Word("relation", args[0], client.AllRelationKind)
		if err != nil {
			return err
		}
		return a.printCard(write(ctx, c, client.CardRelateInput{Card: card, Kind: kind, Other: args[1]}))
	})
}

func placeVerb(a *App) *cobra.Command {
	return a.cardVerb(&cobra.Command{
		Use:     "place [CARD] BOARD",
		Short:   "Also show a card on another board",
		Example: "  board place t_3f9a launch",
	}, func(ctx context.Context, c *client.Client, card string, args []string) error {
		answer, err := client.CardPlace(ctx, c, client.CardPlaceInput{Card: card, Board: args[0]})
		return a.printCard(answer.CardPlace.Card, err)
	})
}

func unplaceVerb(a *App) *cobra.Command {
	return a.cardVerb(&cobra.Command{
		Use:     "unplace [CARD] BOARD",
		Short:   "Stop showing a card on another board",
		Example: "  board unplace t_3f9a launch",
	}, func(ctx context.Context, c *client.Client, card string, args []string) error {
		answer, err := client.CardUnplace(ctx, c, client.CardPlaceInput{Card: card, Board: args[0]})
		return a.printCard(answer.CardUnplace.Card, err)
	})
}
