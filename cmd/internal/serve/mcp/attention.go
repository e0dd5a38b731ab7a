package mcp

import (
	"context"

	"agentboard/cmd/internal/client"
)

func init() {
	mutation("card_ask", "Put a question in a person's inbox. With block, your run ends and the next run gets the answer; "+
		"without, the answer comes as a comment.", client.CardAsk)
	mutation("card_answer", "Answer a question that you were asked, and let its card go.", client.CardAnswer)
	mutation("attention_raise", "Put a card in a member's inbox, or any person's, with a reason.", client.AttentionRaise)
	mutation("attention_clear", "Close a call for attention, or withdraw your question, with a one-line resolution.", client.AttentionClear)
	mutation("inbox_resolve", "Deal with an inbox item by one of its actions. It is refused if someone got there first.", client.InboxResolve)
	register("inbox_list", "List what needs you now: questions, approvals, reviews and stopped cards.", reads|extra, listInbox)
}

func listInbox(ctx context.Context, c *client.Client, args struct {
	Board  *string `json:"board"`
	Cursor *string `json:"cursor"`
}) (string, error) {
	return page(defaultRows, jsonLine, func(first int) ([]client.InboxItem, client.PageInfo, error) {
		answer, err := client.Inbox(ctx, c, args.Board, first, args.Cursor)
		return answer.Inbox.Nodes, answer.Inbox.PageInfo, err
	})
}
