package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/client"
)

func init() { register(groupCards, commentVerb, commentsVerb) }

func commentVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "comment [CARD] [BODY]",
		Short: "Comment on a card; @name wakes that agent",
		Example: `  board comment t_3f9a "@ada the total is wrong only in euros"
  go test ./... | tail -20 | board comment t_3f9a -`,
	}
	var input client.CardCommentInput
	file := cmd.Flags().StringP("file", "F", "", "read the comment from `FILE`")
	keyFlag(cmd, &input.IdempotencyKey)
	textFlag(cmd, &input.File, "path", "put it on this `FILE` of the card's change")
	numberFlag(cmd, &input.Line, "line", "and on this line `N` of it")
	upload := a.attachFlag(cmd)
	return a.cardVerb(cmd, func(ctx context.Context, c *client.Client, card string, args []string) (err error) {
		input.Card = card
		if input.Body, err = a.requiredText(ctx, "the card and then the comment", optionalArgument(args, 0), *file); err != nil {
			return err
		}
		if input.Uploads, err = upload(ctx, c, input.IdempotencyKey); err != nil {
			return err
		}
		answer, err := client.CardComment(ctx, c, input)
		if err != nil {
			return err
		}
		comment := &answer.CardComment.Comment
		return a.print(comment, "Commented on "+comment.CardId)
	})
}

func commentsVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "comments [CARD]",
		Short:   "Print a card's comments in full, oldest first",
		Example: "  board comments t_3f9a --all",
	}
	cmd.AddCommand(commentDeleteVerb(a))
	page := pagingFlags(cmd, 20)
	show := func(a *App, comments []client.Comment) error {
		var text strings.Builder
		for _, comment := range comments {
			text.WriteString(display.Comment(comment, 0))
		}
		return a.print(comments, text.String())
	}
	return a.cardVerb(cmd, func(ctx context.Context, c *client.Client, card string, _ []string) error {
		return printPages(a, page, show, func(first int, after *string) ([]client.Comment, client.PageInfo, error) {
			answer, err := client.CommentList(ctx, c, card, first, after)
			comments := client.Value(answer.Card).Comments
			return comments.Nodes, comments.PageInfo, err
		})
	})
}
