package model

import "context"

// MaxTotal is where a connection stops counting, since an exact count of a huge list takes as long as reading it.
const MaxTotal = 10_000

// Page is one page of a connection.
type Page[T any] struct {
	Nodes    []*T
	PageInfo PageInfo
	// Count counts the rows of all pages, and stops at one more than MaxTotal.
	Count func(context.Context) (int, error)
}

// PageInfo says where a page ends.
type PageInfo struct {
	HasNextPage bool
	EndCursor   *string
}

// The schema's connections.
type (
	// CardConnection is a page of cards.
	CardConnection Page[Card]
	// MyWorkConnection is a page of the caller's work.
	MyWorkConnection Page[Card]
	// StuckCardConnection is a page of stuck cards.
	StuckCardConnection Page[StuckCard]
	// CommentConnection is a page of comments.
	CommentConnection Page[Comment]
	// AttentionConnection is a page of calls for attention.
	AttentionConnection Page[Attention]
	// InboxConnection is a page of inbox items.
	InboxConnection Page[InboxItem]
	// EventConnection is a page of events.
	EventConnection Page[Event]
	// RunConnection is a page of runs.
	RunConnection Page[Run]
	// StepConnection is a page of a transcript.
	StepConnection Page[Step]
	// MessageConnection is a page of messages.
	MessageConnection Page[Message]
	// WakeupConnection is a page of wakeups.
	WakeupConnection Page[Wakeup]
	// VerificationConnection is a page of verifications.
	VerificationConnection Page[Verification]
)

// TotalCount counts the cards of all pages, up to MaxTotal.
func (c *CardConnection) TotalCount(ctx context.Context) (int, error) {
	count, err := c.Count(ctx)
	return min(count, MaxTotal), err
}

// TotalCountIsExact reports whether TotalCount is all of them.
func (c *CardConnection) TotalCountIsExact(ctx context.Context) (bool, error) {
	count, err := c.Count(ctx)
	return count <= MaxTotal, err
}
