package lane

import (
	"context"
	"fmt"
	"time"

	"agentboard/cmd/internal/client"
)

// defaultTokenBudget bounds a card under `board up` whose cost is unknown, and which so no cap can stop.
const defaultTokenBudget = 20_000_000

// withinTokenBudget does some work, and stops it when its card has used the default budget at no known cost. A budget of
// tokens in the card's contract takes the place of that, and the board enforces it.
func (l launch) withinTokenBudget(ctx context.Context, work func(context.Context) *verdict) *verdict {
	if !l.InFleet || l.driver == nil && l.Usage == "" || client.Value(l.won.Card.Contract.Budget).Tokens != nil {
		return work(ctx)
	}
	card, err := client.CardShow(ctx, l.own, l.won.Card.Id, client.Latest{Links: 1, Comments: 1, Events: 1, Runs: 1})
	if err != nil {
		return interrupted() // The request is repeated until the run is over.
	}
	before := card.Spent
	spent := func() *verdict {
		now := l.output.totals()
		if used := before.Tokens + now.Tokens; used > defaultTokenBudget && before.CostUsd == 0 && now.Cost == 0 && !now.Estimated {
			return &verdict{outcome: client.RunOutcomeBudget, text: fmt.Sprintf("The budget is spent: %d of %d tokens. That is the budget of a "+
				"card whose cost is unknown. To change it, give the model's `prices` in board.yaml, or the card a budget of its own.", used, defaultTokenBudget)}
		}
		return nil
	}
	if v := spent(); v != nil { // An agent that tells its tokens only at its end cannot be stopped sooner.
		return v
	}
	life, stop := context.WithCancel(ctx)
	stopped := make(chan *verdict, 1)
	go func() {
		defer close(stopped)
		for client.Sleep(life, time.Second) == nil {
			if v := spent(); v != nil {
				stopped <- v
				stop()
			}
		}
	}()
	v := work(life)
	stop()
	if overrun := <-stopped; overrun != nil && v.outcome != client.RunOutcomeDone {
		return overrun
	}
	return v
}
