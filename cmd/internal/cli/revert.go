package cli

import (
	"context"

	"github.com/spf13/cobra"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/client"
)

func init() { register(groupCards, revertVerb) }

func revertVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "revert CARD",
		Short: "Take a landed card, or a goal's cards, out of the base",
		Long: `Take a landed card, or a goal's cards, out of the base. This prints the new card that does so.
A lane makes its change with no agent, checks it and lands it. If it conflicts or fails, an agent gets it.
The first card is then blocked as reverted, and "board unblock CARD --note TEXT" tries it again.`,
		Example: `  board revert t_3f9a --note "It breaks the checkout on Safari"`,
	}
	var input client.CardRevertInput
	textFlag(cmd, &input.Note, "note", "`TEXT` that says why")
	boolFlag(cmd, &input.Force, "force", "also if landed cards were built on it")
	keyFlag(cmd, &input.IdempotencyKey)
	synonyms(cmd, map[string]string{"reason": "note", "yes": "force"})
	return a.verb(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		plan, err := client.RevertPlanGet(ctx, c, args[0])
		if err != nil {
			return err
		}
		a.noteCards("To be reverted:", plan.RevertPlan.Cards)
		a.noteCards("Built on that, and landed:", plan.RevertPlan.BuiltOn)
		a.noteCards("Landed since, in the same files:", plan.RevertPlan.SameFiles)
		input.Card = args[0]
		answer, err := client.CardRevert(ctx, c, input)
		if err == nil && len(plan.RevertPlan.Cards) == 0 {
			a.note("Its revert was asked for already.")
		} else if err == nil {
			a.note("`board up` makes, checks and lands this revert:")
		}
		return a.printCard(answer.CardRevert.Card, err)
	})
}

func (a *App) noteCards(heading string, cards []client.CardRef) {
	if len(cards) > 0 {
		a.note("%s", heading)
	}
	for _, card := range cards {
		a.note("  %s  %s", card.Id, display.Line(card.Title))
	}
}
