package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	lanes, runsPerLane = 200, 50
	beatPeriod         = 5 * time.Second
	fleetLease         = 20 // seconds
	fleetTime          = time.Minute
	probePause         = 40 * time.Millisecond
)

var kilobyte = strings.Repeat("ok      example.com/shop/cart   0.012s  coverage: 87.5% of statements\n", 15)[:1024]

// report sends a heartbeat and a kilobyte of output for each run, in one request, as a lane does.
func (b *board) report(ctx context.Context, token string, claims []claim, round int) error {
	var beats, logs []variables
	for _, c := range claims {
		beats = append(beats, variables{"card": c.Card.ID, "run": c.Run.ID, "tokens": 1000 * round})
		logs = append(logs, variables{"run": c.Run.ID, "text": kilobyte, "offset": round * len(kilobyte)})
	}
	answer := results{}
	err := b.graphql(ctx, token, `mutation ($beats: [CardHeartbeatInput!]!, $logs: [RunLogAppendInput!]!) {
		cardsHeartbeat(input: {runs: $beats}) { run { heartbeatAt } stop reason comments { id body } error { message } }
		runLogsAppend(input: {runs: $logs}) { error { message } } }`, variables{"beats": beats, "logs": logs}, &answer)
	return errors.Join(err, answer.refusal())
}

// probe times one agent's claims, each followed by a heartbeat and a finish, until over says so.
func (b *board) probe(ctx context.Context, token string, over func() bool) (claims []time.Duration, err error) {
	for ; !over(); time.Sleep(probePause) {
		began := time.Now()
		won, err := b.claim(ctx, token, 0)
		if err != nil {
			return nil, err
		}
		claims = append(claims, time.Since(began))
		err = b.report(ctx, token, []claim{*won}, 0)
		if err := errors.Join(err, b.finish(ctx, token, won)); err != nil {
			return nil, err
		}
	}
	return claims, nil
}

func after(length time.Duration) func() bool {
	end := time.Now().Add(length)
	return func() bool { return time.Now().After(end) }
}

// addSupplied returns the token of a new agent that has this many ready cards, and has called in as a lane does when it starts.
func (b *board) addSupplied(ctx context.Context, name string, cards int) (string, error) {
	token, err := b.addAgent(ctx, name)
	if err != nil {
		return "", err
	}
	return token, errors.Join(b.graphql(ctx, token, `{ __typename }`, nil, nil), b.supply(ctx, name, cards))
}

// fleet compares claims on an idle server with those beside 10,000 live runs.
func (b *bench) fleet(ctx context.Context) (err error) {
	on, tokens := b.large, make([]string, lanes)
	for i := range tokens {
		if tokens[i], err = on.addSupplied(ctx, fmt.Sprint("lane", i), runsPerLane); err != nil {
			return err
		}
	}
	prober, err := on.addSupplied(ctx, "prober", 3000)
	if err != nil {
		return err
	}
	idle, err := on.probe(ctx, prober, after(fleetTime/2))
	if err != nil {
		return err
	}

	running, lanesCtx := errgroup.WithContext(ctx)
	start := time.Now()
	for i, token := range tokens {
		running.Go(func() error {
			return on.keepRuns(lanesCtx, token, start.Add(2*beatPeriod*time.Duration(i)/lanes), start.Add(2*beatPeriod+fleetTime))
		})
	}
	time.Sleep(2 * beatPeriod)
	busy, err := on.probe(ctx, prober, after(fleetTime))
	if err := errors.Join(err, running.Wait()); err != nil {
		return err
	}
	var lost int
	if err := on.database.QueryRow(ctx, `SELECT count(*) FROM card_runs WHERE agent LIKE 'lane%' AND outcome <> 'done'`).Scan(&lost); err != nil {
		return err
	}
	name := fmt.Sprintf("%d live runs on %d lanes", lanes*runsPerLane, lanes)
	b.atMost(name+": leases lost", "", float64(lost), 0, "")
	b.atMost(name+": a claim's p99 ÷ the idle server's", fmt.Sprintf("%.1f ms, %.1f ms", percentile(busy, 0.99), percentile(idle, 0.99)),
		percentile(busy, 0.99)/percentile(idle, 0.99), 10, "×")
	return nil
}

// keepRuns is one lane, which claims its cards at from, and finishes them after until.
func (b *board) keepRuns(ctx context.Context, token string, from, until time.Time) error {
	time.Sleep(time.Until(from))
	claims, err := b.claimSet(ctx, token, runsPerLane, fleetLease)
	for round := 0; err == nil; round++ {
		next := from.Add(time.Duration(round+1) * beatPeriod)
		if time.Sleep(time.Until(next)); next.After(until) {
			return b.finishSet(ctx, token, claims)
		}
		err = b.report(ctx, token, claims, round)
	}
	return err
}

// rename holds writes up for longer than a lease, and counts the leases that this costs.
func (b *bench) rename(ctx context.Context) error {
	const runs, leaseSeconds = 100, 5
	on := b.large
	token, err := on.addSupplied(ctx, "before", runs)
	if err == nil {
		_, err = on.database.Exec(ctx, `
			INSERT INTO card_events (cursor, board_slug, kind, actor) SELECT -n, 'main', 'board_updated', 'before' FROM generate_series(1, $1) n`, b.cards)
	}
	if err != nil {
		return err
	}
	claims, err := on.claimSet(ctx, token, runs, leaseSeconds)
	if err != nil {
		return err
	}
	began := time.Now()
	if err := on.graphql(ctx, on.owner, `mutation { memberUpdate(input: {member: "before", name: "after"}) { __typename } }`, nil, nil); err != nil {
		return err
	}
	took := time.Since(began)
	var lost int
	if err := on.database.QueryRow(ctx, `
		SELECT count(*) FROM card_runs WHERE agent = 'after' AND (finished_at IS NOT NULL OR lease_until < now())`).Scan(&lost); err != nil {
		return err
	}
	b.atMost(fmt.Sprintf("Renaming an agent with %d events and %d runs on %d-second leases: leases lost", b.cards, runs, leaseSeconds),
		fmt.Sprintf("%.1f s", took.Seconds()), float64(lost), 0, "")
	if lost > 0 {
		return nil
	}
	return on.finishSet(ctx, token, claims)
}
