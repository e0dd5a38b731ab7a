package model

import (
	"time"

	"agentboard/store/batch"
)

// Member is a row of org_agents.
type Member struct {
	batch.Row[Member]

	Serial       int64      `json:"id"`
	Version      int        `json:"version"`
	Name         string     `json:"name"`
	Runtime      string     `json:"runtime"`
	Role         Role       `json:"role"`
	TeamSlug     string     `json:"team_slug"`
	Capabilities []string   `json:"capabilities"`
	Repos        []string   `json:"repos"`
	LeaseMinutes *int       `json:"lease_minutes"`
	MaxRuns      *int       `json:"max_runs"`
	Stopped      bool       `json:"paused"`
	PauseEnd     *time.Time `json:"paused_until"`
	LastPause    *string    `json:"pause_reason"`
	LastSeenAt   *time.Time `json:"last_seen_at"`
	HasLane      bool       `json:"has_lane"`
	Disabled     bool       `json:"disabled"`
	CreatedAt    time.Time  `json:"created_at"`

	TakesAnyAgent bool `json:"takes_any_agent"`
}

// PausedUntil leaves out a pause that is over.
func (m *Member) PausedUntil() *time.Time {
	if m.PauseEnd == nil || m.PauseEnd.Before(time.Now()) {
		return nil
	}
	return m.PauseEnd
}

// Paused covers a pause with an end and one without.
func (m *Member) Paused() bool { return m.Stopped || m.PausedUntil() != nil }

// PauseReason leaves out that of a pause that is over.
func (m *Member) PauseReason() *string {
	if !m.Paused() {
		return nil
	}
	return m.LastPause
}

// Team is a row of teams.
type Team struct {
	batch.Row[Team]

	Serial  int64  `json:"id"`
	Version int    `json:"version"`
	Slug    string `json:"slug"`
	Name    string `json:"name"`
}

// Token is a row of board_tokens, less its hash.
type Token struct {
	batch.Row[Token]

	ID         int64      `json:"id"`
	MemberName string     `json:"member"`
	Label      *string    `json:"label"`
	ReadOnly   bool       `json:"read_only"`
	CreatedAt  time.Time  `json:"created_at"`
	LastSeenAt *time.Time `json:"last_seen_at"`
	ExpiresAt  *time.Time `json:"expires_at"`
	RevokedAt  *time.Time `json:"revoked_at"`
}

// TokenPayload is the answer of board_token_create and board_token_revoke.
type TokenPayload struct {
	Token  *Token  `json:"token_row"`
	Secret *string `json:"secret"`
}

// Message is a row of org_messages.
type Message struct {
	batch.Row[Message]

	ID         int64     `json:"id"`
	AuthorName string    `json:"author"`
	Body       string    `json:"body"`
	CardID     string    `json:"card_id"`
	CreatedAt  time.Time `json:"created_at"`
}

// Wakeup is a row of org_wakeups.
type Wakeup struct {
	batch.Row[Wakeup]

	ID        int64     `json:"id"`
	AgentName string    `json:"agent"`
	Reason    string    `json:"reason"`
	CardID    string    `json:"card_id"`
	MessageID int64     `json:"message_id"`
	CreatedAt time.Time `json:"created_at"`
}
