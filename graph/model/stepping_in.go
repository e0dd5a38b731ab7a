package model

import "agentboard/store/batch"

// Takeover is a row of board_card_takeovers.
type Takeover struct {
	Member      string  `json:"member"`
	Host        string  `json:"host"`
	Path        string  `json:"path"`
	SavingOn    *string `json:"saving_on"`
	HandingBack bool    `json:"handing_back"`
	Approved    *string `json:"approved"`
}

// RevertedLanding is a row of card_reverts.
type RevertedLanding struct {
	batch.Row[RevertedLanding]

	CardID string `json:"card_id"`
	Commit string `json:"commit"`
}

// RevertPlan is the row of board_revert_plan.
type RevertPlan struct {
	CardIDs      []string `json:"cards"`
	BuiltOnIDs   []string `json:"built_on"`
	SameFilesIDs []string `json:"same_files"`
}
