package model

import (
	"cmp"
	"time"

	"agentboard/store/batch"
)

// Cap is a row of caps, with its row of board_cap_states.
type Cap struct {
	ID           int64     `json:"id"`
	Agent        *string   `json:"agent"`
	Project      *string   `json:"project_slug"`
	Board        *string   `json:"board_slug"`
	Usd          float64   `json:"usd"`
	Per          Period    `json:"per"`
	TimeZone     string    `json:"time_zone"`
	SpentUsd     float64   `json:"spent_usd"`
	Spent        Cost      `json:"spent"`
	Reached      bool      `json:"reached"`
	ResetsAt     time.Time `json:"resets_at"`
	UnseenAgents []string  `json:"unseen_agents"`
}

// Schedule is a row of schedules.
type Schedule struct {
	batch.Row[Schedule]

	ID         int64   `json:"id"`
	Cron       string  `json:"cron"`
	TimeZone   string  `json:"time_zone"`
	Paused     bool    `json:"paused"`
	Board      string  `json:"board_slug"`
	Title      string  `json:"title"`
	CreatedBy  string  `json:"created_by"`
	LastCardID string  `json:"last_card_id"`
	Problem    *string `json:"problem"`

	Member *string `json:"assignee"`
	// Fields are its cards' other fields. They have an assignee only if it is "any", which is no member.
	Fields struct {
		Assignee *string `json:"assignee"`
	} `json:"card"`
}

// Assignee is a member's name, or "any".
func (s *Schedule) Assignee() *string { return cmp.Or(s.Member, s.Fields.Assignee) }

// Digest is the answer of board_digest.
type Digest struct {
	Since         time.Time        `json:"since"`
	Until         time.Time        `json:"until"`
	Sections      []*DigestSection `json:"sections"`
	Groups        []*DigestGroup   `json:"groups"`
	Spend         *SpendRow        `json:"spend"`
	CostEstimated bool             `json:"cost_estimated"`
}

// DigestGroup is what a Digest says of one goal, or of no goal.
type DigestGroup struct {
	batch.Row[DigestGroup]

	GoalID   *string          `json:"goal"`
	Sections []*DigestSection `json:"sections"`
}

// DigestSection is a part of a Digest.
type DigestSection struct {
	Kind  DigestKind    `json:"kind"`
	Title string        `json:"title"`
	Count int           `json:"count"`
	Lines []*DigestLine `json:"lines"`
}

// DigestLine is a line of a DigestSection.
type DigestLine struct {
	batch.Row[DigestLine]

	CardID string  `json:"card_id"`
	Text   *string `json:"text"`
}

// Receiver is a row of board_receivers.
type Receiver struct {
	Name         string     `json:"name"`
	Place        JSON       `json:"place"`
	Problem      *string    `json:"problem"`
	FailingSince *time.Time `json:"failing_since"`
	SeenAt       time.Time  `json:"seen_at"`
}
