package model

import (
	"time"

	"agentboard/store/batch"
)

// Repo is a row of repos.
type Repo struct {
	batch.Row[Repo]

	Name         string     `json:"name"`
	Base         string     `json:"base"`
	Checked      bool       `json:"checked"`
	ReviewerName string     `json:"reviewer"`
	AnyReviewer  bool       `json:"any_reviewer"`
	Land         Land       `json:"land"`
	Stack        bool       `json:"stack"`
	State        *RepoState `json:"state"`
	StateText    *string    `json:"state_text"`
}

// Change is a row of card_changes.
type Change struct {
	batch.Row[Change]

	CardID       string         `json:"card_id"`
	Repo         string         `json:"repo"`
	State        ChangeState    `json:"state"`
	Note         *string        `json:"note"`
	Hold         string         `json:"hold"`
	Base         string         `json:"base"`
	Head         string         `json:"head"`
	CheckedHead  *string        `json:"checked_head"`
	PreviousHead *string        `json:"previous_head"`
	Commits      []*Commit      `json:"commits"`
	Files        []*ChangedFile `json:"files"`
	FileCount    int            `json:"file_count"`
	RoundFiles   []*ChangedFile `json:"round_files"`
	Checks       []*Check       `json:"checks"`
	NeedsPerson  bool           `json:"needs_person"`
	PullRequest  *string        `json:"pull_request"`
	Heard        []string       `json:"heard"`
	LandedCommit *string        `json:"landed_commit"`
	LandedAt     *time.Time     `json:"landed_at"`
	UpdatedAt    time.Time      `json:"updated_at"`

	StandsOn          []*ChangeBelow `json:"stands_on"`
	PassesOnlyWithOwn bool           `json:"passes_only_with_own"`
}

// Branch is where the change is.
func (c *Change) Branch() string { return "board/" + c.CardID }

// Stuck says whether the change waits for a person to mend something.
func (c *Change) Stuck() bool { return c.Hold != "" && c.Hold != "held" }

// Check is an item of card_changes.checks.
type Check struct {
	Name        string  `json:"name"`
	Passed      bool    `json:"passed"`
	Flaky       bool    `json:"flaky"`
	FailsOnBase bool    `json:"fails_on_base"`
	Seconds     float64 `json:"seconds"`
	Output      string  `json:"output"`
}

// Objection is a row of board_card_objections.
type Objection struct {
	Key     string `json:"key"`
	Text    string `json:"text"`
	Allowed bool   `json:"allowed"`
	Item    string `json:"item"`
}

// ChangedFile is an item of card_changes.files.
type ChangedFile struct {
	Path    string  `json:"path"`
	OldPath *string `json:"old_path"`
	OldMode *string `json:"old_mode"`
	NewMode *string `json:"new_mode"`
	Added   int     `json:"added"`
	Removed int     `json:"removed"`
	Binary  bool    `json:"binary"`
	LeftOut bool    `json:"left_out"`

	Protected bool `json:"protected"`
}

// Landing is a row of board_landing_claim.
type Landing struct {
	Fence   string   `json:"fence"`
	CardIDs []string `json:"cards"`
}
