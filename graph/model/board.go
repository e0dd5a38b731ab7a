package model

import (
	"agentboard/store/batch"
)

// Board is a row of boards.
type Board struct {
	batch.Row[Board]

	Serial         int64  `json:"id"`
	Version        int    `json:"version"`
	Slug           string `json:"slug"`
	Name           string `json:"name"`
	TeamSlug       string `json:"team_slug"`
	LeaseMinutes   *int   `json:"lease_minutes"`
	FailureLimit   int    `json:"failure_limit"`
	BackoffSeconds int    `json:"backoff_seconds"`
	ChainLimit     int    `json:"chain_limit"`
	AutoDispatch   bool   `json:"auto_dispatch"`
	Paused         bool   `json:"paused"`
	Flow           string `json:"flow"`
}

// Column is a row of board_columns.
type Column struct {
	batch.Row[Column]

	BoardSlug string     `json:"board_slug"`
	Name      string     `json:"name"`
	Status    CardStatus `json:"status"`
	Entry     bool       `json:"entry"`
	Hidden    bool       `json:"hidden"`
	WipLimit  *int       `json:"wip_limit"`
}

// Label is a row of board_labels.
type Label struct {
	Name        string   `json:"name"`
	Color       string   `json:"color"`
	FormerNames []string `json:"former_names"`
}
