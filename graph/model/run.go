package model

import (
	"time"

	"agentboard/store/batch"
)

// Run is a row of card_runs.
type Run struct {
	batch.Row[Run]

	ID            int64       `json:"id"`
	CardID        string      `json:"card_id"`
	AgentName     string      `json:"agent"`
	ClaimerName   string      `json:"claimed_by"`
	Runtime       string      `json:"runtime"`
	Host          *string     `json:"host"`
	Wakeup        *string     `json:"wakeup"`
	LaneRunID     *string     `json:"run_id"`
	ClaimedAt     time.Time   `json:"claimed_at"`
	LeaseSeconds  *int        `json:"lease_seconds"`
	LeaseUntil    *time.Time  `json:"lease_until"`
	HeartbeatAt   *time.Time  `json:"heartbeat_at"`
	FinishedAt    *time.Time  `json:"finished_at"`
	Outcome       *RunOutcome `json:"outcome"`
	Summary       *string     `json:"summary"`
	Metadata      JSON        `json:"metadata"`
	Error         *string     `json:"error"`
	Tokens        *int64      `json:"tokens"`
	Turns         *int        `json:"turns"`
	CostUSD       *float64    `json:"cost_usd"`
	Model         *string     `json:"model"`
	Trouble       *Trouble    `json:"trouble"`
	LastGiven     int64       `json:"last_comment_id"`
	CostEstimated bool        `json:"cost_estimated"`
	Gated         bool        `json:"gated"`
	HeldReport    *struct{}   `json:"held_report"`
}

// HandedIn reports whether the worker of a gated run has said done.
func (r *Run) HandedIn() bool { return r.HeldReport != nil }

// LastComment is nil if the worker was given none.
func (r *Run) LastComment() *int64 {
	if r.LastGiven == 0 {
		return nil
	}
	return &r.LastGiven
}

// Step is a row of card_steps.
type Step struct {
	Number int       `json:"number"`
	Kind   StepKind  `json:"kind"`
	At     time.Time `json:"at"`
	Text   string    `json:"text"`
	Tool   *string   `json:"tool"`
	Call   *string   `json:"call"`
	Failed bool      `json:"failed"`
	Files  []string  `json:"files"`
}

// Claim is the answer of board_card_claim.
type Claim struct {
	CardID   string `json:"card_id"`
	RunID    int64  `json:"run_id"`
	Card     *Card  `json:"card_row"`
	Run      *Run   `json:"run_row"`
	RunToken string `json:"run_token"`
	Context  string `json:"context"`
}

// HeartbeatPayload is the answer of board_card_heartbeat.
type HeartbeatPayload struct {
	Run      *Run       `json:"run_row"`
	Stop     bool       `json:"stop"`
	Reason   *string    `json:"reason"`
	Comments []*Comment `json:"comments"`
}

// Refused is the end of each row that a verb over a set answers.
type Refused struct {
	Code    *string `json:"error_code"`
	Message string  `json:"error_message"`
}

// Refusal is nil for an item that went through.
func (r Refused) Refusal() *Refusal {
	if r.Code == nil {
		return nil
	}
	return &Refusal{Code: *r.Code, Message: r.Message}
}

// CardsHeartbeatResult is a row of board_cards_heartbeat.
type CardsHeartbeatResult struct {
	HeartbeatPayload
	Refused
}

// CardsFinishResult is a row of board_cards_finish.
type CardsFinishResult struct {
	CardID string     `json:"card_id"`
	Status CardStatus `json:"status"`
	Card   *Card      `json:"card_row"`
	Refused
}

// RunLogsAppendResult is a row of board_run_logs_append.
type RunLogsAppendResult struct {
	Next *int64 `json:"next"`
	Refused
}

// Refusal is why one item of a set was refused.
type Refusal struct{ Code, Message string }

// Spent is a row of board_card_spent.
type Spent struct {
	Turns        int64    `json:"turns"`
	Tokens       int64    `json:"tokens"`
	Minutes      float64  `json:"minutes"`
	Wakes        int      `json:"wakes"`
	CostUSD      float64  `json:"cost_usd"`
	KnownCostUSD *float64 `json:"known_cost_usd"`
	Cost         Cost     `json:"cost"`
}

// StatsRow is a row of board_figures.
type StatsRow struct {
	Key                *string  `json:"key"`
	Finished           int      `json:"finished"`
	MedianCycleSeconds *float64 `json:"median_cycle_seconds"`
	FirstRunRate       *float64 `json:"first_run_rate"`
	TokensPerCard      *float64 `json:"tokens_per_card"`
	CostUSDPerCard     *float64 `json:"cost_usd_per_card"`
	CostPerCard        Cost     `json:"cost_per_card"`
	Spent              Cost     `json:"spent"`
}
