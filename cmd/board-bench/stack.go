package main

import (
	"context"
	"fmt"
	"time"
)

const (
	chainLength = 15
	// Real agents and checks take minutes. These are short, so that what Board adds to them shows.
	agentScript, setupScript, checkScript = `sleep 4; n=$(cat count); echo $((n + 1)) > count`, "sleep 1", "sleep 2"
)

var stackFile = fmt.Sprintf(`
agents:
  builder: {runtime: shell, command: [sh, -ec, %q], done-on-exit: true}
repos:
  shop: {setup: %q, check: %q, reviewer: owner, land: squash, stack: true}
`, agentScript, setupScript, checkScript)

// stack compares the time until a chain is ready for review, under `board up` and in its sandbox, with that of its scripts alone.
func (b *bench) stack(ctx context.Context) (err error) {
	s, err := b.startShop(ctx, stackFile)
	if err != nil {
		return err
	}
	defer func() { err = s.stop(err) }()
	stacked, err := s.buildChain(ctx)
	if err != nil {
		return err
	}
	if err := s.shell(ctx, `test "$(git show "$(git for-each-ref --count=1 --sort=-committerdate --format='%(refname)' refs/heads/board):count")" = "$0"`, fmt.Sprint(chainLength)).Run(); err != nil {
		return fmt.Errorf("the last card was not built on all the others: %w", err)
	}

	began := time.Now()
	for range chainLength {
		// A card is set up twice: in its workspace, and in the clean checkout of its check.
		for _, script := range []string{setupScript, agentScript, setupScript, checkScript} {
			if err := s.shell(ctx, script).Run(); err != nil {
				return err
			}
		}
	}
	alone := time.Since(began)
	b.atMost(fmt.Sprintf("A chain of %d until it is all in review ÷ its agents, setups and checks alone", chainLength),
		fmt.Sprintf("%.1f s, %.1f s", stacked.Seconds(), alone.Seconds()), stacked.Seconds()/alone.Seconds(), 1.3, "×")
	return nil
}

// buildChain times a chain, from its first card's creation to its last one's review.
func (s *shop) buildChain(ctx context.Context) (time.Duration, error) {
	began, below := time.Now(), []string{}
	for i := range chainLength {
		card, err := s.createIn(ctx, variables{"title": fmt.Sprint("Count to ", i+1), "assignee": "builder", "deps": below})
		if err != nil {
			return 0, err
		}
		below = []string{card}
	}
	err := s.await(ctx, 15*time.Minute, fmt.Sprintf(`SELECT count(*) = %d FROM card_changes WHERE state = 'review'`, chainLength))
	return time.Since(began), err
}
