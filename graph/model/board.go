package model

import (
	"agentboard/store/batch"
)

// Board is a row of boards.
type Board struct {
	batch.Row[Board]

	Slug           string `json:"slug"`
	Name           string `json:"name"`
	TeamSlug       string `json:"team_slug"`
	LeaseMinutes   *int   `json:"lease_minutes"`
	FailureLimit   int    `json:"failure_limit"`
	BackoffSeconds int    `json:"backoff_seconds"`
	ChainLimit     int    `json:"chain_limit"`
	AutoDispatch   bool   `json:"auto_dispatch"`
	Paused         bool   `json:"paused"`
}
