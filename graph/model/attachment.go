package model

import (
	"fmt"
	"time"

	"agentboard/store/batch"
)

const (
	// AttachmentsPath is the route that takes a card's files, and under which each is served.
	AttachmentsPath = "/api/attachments"
	// UploadsPath is the route that takes files for a later write to name.
	UploadsPath = "/api/uploads"
)

// Attachment is a row of card_attachments.
type Attachment struct {
	batch.Row[Attachment] `json:"-"`

	ID           int64     `json:"id"`
	CardID       string    `json:"card_id"`
	Name         string    `json:"name"`
	Size         int64     `json:"size"`
	SHA256       string    `json:"sha256"`
	UploaderName string    `json:"uploaded_by"`
	CreatedAt    time.Time `json:"created_at"`
}

// Path is where the file is served.
func (a *Attachment) Path() string { return fmt.Sprintf("%s/%d", AttachmentsPath, a.ID) }
