package model

import (
	"fmt"
	"strconv"
	"time"

	"agentboard/store/batch"
)

// OrgChange is a row of board_org_changes.
type OrgChange struct {
	batch.Row[OrgChange]

	Place   int64           `json:"cursor"`
	Kind    OrgChangeKind   `json:"kind"`
	Action  OrgChangeAction `json:"action"`
	Subject int64           `json:"subject_id"`
	At      time.Time       `json:"at"`
}

// Cursor is its place in the feed.
func (c *OrgChange) Cursor() string { return strconv.FormatInt(c.Place, 10) }

// SubjectID is the id that the thing's own type gives it.
func (c *OrgChange) SubjectID() string {
	switch c.Kind {
	case "message", "cap", "schedule":
		return strconv.FormatInt(c.Subject, 10)
	case "access":
		return fmt.Sprint("member:", c.Subject)
	}
	return fmt.Sprint(c.Kind, ":", c.Subject)
}
