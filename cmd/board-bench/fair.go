package main

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	fairCards           = 100_000
	fairLanes, fairRuns = 50, 4
	fairBeat            = time.Second
	fairLease           = 10 * time.Second
	fairTurn            = 20 * time.Second
)

// fair runs a steady fleet on a board with the default limits: first alone, and then beside each offender in turn.
func (b *bench) fair(ctx context.Context) (err error) {
	on, err := startBoard(ctx, b.binary, fairCards)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, on.stop()) }()
	offenders, err := on.offenders(ctx)
	if err != nil {
		return err
	}
	tokens := make([]string, fairLanes)
	for i := range tokens {
		if tokens[i], err = on.addSupplied(ctx, fmt.Sprint("lane", i), fairRuns*(len(offenders)+2)); err != nil {
			return err
		}
	}
	if err := on.warm(ctx, tokens); err != nil {
		return err
	}
	quiet, err := on.fleetBeside(ctx, tokens, func() error { time.Sleep(fairTurn); return nil })
	if err != nil {
		return err
	}

	for _, o := range offenders {
		var got answers
		busy, err := on.fleetBeside(ctx, tokens, func() error { return o.offend(ctx, &got) })
		if err != nil {
			return fmt.Errorf("%s: %w", o.name, err)
		}
		name := "A fleet beside " + o.name + ": "
		b.atMost(name+"leases lost", "", busy.lost, 0, "")
		b.atMost(name+"a heartbeat's p99 ÷ the quiet server's", fmt.Sprintf("%.1f ms, %.1f ms", busy.p99, quiet.p99), busy.p99/quiet.p99, 5, "×")
		b.atMost(name+"the server's peak memory", fmt.Sprintf("%.0f MB when quiet", quiet.memory), busy.memory, 300, " MB")
		if o.timed != "" {
			b.judge(name, o, &got)
		}
	}
	return nil
}

// warm has every lane report at once, so that the whole pool has planned its statements, as on a server that has run a while.
func (b *board) warm(ctx context.Context, tokens []string) error {
	var running errgroup.Group
	for _, token := range tokens {
		running.Go(func() error {
			claims, err := b.claimSet(ctx, token, fairRuns, 60)
			for round := 0; err == nil && round < 10; round++ {
				err = b.report(ctx, token, claims, round)
			}
			return errors.Join(err, b.finishSet(ctx, token, claims))
		})
	}
	return running.Wait()
}

func (b *bench) judge(name string, o offender, got *answers) {
	times := got.served
	if o.limit != nil {
		times = got.refused
		unnamed := slices.DeleteFunc(got.refusals, o.limit.MatchString)
		figures := fmt.Sprintf("%d refused, %d served", len(got.refused), len(got.served))
		if len(unnamed) > 0 {
			figures += fmt.Sprintf(": %.200s", unnamed[0])
		}
		b.atMost(name+"refusals that do not name the limit", figures, float64(len(unnamed)), 0, "")
	}
	if len(times) == 0 {
		b.row(name+o.timed, "", "none | some", false)
		return
	}
	b.atMost(name+o.timed+", median", fmt.Sprintf("slowest of %d: %.0f ms", len(times), percentile(times, 1)), median(times)/1000, o.within.Seconds(), " s")
}

// turn is how a fleet fared.
type turn struct{ lost, p99, memory float64 }

// fleetBeside has each lane claim its runs, report on them for as long as other takes, and then finish them.
func (b *board) fleetBeside(ctx context.Context, tokens []string, other func() error) (result turn, err error) {
	claims := make([][]claim, len(tokens))
	var runs []string
	for i, token := range tokens {
		if claims[i], err = b.claimSet(ctx, token, fairRuns, int(fairLease.Seconds())); err != nil {
			return result, err
		}
		for _, c := range claims[i] {
			runs = append(runs, c.Run.ID)
		}
	}
	if _, err := b.peakMemory(); err != nil {
		return result, err
	}

	beating, stop := context.WithCancel(ctx)
	beats := make([][]time.Duration, len(tokens))
	var running errgroup.Group
	for i, token := range tokens {
		running.Go(func() (err error) {
			time.Sleep(fairBeat * time.Duration(i) / fairLanes)
			beats[i], err = b.beatUntil(ctx, beating.Done(), token, claims[i])
			return errors.Join(err, b.finishSet(ctx, token, claims[i]))
		})
	}
	err = other()
	stop()
	lanesErr := running.Wait()
	err = errors.Join(err, b.database.QueryRow(ctx, `SELECT count(*) FROM card_runs WHERE id = ANY ($1::text[]::bigint[]) AND outcome <> 'done'`, runs).Scan(&result.lost))
	if result.lost == 0 { // otherwise the lanes' refusals are what was just counted
		err = errors.Join(err, lanesErr)
	}
	if err != nil {
		return result, err
	}
	result.p99 = percentile(slices.Concat(beats...), 0.99)
	result.memory, err = b.peakMemory()
	return result, err
}

// beatUntil times one lane's reports. Like a lane, it keeps trying while there is no server.
func (b *board) beatUntil(ctx context.Context, over <-chan struct{}, token string, claims []claim) (beats []time.Duration, err error) {
	ticker := time.NewTicker(fairBeat)
	defer ticker.Stop()
	for {
		began := time.Now()
		if err := b.report(ctx, token, claims, len(beats)); err == nil {
			beats = append(beats, time.Since(began))
		} else if _, away := errors.AsType[*url.Error](err); !away || !b.restarting.Load() {
			return beats, err
		}
		select {
		case <-ticker.C:
		case <-over:
			return beats, nil
		}
	}
}

// answers are what an offender got, and how long each took.
type answers struct {
	mu              sync.Mutex
	served, refused []time.Duration
	refusals        []string
}

// repeat has so many senders call do for a turn, each again as soon as it is answered.
func (a *answers) repeat(senders int, do func() error) error {
	over := after(fairTurn)
	var sending errgroup.Group
	for range senders {
		sending.Go(func() (err error) {
			for err == nil && !over() {
				began := time.Now()
				err = do()
				err = a.note(time.Since(began), err)
			}
			return err
		})
	}
	return sending.Wait()
}

func (a *answers) note(took time.Duration, err error) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if refusal, ok := errors.AsType[refusedError](err); ok {
		a.refused, a.refusals = append(a.refused, took), append(a.refusals, string(refusal))
		return nil
	}
	a.served = append(a.served, took)
	return err
}
