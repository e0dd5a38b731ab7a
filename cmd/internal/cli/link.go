package cli

import (
	"context"

	"github.com/spf13/cobra"

	"agentboard/cmd/internal/client"
	"agentboard/store/fault"
)

func init() { register(groupCards, linkVerb, unlinkVerb) }

func linkVerb(a *App) *cobra.Command {
	return a.dependencyVerb(&cobra.Command{
		Use:     "link [CARD] --after CARD",
		Short:   "Make a card wait for another",
		Example: "  board link t_77c0 --after t_3f9a",
	}, func(ctx context.Context, c *client.Client, input client.CardLinkInput) (client.Card, error) {
		answer, err := client.CardLink(ctx, c, input)
		return answer.CardLink.Card, err
	})
}

func unlinkVerb(a *App) *cobra.Command {
	return a.dependencyVerb(&cobra.Command{
		Use:     "unlink [CARD] --after CARD",
		Short:   "Stop a card waiting for another",
		Example: "  board unlink t_77c0 --after t_3f9a",
	}, func(ctx context.Context, c *client.Client, input client.CardLinkInput) (client.Card, error) {
		answer, err := client.CardUnlink(ctx, c, input)
		return answer.CardUnlink.Card, err
	})
}

func (a *App) dependencyVerb(cmd *cobra.Command, write func(context.Context, *client.Client, client.CardLinkInput) (client.Card, error)) *cobra.Command {
	var dependencies []string
	listFlag(cmd, &dependencies, "after", "the `CARD` that is waited for; may be repeated")
	return a.cardVerb(cmd, func(ctx context.Context, c *client.Client, id string, _ []string) (err error) {
		if len(dependencies) == 0 {
			return fault.New(fault.Invalid, "name the card that is waited for with --after CARD")
		}
		var card client.Card
		for _, dependency := range dependencies {
			if card, err = write(ctx, c, client.CardLinkInput{Card: id, DependsOn: dependency}); err != nil {
				break
			}
		}
		return a.printCard(card, err)
	})
}
