package model

import (
	"time"

	"agentboard/store/batch"
)

// ReportEntry is a row of card_report_entries.
type ReportEntry struct {
	batch.Row[ReportEntry]

	Section    ReportSection `json:"section"`
	ItemID     *string       `json:"item_id"`
	Text       string        `json:"text"`
	State      *ReportState  `json:"state"`
	AuthorName string        `json:"author"`
	UpdatedAt  time.Time     `json:"updated_at"`
}
