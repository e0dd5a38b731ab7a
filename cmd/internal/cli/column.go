package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"agentboard/cmd/internal/cli/scalar"
	"agentboard/cmd/internal/client"
	"agentboard/store/fault"
)

// defaultBoard is the one that a verb is about unless it is told another.
const defaultBoard = "main"

func init() {
	register(groupManage, func(a *App) *cobra.Command {
		return noun("column", "List, add, limit and delete a board's columns",
			columnListVerb(a), columnAddVerb(a), columnSetVerb(a), columnDeleteVerb(a))
	})
}

var columnTable = table[client.Column]{
	columns: []string{"COLUMN", "STATUS", "CARDS", "LIMIT", "STATE"},
	row: func(k client.Column) []string {
		wip := client.Value(k.Wip)
		return []string{
			k.Name, scalar.Spell(k.Status), strconv.Itoa(min(k.Count, 1000)) + yes(k.Count > 1000, "+"),
			yes(k.Wip != nil, strconv.Itoa(wip.Limit)),
			cmp.Or(yes(wip.Over, "over its limit"), yes(k.Count == wip.Limit && k.Wip != nil, "full"), yes(k.Hidden, "shown while it holds cards")),
		}
	},
}

// boardVerb completes a command that reads one board, which is named by an argument or by --board.
func (a *App) boardVerb(cmd *cobra.Command, run func(ctx context.Context, c *client.Client, board string) error) *cobra.Command {
	board := cmd.Flags().String("board", defaultBoard, "the `BOARD`, unless an argument names it")
	return a.verb(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		return run(ctx, c, *cmp.Or(optionalArgument(args, 0), board))
	})
}

func columnListVerb(a *App) *cobra.Command {
	return a.boardVerb(&cobra.Command{
		Use:     "list [BOARD]",
		Short:   "List a board's columns, with their cards and limits",
		Example: "  board column list main",
	}, func(ctx context.Context, c *client.Client, board string) error {
		answer, err := client.ColumnList(ctx, c, board)
		if err != nil {
			return err
		}
		return columnTable.list(a, slices.DeleteFunc(answer.Board.Columns, func(k client.Column) bool { return k.Hidden && k.Count == 0 }))
	})
}

func columnFlags(cmd *cobra.Command) *client.ColumnUpdateInput {
	f := &client.ColumnUpdateInput{}
	numberFlag(cmd, &f.WipLimit, "wip", "claims and moves may put at most `N` cards in it")
	textFlag(cmd, &f.Before, "before", "put it just ahead of this `COLUMN`")
	textFlag(cmd, &f.After, "after", "put it just behind this `COLUMN`")
	return f
}

func columnAddVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "add BOARD NAME --status STATUS",
		Aliases: []string{"create"},
		Short:   "Add a column for cards of one status",
		Example: `  board column add main "In test" --status running --wip 2`,
	}
	var status *client.CardStatus
	f := columnFlags(cmd)
	wordFlag(cmd, &status, "status", "the `STATUS` of the cards in it", client.AllCardStatus)
	return a.verb(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		if status == nil {
			return fault.New(fault.Invalid, "say with --status which status the column's cards have")
		}
		answer, err := client.ColumnCreate(ctx, c, client.ColumnCreateInput{
			Board: args[0], Name: args[1], Status: *status, WipLimit: f.WipLimit, Before: f.Before, After: f.After,
		})
		return columnTable.written(a, answer.ColumnCreate.Column, err)
	})
}

func columnSetVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "set BOARD COLUMN",
		Aliases: []string{"edit"},
		Short:   "Limit, rename or move a column",
		Example: `  board column set main running --wip 3
  board column set main running --name "In progress" --clear wip
  board column set main blocked --before running`,
	}
	input := columnFlags(cmd)
	textFlag(cmd, &input.Name, "name", "a new `NAME`")
	boolFlag(cmd, &input.Entry, "entry", "cards land here when they enter its status")
	clearFlag(cmd, &input.Clear, map[string]string{"wip": "wipLimit"})
	requireChange(cmd)
	return a.verb(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		input.Board, input.Column = args[0], args[1]
		answer, err := client.ColumnUpdate(ctx, c, *input)
		return columnTable.written(a, answer.ColumnUpdate.Column, err)
	})
}

func columnDeleteVerb(a *App) *cobra.Command {
	return a.verb(&cobra.Command{
		Use:     "delete BOARD COLUMN",
		Short:   "Delete a column that holds no cards",
		Example: "  board column delete main scheduled",
	}, func(ctx context.Context, c *client.Client, args []string) error {
		answer, err := client.ColumnDelete(ctx, c, client.ColumnDeleteInput{Board: args[0], Column: args[1]})
		if err != nil {
			return err
		}
		return a.print(&answer.ColumnDelete.Column, fmt.Sprintf("Deleted the column %q", answer.ColumnDelete.Column.Name))
	})
}
