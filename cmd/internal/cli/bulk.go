package cli

import (
	"context"

	"github.com/spf13/cobra"

	"agentboard/cmd/internal/client"
)

func init() { register(groupCards, bulkVerb) }

func bulkVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bulk CARD...",
		Short: "Move, assign, label or prioritise up to 500 cards, all or none",
		Example: `  board bulk t_3f9a t_77c0 --to ada --priority 1
  board bulk $(board list --status triage | cut -f1) --status ready --label accepted`,
	}
	var input client.CardsUpdateInput
	textFlag(cmd, &input.Column, "status", "move them to this `STATUS` or column")
	textFlag(cmd, &input.Note, "note", "`TEXT` for each move")
	boolFlag(cmd, &input.Force, "force", "force each move")
	textFlag(cmd, &input.Assignee, "to", "give them to this `MEMBER`, or to any")
	numberFlag(cmd, &input.Priority, "priority", "`N` from 1, which runs first, to 5")
	textFlag(cmd, &input.Repo, "repo", "put them in this `REPO`")
	listFlag(cmd, &input.AddLabels, "label", "put on this `LABEL`, or several with commas")
	listFlag(cmd, &input.RemoveLabels, "unlabel", "take off this `LABEL`, or several with commas")
	clearFlag(cmd, &input.Clear, map[string]string{"to": "assignee", "repo": "repo"})
	keyFlag(cmd, &input.IdempotencyKey)
	synonyms(cmd, map[string]string{"assignee": "to", "column": "status"})
	requireChange(cmd)
	return a.verb(cmd, func(ctx context.Context, c *client.Client, cards []string) error {
		input.Cards = cards
		answer, err := client.CardsUpdate(ctx, c, input)
		if err != nil {
			return err
		}
		return cardTable.list(a, answer.CardsUpdate.Cards)
	})
}
