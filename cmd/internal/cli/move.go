package cli

import (
	"context"

	"github.com/spf13/cobra"

	"agentboard/cmd/internal/cli/scalar"
	"agentboard/cmd/internal/client"
)

func init() { register(groupCards, moveVerb, unblockVerb, archiveVerb) }

func moveVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "move [CARD] STATUS [NOTE]",
		Short: "Change a card's status or column",
		Long: `Change a card's status, to one of: triage, todo, scheduled, ready, running, review, blocked,
done, archived. Both todo and ready let the card go: it settles wherever its dependencies and
its time allow. A worker ends its run with finish instead.

Where a board has columns of its own, STATUS may be the name of one. "board moves" lists what is open.`,
		Example: `  board move t_3f9a blocked "Waiting for the new API key" --kind missing-input
  board move t_3f9a scheduled --at "monday 9am"
  board move t_3f9a "In test"
  board move t_3f9a ready --force`,
	}
	var input client.CardMoveInput
	boolFlag(cmd, &input.Force, "force", "pass a flow or a WIP limit; to ready, waive its dependencies and its time; or archive it while it runs")
	wordFlag(cmd, &input.BlockKind, "kind", "the `KIND` of block", client.AllBlockKind)
	timeFlag(cmd, &input.ScheduledFor, "at", "the `TIME` to schedule it for; without one it is parked", scalar.Future)
	textFlag(cmd, &input.Before, "before", "also put it just ahead of this `CARD`")
	textFlag(cmd, &input.After, "after", "also put it just behind this `CARD`")
	headFlag(cmd, &input.Head)
	versionFlag(cmd, &input.ExpectedVersion)
	keyFlag(cmd, &input.IdempotencyKey)
	return a.cardVerb(cmd, func(ctx context.Context, c *client.Client, card string, args []string) (err error) {
		input.Column = &args[0]
		if input.Note, err = a.longText(ctx, optionalArgument(args, 1), ""); err != nil {
			return err
		}
		return a.moveEach(ctx, c, []string{card}, input)
	})
}

func unblockVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "unblock CARD...",
		Short:   "Lift a block or a hold, so that the card settles",
		Example: `  board unblock t_3f9a --note "The key is in the vault now"`,
	}
	input := client.CardMoveInput{Status: new(client.CardStatusReady)}
	textFlag(cmd, &input.Note, "note", "`TEXT` for the next run")
	synonyms(cmd, map[string]string{"reason": "note"})
	return a.verb(cmd, func(ctx context.Context, c *client.Client, cards []string) error {
		return a.moveEach(ctx, c, cards, input)
	})
}

func archiveVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "archive CARD...",
		Short:   "Put cards away",
		Example: "  board archive t_3f9a t_77c0",
	}
	input := client.CardMoveInput{Status: new(client.CardStatusArchived)}
	boolFlag(cmd, &input.Force, "force", "also if it is running, which cancels the run")
	return a.verb(cmd, func(ctx context.Context, c *client.Client, cards []string) error {
		return a.moveEach(ctx, c, cards, input)
	})
}

func (a *App) moveEach(ctx context.Context, c *client.Client, cards []string, input client.CardMoveInput) error {
	return a.eachCard(cards, func(card string) (client.Card, error) {
		input.Card = card
		answer, err := client.CardMove(ctx, c, input)
		if err != nil {
			return client.Card{}, err
		}
		return a.followMove(ctx, c, answer.CardMove.Card)
	})
}

func headFlag(cmd *cobra.Command, head **string) {
	textFlag(cmd, head, "head", "only if the card's change is still at this `COMMIT`, given as its whole id")
}
