package model

// Page is one page of a connection.
type Page[T any] struct {
	Nodes    []*T
	PageInfo PageInfo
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
