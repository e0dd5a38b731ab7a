package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/cli/scalar"
	"agentboard/cmd/internal/client"
)

func init() {
	register(groupRuns, askVerb)
	register(groupFollow, answerVerb, func(a *App) *cobra.Command {
		return noun("attention", "Call someone to a card, and clear the call",
			attentionRaiseVerb(a), attentionClearVerb(a), attentionListVerb(a))
	})
}

// printAttention says what a write did to a call, and where that left its card.
func (a *App) printAttention(done string, call client.Attention, err error) error {
	if err != nil {
		return err
	}
	return a.print(&call, fmt.Sprintf("%s %s on %s, which is %s", done, call.Id, call.Card.Id, scalar.Spell(call.Card.Status)))
}

func memberFlag(cmd *cobra.Command, field **string) {
	textFlag(cmd, field, "for", "the `MEMBER` whose inbox gets it (default any person)")
	synonyms(cmd, map[string]string{"to": "for"})
}

func askVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ask [CARD] [QUESTION]",
		Short: "Put a question in a person's inbox",
		Long: `Put a question in a person's inbox. With --block your run ends, and the answer lets the card go and
is in the next run's brief. Without it, go on working: the answer comes as a comment.`,
		Example: `  board ask t_3f9a "Which currency do we round in?" --option EUR --option USD --block
  board ask t_3f9a "May I drop the old column?" --for grace`,
	}
	var input client.CardAskInput
	cmd.Flags().StringArrayVar(&input.Options, "option", nil, "an `ANSWER` to choose from; may be repeated")
	boolFlag(cmd, &input.Block, "block", "block the card until the answer, and end its run")
	memberFlag(cmd, &input.Member)
	a.runFlag(cmd, &input.Run)
	file := cmd.Flags().StringP("file", "F", "", "read the question from `FILE`")
	keyFlag(cmd, &input.IdempotencyKey)
	return a.cardVerb(cmd, func(ctx context.Context, c *client.Client, card string, args []string) (err error) {
		input.Card = card
		if input.Question, err = a.requiredText(ctx, "the card and then the question", optionalArgument(args, 0), *file); err != nil {
			return err
		}
		answer, err := client.CardAsk(ctx, c, input)
		return a.printAttention("Asked question", answer.CardAsk.Attention, err)
	})
}

func answerVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "answer CARD [ANSWER]",
		Short: "Answer a card's question, and let the card go",
		Example: `  board answer t_3f9a EUR
  board answer t_3f9a --id 7 "Yes, after the backup"`,
	}
	var input client.CardAnswerInput
	textFlag(cmd, &input.Question, "id", "the question's `ID`, if the card has several")
	file := cmd.Flags().StringP("file", "F", "", "read the answer from `FILE`")
	keyFlag(cmd, &input.IdempotencyKey)
	return a.verb(cmd, func(ctx context.Context, c *client.Client, args []string) (err error) {
		input.Card = args[0]
		if input.Answer, err = a.requiredText(ctx, "the card and then the answer", optionalArgument(args, 1), *file); err != nil {
			return err
		}
		answer, err := client.CardAnswer(ctx, c, input)
		return a.printAttention("Answered question", answer.CardAnswer.Attention, err)
	})
}

func attentionRaiseVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "raise [CARD] REASON",
		Short:   "Put a card in someone's inbox, without moving it",
		Example: `  board attention raise t_3f9a "This also changes the invoices" --for grace`,
	}
	var input client.AttentionRaiseInput
	memberFlag(cmd, &input.Member)
	keyFlag(cmd, &input.IdempotencyKey)
	return a.cardVerb(cmd, func(ctx context.Context, c *client.Client, card string, args []string) (err error) {
		input.Card = card
		if input.Reason, err = a.requiredText(ctx, "the reason", &args[0], ""); err != nil {
			return err
		}
		answer, err := client.AttentionRaise(ctx, c, input)
		return a.printAttention("Raised attention", answer.AttentionRaise.Attention, err)
	})
}

func attentionClearVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "clear [CARD] RESOLUTION",
		Short:   "Close a call, or withdraw a question, with one line on what came of it",
		Example: `  board attention clear t_3f9a "Finance agrees"`,
	}
	var input client.AttentionClearInput
	textFlag(cmd, &input.Attention, "id", "the call's `ID`, if the card has several")
	keyFlag(cmd, &input.IdempotencyKey)
	return a.cardVerb(cmd, func(ctx context.Context, c *client.Client, card string, args []string) (err error) {
		input.Card = card
		if input.Resolution, err = a.requiredText(ctx, "the resolution", &args[0], ""); err != nil {
			return err
		}
		answer, err := client.AttentionClear(ctx, c, input)
		return a.printAttention("Cleared attention", answer.AttentionClear.Attention, err)
	})
}

func attentionListVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list [CARD]",
		Aliases: []string{"ls"},
		Short:   "Print a card's questions and calls, with their answers, oldest first",
		Example: "  board attention list t_3f9a",
	}
	page := pagingFlags(cmd, 20)
	show := func(a *App, calls []client.Attention) error {
		var text strings.Builder
		for _, call := range calls {
			text.WriteString(display.Attention(call, 0))
		}
		return a.print(calls, text.String())
	}
	return a.cardVerb(cmd, func(ctx context.Context, c *client.Client, card string, _ []string) error {
		return printPages(a, page, show, func(first int, after *string) ([]client.Attention, client.PageInfo, error) {
			answer, err := client.AttentionList(ctx, c, card, first, after)
			calls := client.Value(answer.Card).Attention
			return calls.Nodes, calls.PageInfo, err
		})
	})
}
