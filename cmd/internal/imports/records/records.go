// Package records is the export format, as far as the converters of other systems fill it. See docs/backup.md.
package records

import (
	"encoding/json"
	"time"
)

type (
	// Record is any of those below.
	Record interface{ recordType() string }

	// Board is a row of boards.
	Board struct {
		Slug string `json:"slug"`
		Name string `json:"name"`
	}

	// Member is a row of org_agents.
	Member struct {
		Name    string `json:"name"`
		Runtime string `json:"runtime"`
	}

	// Card is a row of cards.
	Card struct {
		ID           string    `json:"id"`
		Board        string    `json:"board_slug"`
		Title        string    `json:"title"`
		Body         string    `json:"body,omitempty"`
		Contract     any       `json:"contract,omitempty"`
		Model        string    `json:"model,omitempty"`
		Column       string    `json:"column_name,omitempty"`
		Kind         string    `json:"kind,omitempty"`
		Status       string    `json:"status"`
		Priority     int       `json:"priority"`
		Assignee     string    `json:"assignee,omitempty"`
		CreatedBy    string    `json:"created_by"`
		Failures     int       `json:"failures,omitempty"`
		FailureLimit int       `json:"failure_limit,omitempty"`
		BlockKind    string    `json:"block_kind,omitempty"`
		BlockReason  string    `json:"block_reason,omitempty"`
		BlockCause   string    `json:"block_cause,omitempty"`
		Result       string    `json:"result,omitempty"`
		ScheduledFor time.Time `json:"scheduled_for,omitzero"`
		CreatedAt    time.Time `json:"created_at,omitzero"`
		StartedAt    time.Time `json:"started_at,omitzero"`
		CompletedAt  time.Time `json:"completed_at,omitzero"`
		StatusAt     time.Time `json:"status_at,omitzero"`
		UpdatedAt    time.Time `json:"updated_at,omitzero"`
		Import       Import    `json:"import"`
	}

	// Import is what tells a card again in a later import.
	Import struct {
		SourceID string  `json:"source_id"`
		Rank     float64 `json:"rank"`
		Partial  bool    `json:"partial,omitempty"`
		// Timeless says that SourceID is enough, whatever the time of creation.
		Timeless bool `json:"timeless,omitempty"`
	}

	// Column is a row of board_columns.
	Column struct {
		Board    string `json:"board_slug"`
		Name     string `json:"name"`
		Status   string `json:"status"`
		Position int    `json:"position"`
	}

	// Relation is a row of card_relations.
	Relation struct {
		Card  string `json:"card_id"`
		Kind  string `json:"kind"`
		Other string `json:"other_id"`
	}

	// Original is a row of card_originals.
	Original struct {
		Card     string          `json:"card_id"`
		Source   string          `json:"source"`
		SourceID string          `json:"source_id"`
		Fields   json.RawMessage `json:"fields"`
		StatusAt time.Time       `json:"status_at,omitzero"`
	}

	// Dependency is a row of card_deps. It names a card of the file by its id, and any other by an object with a source_id.
	Dependency struct {
		Card      string `json:"card_id"`
		DependsOn any    `json:"depends_on"`
	}

	// Label is a row of board_labels.
	Label struct {
		Board string `json:"board_slug"`
		Name  string `json:"name"`
	}

	cardLabel struct {
		Card  string `json:"card_id"`
		Board string `json:"board_slug"`
		Label string `json:"label"`
	}

	// Comment is a row of card_comments.
	Comment struct {
		Card      string    `json:"card_id"`
		Author    string    `json:"author"`
		Body      string    `json:"body"`
		CreatedAt time.Time `json:"created_at"`
	}

	// Event is a row of card_events.
	Event struct {
		Board   string                     `json:"board_slug"`
		Card    string                     `json:"card_id"`
		Kind    string                     `json:"kind"`
		Payload map[string]json.RawMessage `json:"payload"`
		At      time.Time                  `json:"at"`
	}

	// Run is a row of card_runs.
	Run struct {
		ID         int64                      `json:"id"`
		Card       string                     `json:"card_id"`
		Agent      string                     `json:"agent"`
		Runtime    string                     `json:"runtime"`
		ClaimedBy  string                     `json:"claimed_by"`
		RunID      string                     `json:"run_id,omitempty"`
		ClaimedAt  time.Time                  `json:"claimed_at"`
		FinishedAt time.Time                  `json:"finished_at"`
		Outcome    string                     `json:"outcome"`
		Summary    string                     `json:"summary,omitempty"`
		Metadata   map[string]json.RawMessage `json:"metadata,omitempty"`
		Error      string                     `json:"error,omitempty"`
		Imported   bool                       `json:"imported"`
		LogSize    int                        `json:"log_size,omitempty"`
		LogEnded   bool                       `json:"log_ended"`
	}

	// Log is a row of card_logs.
	Log struct {
		Run   int64  `json:"run_id"`
		Start int    `json:"start"`
		Text  string `json:"text"`
	}

	// Attachment is a row of card_attachments.
	Attachment struct {
		ID         int64     `json:"id"`
		Card       string    `json:"card_id"`
		Name       string    `json:"name"`
		Size       int64     `json:"size"`
		SHA256     string    `json:"sha256"`
		UploadedBy string    `json:"uploaded_by"`
		CreatedAt  time.Time `json:"created_at"`
	}

	// Piece is a row of card_attachment_pieces.
	Piece struct {
		Attachment int64  `json:"attachment_id"`
		Start      int64  `json:"start"`
		Bytes      string `json:"bytes"`
	}

	// Note is a line of the report.
	Note struct {
		Card string `json:"card_id,omitempty"`
		Kind string `json:"kind"`
		Text string `json:"text"`
	}

	end struct {
		Records int `json:"records"`
	}
)

func (Board) recordType() string      { return "board" }
func (Member) recordType() string     { return "member" }
func (Card) recordType() string       { return "card" }
func (Original) recordType() string   { return "original" }
func (Dependency) recordType() string { return "dependency" }
func (Label) recordType() string      { return "label" }
func (cardLabel) recordType() string  { return "card_label" }
func (Comment) recordType() string    { return "comment" }
func (Event) recordType() string      { return "event" }
func (Run) recordType() string        { return "run" }
func (Log) recordType() string        { return "log" }
func (Attachment) recordType() string { return "attachment" }
func (Piece) recordType() string      { return "attachment_piece" }
func (Note) recordType() string       { return "note" }
func (end) recordType() string        { return "end" }
func (Column) recordType() string     { return "column" }
func (Relation) recordType() string   { return "relation" }
