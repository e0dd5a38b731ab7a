package cli

import (
	"context"

	"github.com/spf13/cobra"

	"agentboard/cmd/internal/client"
)

func init() { register(groupCards, undoVerb, withdrawVerb) }

func undoVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "undo [CARD]",
		Short: "Take back your last change to a card",
		Long: `Take back your last change to a card: a move, an edit, an assignment, a label, a link or an approval.
Every card that changed with it goes back too. If any of them has changed since, nothing is done.`,
		Example: "  board undo t_3f9a",
	}
	var input client.CardUndoInput
	versionFlag(cmd, &input.ExpectedVersion)
	keyFlag(cmd, &input.IdempotencyKey)
	return a.cardVerb(cmd, func(ctx context.Context, c *client.Client, card string, _ []string) error {
		input.Card = card
		answer, err := client.CardUndo(ctx, c, input)
		return a.printCard(answer.CardUndo.Card, err)
	})
}

func withdrawVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "withdraw [CARD]",
		Short:   "Stop an approved change from landing, until you have reviewed it",
		Example: "  board withdraw t_3f9a",
	}
	var input client.ApprovalWithdrawInput
	versionFlag(cmd, &input.ExpectedVersion)
	keyFlag(cmd, &input.IdempotencyKey)
	return a.cardVerb(cmd, func(ctx context.Context, c *client.Client, card string, _ []string) error {
		input.Card = card
		answer, err := client.ApprovalWithdraw(ctx, c, input)
		return a.printCard(answer.ApprovalWithdraw.Card, err)
	})
}
