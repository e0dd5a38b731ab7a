package mcp

import "agentboard/cmd/internal/client"

func init() {
	mutation("comment_delete", "Delete a comment of yours, and erase its text from the history.", client.CommentDelete)
	mutation("card_purge", "As the owner, delete an archived card for good.", client.CardPurge)
	mutation("board_delete", "Delete a board whose cards are all archived, and purge them, for good.", client.BoardDelete)
}
