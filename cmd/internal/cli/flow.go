package cli

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/cli/document"
	"agentboard/cmd/internal/cli/scalar"
	"agentboard/cmd/internal/client"
)

func init() {
	register(groupCards, movesVerb)
	register(groupRuns, workVerb)
	register(groupManage, func(a *App) *cobra.Command {
		cmd := noun("flows", "List, load and choose the schemes that narrow moves",
			flowListVerb(a), flowLoadVerb(a), flowDefaultVerb(a), flowSetVerb(a))
		cmd.Aliases = []string{"flow"}
		return cmd
	})
}

func (a *App) printFlows(board client.BoardFlows, err error) error {
	if err != nil {
		return err
	}
	flows := table[client.Flow]{
		columns: []string{"FLOW", "DEFAULT", "MOVES"},
		wraps:   true,
		row: func(flow client.Flow) []string {
			moves := make([]string, len(flow.Moves))
			for i, move := range flow.Moves {
				moves[i] = move.From + " → " + strings.Join(move.To, ", ")
			}
			return []string{flow.Name, yes(flow.Name == board.Flow, "default"), strings.Join(moves, "; ")}
		},
	}
	return a.print(&board, flows.text(a, board.Flows))
}

func flowListVerb(a *App) *cobra.Command {
	return a.boardVerb(&cobra.Command{
		Use:     "list [BOARD]",
		Short:   "List a board's flows, with the moves that each allows",
		Example: "  board flows list main",
	}, func(ctx context.Context, c *client.Client, board string) error {
		answer, err := client.FlowList(ctx, c, board)
		return a.printFlows(client.Value(answer.Board), err)
	})
}

func flowLoadVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "load FILE",
		Short: "Replace a board's flows with those in a file",
		Long: `Replace a board's flows with those in a YAML or JSON file. One mistake refuses it whole.

  default: careful
  flows:
    careful:
      description: Nothing is done that has not run.
      moves:
        triage: [ready]
        ready: [running, triage]
        running: [ready, blocked, done]
        blocked: [ready]
        "*": [archived]

A move that a card's flow does not list needs a person's force. "*" is any column.`,
		Example: "  board flows load flows.yaml --board main",
	}
	board := cmd.Flags().String("board", defaultBoard, "the `BOARD` that gets them")
	return a.verb(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		content, err := a.read(ctx, args[0])
		if err != nil {
			return err
		}
		input, err := document.Flows(inputName(args[0]), content)
		if err != nil {
			return err
		}
		input.Board = *board
		answer, err := client.FlowsLoad(ctx, c, input)
		if err != nil {
			return document.LocateFlows(inputName(args[0]), err)
		}
		return a.printFlows(answer.FlowsLoad.Board, nil)
	})
}

func flowDefaultVerb(a *App) *cobra.Command {
	return a.verb(&cobra.Command{
		Use:     "default BOARD FLOW",
		Short:   "Choose the flow for a board's cards that name none",
		Example: "  board flows default main free-roam",
	}, func(ctx context.Context, c *client.Client, args []string) error {
		answer, err := client.BoardFlowSet(ctx, c, client.BoardFlowSetInput{Board: args[0], Flow: args[1]})
		return a.printFlows(answer.BoardFlowSet.Board, err)
	})
}

func flowSetVerb(a *App) *cobra.Command {
	return a.verb(&cobra.Command{
		Use:     "set CARD [FLOW]",
		Short:   "Choose a card's own flow; with none, it follows its board's again",
		Example: "  board flows set t_3f9a hotfix",
	}, func(ctx context.Context, c *client.Client, args []string) error {
		answer, err := client.CardFlowSet(ctx, c, client.CardFlowSetInput{Card: args[0], Flow: optionalArgument(args, 1)})
		return a.printCard(answer.CardFlowSet.Card, err)
	})
}

func movesVerb(a *App) *cobra.Command {
	return a.cardVerb(&cobra.Command{
		Use:     "moves [CARD]",
		Short:   "List where you may move a card now, and under which flow",
		Example: "  board moves t_3f9a",
	}, func(ctx context.Context, c *client.Client, id string, _ []string) error {
		answer, err := client.MoveList(ctx, c, id)
		if err != nil {
			return err
		}
		card := answer.Card
		flow := *cmp.Or(card.Flow, &card.Board.Flow)
		if len(card.Moves) == 0 && !a.json {
			a.note("%s is in %s, under the flow %s, and no move is open to you.", card.Id, card.Column.Name, flow)
			return nil
		}
		moves := table[client.Move]{
			columns: []string{"TO", "STATUS", "FLOW", "NEEDS"},
			wraps:   true,
			row: func(move client.Move) []string {
				needs := yes(move.Force, "--force") + yes(move.Obstacle != nil, ": "+client.Value(move.Obstacle))
				return []string{move.Column, scalar.Spell(move.Status), flow, needs}
			},
		}
		return a.print(card, moves.text(a, card.Moves))
	})
}

var workTable = table[client.CardMoves]{
	columns: []string{"CARD", "COLUMN", "PRI", "ASSIGNEE", "MOVES", "TITLE"},
	empty:   "There is nothing for you to take or continue.",
	row: func(card client.CardMoves) []string {
		assignee := display.Assignee(card.Assignee, card.AnyAgent)
		return []string{card.Id, card.Column.Name, strconv.Itoa(card.Priority), assignee, display.Moves(card.Moves), card.Title}
	},
}

func workVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "work",
		Short:   "List the cards that you can continue or take, each with its moves",
		Example: "  board work --board main",
	}
	var board *string
	textFlag(cmd, &board, "board", "only this `BOARD`")
	limit := cmd.Flags().Int("limit", 50, "at most `N` cards, up to 500")
	return a.verb(cmd, func(ctx context.Context, c *client.Client, _ []string) error {
		answer, err := client.MyWork(ctx, c, board, *limit)
		if err != nil {
			return err
		}
		if len(answer.MyWork) == *limit {
			a.note("These are the first %d. There may be more: raise --limit.", *limit)
		}
		return workTable.list(a, answer.MyWork)
	})
}
