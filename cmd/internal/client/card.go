package client

import (
	"context"
	"slices"
)

// maxPage is the most rows that the API gives at once.
const maxPage = 500

// Latest says how much of a card's history to read.
type Latest struct{ Links, Comments, Events, Runs int }

// CardShow reads a card with its latest comments, events and runs, each oldest first. In those
// lists, hasNextPage says that there are earlier ones.
func CardShow(ctx context.Context, c *Client, id string, latest Latest) (*CardDetail, error) {
	answer, err := cardShow(ctx, c, id, latest.Links, latest.Comments, latest.Events, latest.Runs)
	if err != nil {
		return nil, err
	}
	slices.Reverse(answer.Card.Comments.Nodes)
	slices.Reverse(answer.Card.Events.Nodes)
	slices.Reverse(answer.Card.Runs.Nodes)
	return answer.Card, nil
}

// Pages reads up to limit rows of a connection, from the cursor after, in as many requests as that
// takes. It also returns the cursor of the rest, which is empty if there are no more.
func Pages[T any](limit int, after string, read func(first int, after *string) ([]T, PageInfo, error)) ([]T, string, error) {
	rows := []T{}
	for {
		nodes, page, err := read(min(limit-len(rows), maxPage), Optional(after))
		if err != nil {
			return nil, "", err
		}
		rows = append(rows, nodes...)
		after = Value(page.EndCursor)
		if !page.HasNextPage {
			return rows, "", nil
		}
		if len(rows) >= limit {
			return rows, after, nil
		}
	}
}
