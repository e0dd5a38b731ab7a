package cli

import (
	"context"

	"github.com/spf13/cobra"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/client"
	"agentboard/store/fault"
)

func init() {
	register(groupFollow, func(a *App) *cobra.Command {
		return noun("message", "Read and post in a team's channel", messageListVerb(a), messagePostVerb(a))
	})
}

var messageTable = table[client.Message]{
	columns: []string{"AT", "BY", "CARD", "MESSAGE"},
	empty:   "The channel is empty.",
	wraps:   true,
	row: func(m client.Message) []string {
		return []string{display.Time(&m.CreatedAt), display.Name(m.Author), client.Value(m.Card).Id, m.Body}
	},
}

func messageListVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List a channel's posts, newest first",
		Example: "  board message list --team pay",
	}
	team := cmd.Flags().String("team", "", "this `TEAM`'s channel (default your own)")
	page := pagingFlags(cmd, 20)
	return a.verb(cmd, func(ctx context.Context, c *client.Client, _ []string) error {
		if *team == "" {
			answer, err := client.Me(ctx, c)
			if err != nil {
				return err
			}
			if answer.Me.Team == nil {
				return fault.New(fault.Invalid, "%s is in no team; name one with --team", answer.Me.Name)
			}
			*team = answer.Me.Team.Slug
		}
		return printPages(a, page, messageTable.list, func(first int, after *string) ([]client.Message, client.PageInfo, error) {
			answer, err := client.MessageList(ctx, c, *team, first, after)
			messages := client.Value(answer.Team).Messages
			return messages.Nodes, messages.PageInfo, err
		})
	})
}

func messagePostVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "post [BODY]",
		Short:   "Post in a channel; @name wakes that agent",
		Example: `  board message post "@ada refunds come first this week" --team pay`,
	}
	var input client.MessagePostInput
	textFlag(cmd, &input.Team, "team", "in this `TEAM`'s channel (default your own)")
	textFlag(cmd, &input.Card, "card", "the `CARD` that it is about")
	file := cmd.Flags().StringP("file", "F", "", "read the post from `FILE`")
	keyFlag(cmd, &input.IdempotencyKey)
	return a.verb(cmd, func(ctx context.Context, c *client.Client, args []string) (err error) {
		if input.Body, err = a.requiredText(ctx, "the post", optionalArgument(args, 0), *file); err != nil {
			return err
		}
		answer, err := client.MessagePost(ctx, c, input)
		return messageTable.written(a, answer.MessagePost.Message, err)
	})
}
