package model

import (
	"context"

	"agentboard/store/batch"
)

// SpendRow is a row of board_spend.
type SpendRow struct {
	Key             *string `json:"key"`
	Runs            int     `json:"runs"`
	Tokens          int64   `json:"tokens"`
	CostUsd         float64 `json:"cost_usd"`
	RunsWithoutCost int     `json:"runs_without_cost"`
}

// CardGroup is the cards that share a key.
type CardGroup struct {
	batch.Row[CardGroup]

	Key   *string `json:"key"`
	Count int     `json:"count"`
	// Page reads some of them.
	Page func(ctx context.Context, sort *CardSort, first *int, after *string) (*Page[Card], error) `json:"-"`
}

// Cards returns a page of the group.
func (g *CardGroup) Cards(ctx context.Context, sort *CardSort, first *int, after *string) (*CardConnection, error) {
	page, err := g.Page(ctx, sort, first, after)
	return (*CardConnection)(page), err
}
