package model

import "agentboard/store/batch"

// Stack is a row of board_card_stacks.
type Stack struct {
	batch.Row[Stack]

	BelowIDs []string `json:"below"`
	AboveIDs []string `json:"above"`
	Ready    bool     `json:"ready"`
}

// ChangeBelow is an item of card_changes.stands_on.
type ChangeBelow struct {
	CardID string  `json:"card"`
	Head   *string `json:"head"`
}
