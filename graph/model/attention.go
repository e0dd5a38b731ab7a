package model

import (
	"time"

	"agentboard/store/batch"
)

// Attention is a row of card_attention.
type Attention struct {
	batch.Row[Attention]

	ID          int64      `json:"id"`
	CardID      string     `json:"card_id"`
	RaiserName  string     `json:"raised_by"`
	MemberName  string     `json:"member"`
	StoppedName string     `json:"stopped_agent"`
	Reason      string     `json:"reason"`
	IsQuestion  bool       `json:"is_question"`
	Options     []string   `json:"options"`
	CreatedAt   time.Time  `json:"created_at"`
	ClearedAt   *time.Time `json:"cleared_at"`
	ClearerName string     `json:"cleared_by"`
	Resolution  *string    `json:"resolution"`

	RaisedByBoard  bool `json:"raised_by_board"`
	ClearedByBoard bool `json:"cleared_by_board"`
}

// InboxItem is a row of board_inbox.
type InboxItem struct {
	batch.Row[InboxItem]

	ID          string    `json:"id"`
	Kind        InboxKind `json:"kind"`
	CardID      string    `json:"card_id"`
	GoalID      *string   `json:"goal"`
	AttentionID int64     `json:"attention_id"`
	Text        *string   `json:"text"`
	Since       time.Time `json:"since"`
}

// InboxChoice is a row of board_inbox_actions.
type InboxChoice struct {
	Action    InboxAction `json:"action"`
	Label     string      `json:"label"`
	NeedsNote bool        `json:"needs_note"`
}
