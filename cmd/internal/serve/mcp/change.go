package mcp

import (
	"context"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/plaintext"
)

func init() {
	register("card_diff", "Get what a card has changed in its repo, with its checks. For a review card, its subject's.", reads|extra, cardDiff)
	mutation("change_comment", "Comment on a line of a card's change: give its file and line.", client.CardComment)
	query("repo_list", "List the repos whose cards are checked and landed.", client.RepoList)
	query("repo_queue", "List the changes that wait to land, and those that landed last.", client.RepoQueues)
	mutation("repo_set", "Register a repo, or change its policy.", client.RepoSet)
	mutation("repo_delete", "Forget a repo.", client.RepoDelete)
}

func cardDiff(ctx context.Context, c *client.Client, args struct {
	Card string `json:"card"`
}) (string, error) {
	change, err := client.ChangeOf(ctx, c, args.Card)
	if err != nil {
		return "", err
	}
	return display.Change(change.CardChange) + "\n" + plaintext.CutMiddle(change.Patch, pageBytes), nil
}
