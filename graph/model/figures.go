package model

import (
	"context"

	"agentboard/store/batch"
)

// Cost is what cost_of returns.
type Cost struct {
	Usd       *float64 `json:"usd"`
	Partial   bool     `json:"partial"`
	Estimated bool     `json:"estimated"`
}

// Cost is the run's own. A person's run by hand has none to be missing.
func (r *Run) Cost() Cost {
	if r.CostUSD == nil && r.Tokens == nil && r.Runtime == "human" {
		return Cost{Usd: new(0.0)}
	}
	return Cost{Usd: r.CostUSD, Partial: r.CostUSD == nil, Estimated: r.CostEstimated}
}

// SpendRow is a row of board_spending.
type SpendRow struct {
	Key             *string `json:"key"`
	Runs            int     `json:"runs"`
	Tokens          int64   `json:"tokens"`
	CostUsd         float64 `json:"cost_usd"`
	RunsWithoutCost int     `json:"runs_without_cost"`
	Cost            Cost    `json:"cost"`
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
