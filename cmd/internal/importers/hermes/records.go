package hermes

import (
	"encoding/json"
	"time"
)

// The records of the export format, as far as a Hermes board fills them. See docs/backup.md.
type (
	record interface{ recordType() string }

	boardRecord struct {
		Slug string `json:"slug"`
		Name string `json:"name"`
	}

	memberRecord struct {
		Name    string `json:"name"`
		Runtime string `json:"runtime"`
	}

	cardRecord struct {
		ID           string    `json:"id"`
		Board        string    `json:"board_slug"`
		Title        string    `json:"title"`
		Body         string    `json:"body,omitempty"`
		Contract     contract  `json:"contract"`
		Kind         string    `json:"kind,omitempty"`
		Status       string    `json:"status"`
		Priority     int       `json:"priority"`
		Assignee     string    `json:"assignee,omitempty"`
		CreatedBy    string    `json:"created_by"`
		Failures     int       `json:"failures,omitempty"`
		FailureLimit int       `json:"failure_limit,omitempty"`
		BlockKind    string    `json:"block_kind,omitempty"`
		BlockReason  string    `json:"block_reason,omitempty"`
		Result       string    `json:"result,omitempty"`
		CreatedAt    time.Time `json:"created_at,omitzero"`
		StartedAt    time.Time `json:"started_at,omitzero"`
		CompletedAt  time.Time `json:"completed_at,omitzero"`
		StatusAt     time.Time `json:"status_at,omitzero"`
		UpdatedAt    time.Time `json:"updated_at,omitzero"`
		Import       struct {
			SourceID string  `json:"source_id"`
			Rank     float64 `json:"rank"`
			Partial  bool    `json:"partial,omitempty"`
		} `json:"import"`
	}

	originalRecord struct {
		Card     string    `json:"card_id"`
		Source   string    `json:"source"`
		SourceID string    `json:"source_id"`
		Fields   object    `json:"fields"`
		StatusAt time.Time `json:"status_at,omitzero"`
	}

	dependencyRecord struct {
		Card      string          `json:"card_id"`
		DependsOn json.RawMessage `json:"depends_on"`
	}

	labelRecord struct {
		Board string `json:"board_slug"`
		Name  string `json:"name"`
	}

	cardLabelRecord struct {
		Card  string `json:"card_id"`
		Board string `json:"board_slug"`
		Label string `json:"label"`
	}

	commentRecord struct {
		Card      string    `json:"card_id"`
		Author    string    `json:"author"`
		Body      string    `json:"body"`
		CreatedAt time.Time `json:"created_at"`
	}

	eventRecord struct {
		Board   string    `json:"board_slug"`
		Card    string    `json:"card_id"`
		Kind    string    `json:"kind"`
		Payload object    `json:"payload"`
		At      time.Time `json:"at"`
	}

	runRecord struct {
		ID         int64     `json:"id"`
		Card       string    `json:"card_id"`
		Agent      string    `json:"agent"`
		Runtime    string    `json:"runtime"`
		ClaimedBy  string    `json:"claimed_by"`
		RunID      string    `json:"run_id,omitempty"`
		ClaimedAt  time.Time `json:"claimed_at"`
		FinishedAt time.Time `json:"finished_at"`
		Outcome    string    `json:"outcome"`
		Summary    string    `json:"summary,omitempty"`
		Metadata   object    `json:"metadata,omitempty"`
		Error      string    `json:"error,omitempty"`
		Imported   bool      `json:"imported"`
		LogSize    int       `json:"log_size,omitempty"`
		LogEnded   bool      `json:"log_ended"`
	}

	logRecord struct {
		Run   int64  `json:"run_id"`
		Start int    `json:"start"`
		Text  string `json:"text"`
	}

	attachmentRecord struct {
		ID         int64     `json:"id"`
		Card       string    `json:"card_id"`
		Name       string    `json:"name"`
		Size       int64     `json:"size"`
		SHA256     string    `json:"sha256"`
		UploadedBy string    `json:"uploaded_by"`
		CreatedAt  time.Time `json:"created_at"`
	}

	pieceRecord struct {
		Attachment int64  `json:"attachment_id"`
		Start      int64  `json:"start"`
		Bytes      string `json:"bytes"`
	}

	noteRecord struct {
		Card string `json:"card_id,omitempty"`
		Kind string `json:"kind"`
		Text string `json:"text"`
	}

	endRecord struct {
		Records int `json:"records"`
	}
)

func (boardRecord) recordType() string      { return "board" }
func (memberRecord) recordType() string     { return "member" }
func (cardRecord) recordType() string       { return "card" }
func (originalRecord) recordType() string   { return "original" }
func (dependencyRecord) recordType() string { return "dependency" }
func (labelRecord) recordType() string      { return "label" }
func (cardLabelRecord) recordType() string  { return "card_label" }
func (commentRecord) recordType() string    { return "comment" }
func (eventRecord) recordType() string      { return "event" }
func (runRecord) recordType() string        { return "run" }
func (logRecord) recordType() string        { return "log" }
func (attachmentRecord) recordType() string { return "attachment" }
func (pieceRecord) recordType() string      { return "attachment_piece" }
func (noteRecord) recordType() string       { return "note" }
func (endRecord) recordType() string        { return "end" }
