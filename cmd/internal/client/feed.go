package client

import "context"

const (
	feedPageSize = 200
	// feedWaitSeconds stays under the 30 seconds after which some proxies drop an idle connection.
	feedWaitSeconds = 25
)

// Feed says which part of the feed to follow.
type Feed struct {
	// Since is the cursor to resume after. Empty starts now, and "0" replays history.
	Since string
	// Board keeps to one board. Empty: all that the caller sees.
	Board string
	// OnOutage, if set, hears each failure that Follow is going to wait out.
	OnOutage func(error)
}

// Follow hands over the feed a page at a time, each event once and in order, until the context ends
// or handle fails. The first page comes at once and pages may be empty, so a caller always learns
// the cursor. After that first page it waits out any outage and resumes.
func Follow(ctx context.Context, c *Client, feed Feed, handle func(ChangePage) error) error {
	retrying := c.WithRetry(RetryForever, feed.OnOutage)
	since, wait := Optional(feed.Since), 0
	for {
		answer, err := Changes(ctx, c, since, Optional(feed.Board), feedPageSize, wait)
		if err != nil {
			return err
		}
		if err := handle(answer.Changes); err != nil {
			return err
		}
		since = &answer.Changes.Cursor
		c, wait = retrying, feedWaitSeconds // Only the first request may fail on an outage, or return at once.
	}
}
