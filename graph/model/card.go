package model

import (
	"strconv"
	"sync"
	"time"

	"agentboard/store/batch"
)

// Card is a row of cards.
type Card struct {
	batch.Row[Card]

	ID           string     `json:"id"`
	BoardSlug    string     `json:"board_slug"`
	Title        string     `json:"title"`
	Body         *string    `json:"body"`
	Contract     Contract   `json:"contract"`
	Status       CardStatus `json:"status"`
	StatusAt     time.Time  `json:"status_at"`
	ColumnName   *string    `json:"column_name"`
	Flow         *string    `json:"flow"`
	Ext          *JSON      `json:"ext"`
	Priority     int        `json:"priority"`
	Position     float64    `json:"position"`
	AssigneeName string     `json:"assignee"`
	AnyAgent     bool       `json:"any_agent"`
	CreatorName  string     `json:"created_by"`
	ProjectSlug  string     `json:"project_slug"`
	FeatureSlug  string     `json:"feature_slug"`
	Kind         CardKind   `json:"kind"`
	Work         *WorkType  `json:"work_type"`
	Needs        *string    `json:"needs"`
	Repo         *string    `json:"repo"`
	Model        *string    `json:"model"`
	ShipNow      bool       `json:"ship_now"`
	Graph        *string    `json:"graph"`
	Node         *string    `json:"node"`
	Rounds       int        `json:"rounds"`
	Failures     int        `json:"failures"`
	FailureLimit *int       `json:"failure_limit"`
	AutoDispatch *bool      `json:"auto_dispatch"`
	ScheduledFor *time.Time `json:"scheduled_for"`
	BlockKind    *BlockKind `json:"block_kind"`
	BlockReason  *string    `json:"block_reason"`
	BlockCause   string     `json:"block_cause"`
	GoalID       *string    `json:"goal"`
	Result       *string    `json:"result"`
	Version      int        `json:"version"`
	CreatedAt    time.Time  `json:"created_at"`
	StartedAt    *time.Time `json:"started_at"`
	CompletedAt  *time.Time `json:"completed_at"`
	UpdatedAt    time.Time  `json:"updated_at"`

	ChangedNothing bool `json:"changed_nothing"`
}

// Wait is one reason why a card is not running.
type Wait struct {
	batch.Row[Wait]

	Kind   string  `json:"kind"`
	Text   string  `json:"text"`
	CardID *string `json:"other_id"`
}

// Move is a row of board_card_moves.
type Move struct {
	Status   CardStatus `json:"status"`
	Column   string     `json:"column_name"`
	Force    bool       `json:"force"`
	Obstacle *string    `json:"obstacle"`
}

// Comment is a row of card_comments.
type Comment struct {
	batch.Row[Comment]

	ID          int64     `json:"id"`
	CardID      string    `json:"card_id"`
	AuthorName  string    `json:"author"`
	Body        string    `json:"body"`
	CreatedAt   time.Time `json:"created_at"`
	File        *string   `json:"file"`
	Line        *int      `json:"line"`
	RemovedLine bool      `json:"removed_line"`
	Head        *string   `json:"head"`
}

// Event is a row of card_events.
type Event struct {
	batch.Row[Event]

	ID        int64     `json:"id"`
	Place     *int64    `json:"cursor"`
	Kind      string    `json:"kind"`
	BoardSlug string    `json:"board_slug"`
	CardID    *string   `json:"card_id"`
	ActorName string    `json:"actor"`
	Payload   JSON      `json:"payload"`
	At        time.Time `json:"at"`
	BoardGone bool      `json:"board_gone"`

	// Snapshot is the card as the feed read it, once for all subscribers.
	Snapshot *Card `json:"-"`
	// Rendered holds the answers that its subscribers can share, by what they asked.
	Rendered sync.Map `json:"-"`
}

// Cursor is the event's place in the feed, once it has one.
func (e *Event) Cursor() *string {
	if e.Place == nil {
		return nil
	}
	return new(strconv.FormatInt(*e.Place, 10))
}

// StuckCard is a row of board_stuck_cards.
type StuckCard struct {
	batch.Row[StuckCard]

	CardID  string `json:"card_id"`
	Kind    string `json:"kind"`
	Problem string `json:"problem"`
	Advice  string `json:"advice"`
}

// GraphNode is a row of board_graph_apply.
type GraphNode struct {
	batch.Row[GraphNode]

	Node    string     `json:"node"`
	Created bool       `json:"created"`
	Status  CardStatus `json:"status"`
	CardID  string     `json:"card_id"`
}
