package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/client"
	"agentboard/store/fault"
)

func init() {
	register(groupCards, extVerb, func(a *App) *cobra.Command {
		return noun("label", "Put labels on cards, and keep a board's registry of them",
			labelListVerb(a), labelAddVerb(a), labelRemoveVerb(a), labelCreateVerb(a), labelEditVerb(a), labelDeleteVerb(a))
	})
}

const colorUsage = "its `COLOR`: #rrggbb, red, orange, yellow, green, teal, blue, purple, pink or gray"

var labelTable = table[client.Label]{
	columns: []string{"LABEL", "COLOR"},
	empty:   "The board has no labels. Add one with: board label create BOARD NAME",
	row:     func(l client.Label) []string { return []string{l.Name, l.Color} },
}

func labelListVerb(a *App) *cobra.Command {
	return a.boardVerb(&cobra.Command{
		Use:     "list [BOARD]",
		Short:   "List a board's labels",
		Example: "  board label list main",
	}, func(ctx context.Context, c *client.Client, board string) error {
		answer, err := client.LabelList(ctx, c, board)
		if err != nil {
			return err
		}
		return labelTable.list(a, answer.Board.Labels)
	})
}

func labelAddVerb(a *App) *cobra.Command {
	return a.cardVerb(&cobra.Command{
		Use:     "add [CARD] LABEL...",
		Short:   "Put labels on a card",
		Example: "  board label add t_3f9a bug checkout",
	}, func(ctx context.Context, c *client.Client, card string, labels []string) error {
		return a.relabel(ctx, c, client.CardLabelInput{Card: card, Add: labels})
	})
}

func labelRemoveVerb(a *App) *cobra.Command {
	return a.cardVerb(&cobra.Command{
		Use:     "remove [CARD] LABEL...",
		Short:   "Take labels off a card",
		Example: "  board label remove t_3f9a bug",
	}, func(ctx context.Context, c *client.Client, card string, labels []string) error {
		return a.relabel(ctx, c, client.CardLabelInput{Card: card, Remove: labels})
	})
}

func (a *App) relabel(ctx context.Context, c *client.Client, input client.CardLabelInput) error {
	answer, err := client.CardLabel(ctx, c, input)
	if err != nil {
		return err
	}
	card := answer.CardLabel.Card
	return a.print(&card, card.Id+"\t"+display.Labels(card.Labels))
}

func labelCreateVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "create BOARD NAME",
		Short:   "Add a label to a board's registry",
		Example: "  board label create main bug --color red",
	}
	var input client.LabelCreateInput
	textFlag(cmd, &input.Color, "color", colorUsage)
	synonyms(cmd, map[string]string{"colour": "color"})
	return a.verb(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		input.Board, input.Name = args[0], args[1]
		answer, err := client.LabelCreate(ctx, c, input)
		return labelTable.written(a, answer.LabelCreate.Label, err)
	})
}

func labelEditVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "edit BOARD LABEL",
		Short:   "Rename or recolour a label",
		Example: "  board label edit main bug --name defect --color orange",
	}
	var input client.LabelUpdateInput
	textFlag(cmd, &input.Name, "name", "a new `NAME`")
	textFlag(cmd, &input.Color, "color", colorUsage)
	synonyms(cmd, map[string]string{"colour": "color"})
	requireChange(cmd)
	return a.verb(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		input.Board, input.Label = args[0], args[1]
		answer, err := client.LabelUpdate(ctx, c, input)
		return labelTable.written(a, answer.LabelUpdate.Label, err)
	})
}

func labelDeleteVerb(a *App) *cobra.Command {
	return a.verb(&cobra.Command{
		Use:     "delete BOARD LABEL",
		Short:   "Delete a label from the registry, and from every card",
		Example: "  board label delete main bug",
	}, func(ctx context.Context, c *client.Client, args []string) error {
		answer, err := client.LabelDelete(ctx, c, client.LabelDeleteInput{Board: args[0], Label: args[1]})
		if err != nil {
			return err
		}
		return a.print(&answer.LabelDelete.Label, fmt.Sprintf("Deleted the label %q", answer.LabelDelete.Label.Name))
	})
}

func extVerb(a *App) *cobra.Command {
	return a.cardVerb(&cobra.Command{
		Use:   "ext [CARD] [JSON]",
		Short: "Print a card's data for clients, or write keys of it",
		Long:  "Print a card's data for clients, or write keys of it. Null removes a key, and the other keys stay.",
		Example: `  board ext t_3f9a '{"crm": {"deal": 4411}}'
  board ext t_3f9a`,
	}, func(ctx context.Context, c *client.Client, id string, args []string) error {
		patch, err := a.longText(ctx, optionalArgument(args, 0), "")
		if err != nil {
			return err
		}
		if patch == nil {
			answer, err := client.CardGet(ctx, c, id)
			return a.printExt(client.Value(answer.Card), err)
		}
		input := client.CardExtSetInput{Card: id}
		if err := json.Unmarshal([]byte(*patch), &input.Ext); err != nil {
			return fault.New(fault.Invalid, `ext must be a JSON object, such as {"key": 1}: %v`, err)
		}
		answer, err := client.CardExtSet(ctx, c, input)
		return a.printExt(answer.CardExtSet.Card, err)
	})
}

func (a *App) printExt(card client.Card, err error) error {
	if err != nil {
		return err
	}
	return a.printJSON(cmp.Or(card.Ext, new(json.RawMessage("{}"))))
}
