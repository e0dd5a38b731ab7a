package main

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

const (
	latencySamples = 200
	// settle is long enough for a claim to be waiting, or for River to be idle.
	settle = 30 * time.Millisecond
)

// latency is from sending a create to the answer of a claim that was waiting, against River's insert to start.
func (b *bench) latency(ctx context.Context) error {
	on := b.large
	token, err := on.addAgent(ctx, "prompt")
	if err != nil {
		return err
	}
	started := make(chan time.Time, 1)
	queue, err := on.newRiver(ctx, func() { started <- time.Now() })
	if err != nil {
		return err
	}
	if err := queue.Start(ctx); err != nil {
		return err
	}

	var ours, rivers []time.Duration
	for range latencySamples {
		took, err := on.createToClaim(ctx, "prompt", token)
		if err != nil {
			return err
		}
		ours = append(ours, took)
		time.Sleep(settle)
		began := time.Now()
		if _, err := queue.Insert(ctx, emptyJob{}, nil); err != nil {
			return err
		}
		select {
		case at := <-started:
			rivers = append(rivers, at.Sub(began))
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	b.atMost("Create to a waiting claim's answer ÷ River's insert to start",
		fmt.Sprintf("%.1f ms, %.1f ms", median(ours), median(rivers)), median(ours)/median(rivers), 3, "×")
	return queue.Stop(ctx)
}

func (b *board) createToClaim(ctx context.Context, agent, token string) (time.Duration, error) {
	var won *claim
	var answered time.Time
	var claimErr error
	var waiting sync.WaitGroup
	waiting.Go(func() {
		won, claimErr = b.claim(ctx, token, 10)
		answered = time.Now()
	})
	time.Sleep(settle)
	began := time.Now()
	_, err := b.create(ctx, agent, 3)
	waiting.Wait()
	if err := errors.Join(err, claimErr); err != nil {
		return 0, err
	}
	return answered.Sub(began), b.finish(ctx, token, won)
}

// waiting counts the winners and the transactions when one card meets 500 waiting claims.
func (b *bench) waiting(ctx context.Context) error {
	const claims, quiet = 500, 2 * time.Second
	on := b.large
	token, err := on.addAgent(ctx, "crowd")
	if err != nil {
		return err
	}
	var winners atomic.Int64
	failures := make([]error, claims)
	var waiting sync.WaitGroup
	for i := range claims {
		waiting.Go(func() {
			if _, err := on.claim(ctx, token, 10); err == nil {
				winners.Add(1)
			} else if !errors.Is(err, errNothingToClaim) {
				failures[i] = err
			}
		})
	}
	time.Sleep(2 * quiet)

	idle, idleErr := on.transactionsDuring(ctx, func() error { time.Sleep(quiet); return nil })
	busy, busyErr := on.transactionsDuring(ctx, func() error {
		defer time.Sleep(quiet)
		_, err := on.create(ctx, "crowd", 3)
		return err
	})
	waiting.Wait()
	if err := errors.Join(errors.Join(failures...), idleErr, busyErr); err != nil {
		return err
	}
	b.row("500 waiting claims, one card: winners", "", fmt.Sprintf("%d | 1", winners.Load()), winners.Load() == 1)
	b.atMost("500 waiting claims, one card: transactions above idle", fmt.Sprintf("%.0f, %.0f in %s", busy, idle, quiet), busy-idle, 20, "")
	return nil
}

func (b *board) transactionsDuring(ctx context.Context, do func() error) (float64, error) {
	before, _, beforeErr := b.usage(ctx)
	err := do()
	after, _, afterErr := b.usage(ctx)
	return after - before, errors.Join(beforeErr, err, afterErr)
}
