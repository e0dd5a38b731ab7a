package main

import (
	"context"
	"fmt"
	"strings"
	"time"
)

// idle compares the transactions under `board up` with 100 idle agents, whose 100 cards are in review, with those under
// one agent that has had no card.
func (b *bench) idle(ctx context.Context) error {
	const agents, window = 100, 50 * time.Second // A lane asks again every 25 seconds.
	one, err := b.idleTransactions(ctx, 1, 0, window)
	if err != nil {
		return err
	}
	all, err := b.idleTransactions(ctx, agents, agents, window)
	if err != nil {
		return err
	}
	b.atMost("Transactions of 100 idle agents, with 100 cards in review ÷ one agent's", fmt.Sprintf("%.0f, %.0f in %s", all, one, window), all/one, 5, "×")
	return nil
}

func (b *bench) idleTransactions(ctx context.Context, agents, cards int, window time.Duration) (transactions float64, err error) {
	var file strings.Builder
	file.WriteString("repos:\n  shop: {check: 'true', reviewer: owner}\nagents:\n")
	for i := range agents {
		fmt.Fprintf(&file, "  idle%d: {runtime: shell, command: [sh, -ec, 'echo $BOARD_CARD > count'], done-on-exit: true}\n", i)
	}
	s, err := b.startShop(ctx, file.String())
	if err != nil {
		return 0, err
	}
	defer func() { err = s.stop(err) }()
	for i := range cards {
		if _, err := s.createIn(ctx, variables{"title": "Wait for review", "assignee": fmt.Sprint("idle", i)}); err != nil {
			return 0, err
		}
	}
	if err := s.await(ctx, 15*time.Minute, fmt.Sprintf(`
		SELECT (SELECT count(*) FROM card_changes WHERE state = 'review') = %d
			AND (SELECT count(asked_at) FROM org_agents WHERE runtime = 'shell') = %d`, cards, agents)); err != nil {
		return 0, err
	}
	time.Sleep(5 * time.Second) // The last runs' lanes are still sending their output.
	return s.transactionsDuring(ctx, func() error { time.Sleep(window); return nil })
}
