package mcp

import (
	"context"

	"github.com/Khan/genqlient/graphql"

	"agentboard/cmd/internal/client"
)

// The tools for a team's own process are offered on request.
func init() {
	register("my_work", "List the cards that you can continue or take, each with its moves.", reads|extra, myWork)
	register("card_moves", "List where you may move a card now, and under which flow.", reads|extra, cardMoves)
	register("card_filter", "List cards by any filter, such as a label or a column.", reads|extra, filterCards)
	mutation("card_move_to", "Move a card to a column or a status, with any option.", client.CardMove)
	mutation("card_label", "Add labels from the board's registry to a card, or remove them.", client.CardLabel)
	mutation("card_ext_set", "Write keys of a card's ext object. Null removes a key.", client.CardExtSet)
	mutation("card_relate", "Relate a card to another: with kind parent, other is its parent. No card waits for it.", client.CardRelate)
	mutation("card_unrelate", "End a relation.", client.CardUnrelate)
	mutation("card_place", "Also show a card on another board.", client.CardPlace)
	mutation("card_unplace", "Stop showing a card on another board.", client.CardUnplace)
	mutation("card_flow_set", "Choose a card's flow. With none, it follows its board's.", client.CardFlowSet)

	boardQuery("column_list", "List a board's columns, with their cards and WIP limits.", client.ColumnList)
	mutation("column_create", "Add a column for cards of one status.", client.ColumnCreate)
	mutation("column_update", "Limit, rename or move a column. clear takes wip_limit.", client.ColumnUpdate)
	mutation("column_delete", "Delete a column that holds no cards.", client.ColumnDelete)
	boardQuery("flow_list", "List a board's flows, with the moves that each allows.", client.FlowList)
	mutation("flows_load", "Replace all of a board's flows. * is any column.", client.FlowsLoad)
	mutation("board_flow_set", "Choose the flow for a board's cards that name none.", client.BoardFlowSet)
	boardQuery("label_list", "List a board's labels.", client.LabelList)
	mutation("label_create", "Add a label to a board's registry.", client.LabelCreate)
	mutation("label_update", "Rename or recolour a label.", client.LabelUpdate)
	mutation("label_delete", "Delete a label from the registry and from every card.", client.LabelDelete)
}

// boardQuery is query for a read of one board.
func boardQuery[Answer any](name, description string, operation func(context.Context, graphql.Client, string) (*Answer, error)) {
	register(name, description, reads|extra, func(ctx context.Context, c *client.Client, args struct {
		Board string `json:"board"`
	}) (string, error) {
		return asJSON(operation(ctx, c, args.Board))
	})
}

func myWork(ctx context.Context, c *client.Client, args struct {
	Board *string `json:"board"`
}) (string, error) {
	return asJSON(client.MyWork(ctx, c, args.Board, defaultRows))
}

func cardMoves(ctx context.Context, c *client.Client, args struct {
	Card string `json:"card"`
}) (string, error) {
	return asJSON(client.MoveList(ctx, c, args.Card))
}

func filterCards(ctx context.Context, c *client.Client, args struct {
	Filter client.CardFilter `json:"filter"`
	Cursor *string           `json:"cursor"`
}) (string, error) {
	return page(defaultRows, jsonLine, func(first int) ([]client.CardSummary, client.PageInfo, error) {
		answer, err := client.CardList(ctx, c, &args.Filter, nil, first, args.Cursor)
		return answer.Cards.Nodes, answer.Cards.PageInfo, err
	})
}
