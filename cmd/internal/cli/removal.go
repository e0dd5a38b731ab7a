package cli

import (
	"context"

	"github.com/spf13/cobra"

	"agentboard/cmd/internal/client"
)

func init() { register(groupCards, purgeVerb) }

func purgeVerb(a *App) *cobra.Command {
	return a.verb(&cobra.Command{
		Use:     "purge CARD...",
		Short:   "Delete archived cards for good, and erase their text from the history",
		Example: "  board purge t_3f9a",
	}, func(ctx context.Context, c *client.Client, cards []string) error {
		for _, card := range cards {
			answer, err := client.CardPurge(ctx, c, client.CardPurgeInput{Card: card})
			if err == nil {
				err = a.print(&answer.CardPurge, "Purged "+answer.CardPurge.CardId)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func commentDeleteVerb(a *App) *cobra.Command {
	return a.verb(&cobra.Command{
		Use:     "delete ID",
		Aliases: []string{"rm"},
		Short:   "Delete a comment, and erase its text from the history",
		Example: "  board comments delete 41",
	}, func(ctx context.Context, c *client.Client, args []string) error {
		answer, err := client.CommentDelete(ctx, c, client.CommentDeleteInput{Id: args[0]})
		if err != nil {
			return err
		}
		return a.print(&answer.CommentDelete.Card, "Deleted comment "+args[0]+" from "+answer.CommentDelete.Card.Id)
	})
}

func boardDeleteVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "delete BOARD",
		Aliases: []string{"rm"},
		Short:   "Delete a board whose cards are all archived, and purge them",
		Example: "  board boards delete demo --force",
	}
	var input client.BoardDeleteInput
	boolFlag(cmd, &input.Force, "force", "for the owner: also delete cards that are not archived")
	return a.verb(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		input.Board = args[0]
		answer, err := client.BoardDelete(ctx, c, input)
		if err != nil {
			return err
		}
		return a.print(&answer.BoardDelete, "Deleted the board "+answer.BoardDelete.BoardSlug)
	})
}
