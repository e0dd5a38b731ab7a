package model

import "time"

// CardIssue is a row of issue_state_of.
type CardIssue struct {
	CardID       string           `json:"card_id"`
	Issue        string           `json:"issue"`
	Label        string           `json:"label"`
	AskedAt      time.Time        `json:"asked_at"`
	CommentsSeen []string         `json:"comments_seen"`
	Live         bool             `json:"live"`
	Started      bool             `json:"started"`
	Landed       bool             `json:"landed"`
	PullRequest  *string          `json:"pull_request"`
	Standing     string           `json:"standing"`
	Questions    []*IssueQuestion `json:"questions"`
	Stamp        string           `json:"stamp"`
	Shown        bool             `json:"shown"`
}

// IssueQuestion is an item of its questions.
type IssueQuestion struct {
	ID      int64    `json:"id"`
	Text    string   `json:"text"`
	Options []string `json:"options"`
}
