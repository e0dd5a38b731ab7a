package model

import (
	"time"

	"agentboard/store/batch"
)

// Goal is a row of board_goals.
type Goal struct {
	batch.Row[Goal]

	CardID      string     `json:"card_id"`
	PlanVersion *string    `json:"plan_version"`
	ApprovedAt  *time.Time `json:"approved_at"`
	Progress    *Progress  `json:"progress"`
}

// GoalCard is a row of board_goal_cards.
type GoalCard struct {
	batch.Row[GoalCard]

	CardID string   `json:"card_id"`
	After  []string `json:"after"`
}

// Proposed reports whether the card is a part of a plan that is not approved.
func (c *Card) Proposed() bool { return c.BlockCause == "plan" }
