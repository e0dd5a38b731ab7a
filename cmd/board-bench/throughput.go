package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"
)

const (
	clients          = 16
	throughputRounds = 3
	// mostPerSecond is how many cards are kept ready for each second of a turn. Running out is an error.
	mostPerSecond = 8000
	setSize       = 100
)

// rate is how many steps per second the clients take together.
func rate(ctx context.Context, length time.Duration, step func(ctx context.Context, client int) error) (float64, error) {
	var steps atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	began := time.Now()
	for client := range clients {
		group.Go(func() error {
			for time.Since(began) < length {
				if err := step(ctx, client); err != nil {
					return err
				}
				steps.Add(1)
			}
			return nil
		})
	}
	err := group.Wait()
	return float64(steps.Load()) / time.Since(began).Seconds(), err
}

func (b *board) addClients(ctx context.Context, prefix string) (names, tokens []string, err error) {
	for i := range clients {
		name := fmt.Sprint(prefix, i)
		token, err := b.addAgent(ctx, name)
		if err != nil {
			return nil, nil, err
		}
		names, tokens = append(names, name), append(tokens, token)
	}
	return names, tokens, nil
}

func (b *board) connectAs(ctx context.Context, token string) (*pgx.Conn, error) {
	conn, err := pgx.ConnectConfig(ctx, b.database.Config().ConnConfig)
	if err == nil {
		_, err = conn.Exec(ctx, `SELECT set_config('role', 'board_agent', false), set_config('org.token', $1, false)`, token)
	}
	return conn, err
}

func workInSQL(ctx context.Context, conn *pgx.Conn) error {
	var card, token, brief string
	var run int64
	if err := conn.QueryRow(ctx, `SELECT card_id, run_id, run_token, context FROM board_card_claim(idempotency_key => $1)`,
		rand.Text()).Scan(&card, &run, &token, &brief); err != nil {
		return err
	}
	_, err := conn.Exec(ctx, `SELECT id, status FROM board_card_finish($1, 'done', 'Done.', run => $2, idempotency_key => $3)`, card, run, rand.Text())
	return err
}

// throughput has GraphQL, SQL, River and sets take turns, and compares their median rates.
func (b *bench) throughput(ctx context.Context) error {
	on := b.large
	names, tokens, err := on.addClients(ctx, "worker")
	if err != nil {
		return err
	}
	conns := make([]*pgx.Conn, clients)
	for i := range conns {
		if conns[i], err = on.connectAs(ctx, tokens[i]); err != nil {
			return err
		}
		defer conns[i].Close(ctx)
	}
	supplied := func(step func(context.Context, int) error) func(context.Context) (float64, error) {
		return func(ctx context.Context) (float64, error) {
			for _, name := range names {
				if err := on.supply(ctx, name, int(b.window.Seconds()*mostPerSecond/clients)); err != nil {
					return 0, err
				}
			}
			// What the turn before left unpublished is not this turn's work.
			if err := on.graphql(ctx, on.owner, `{ cursor }`, nil, nil); err != nil {
				return 0, err
			}
			return rate(ctx, b.window, step)
		}
	}

	ways := []func(context.Context) (float64, error){
		supplied(func(ctx context.Context, i int) error { return on.work(ctx, tokens[i]) }),
		supplied(func(ctx context.Context, i int) error { return workInSQL(ctx, conns[i]) }),
		on.riverRate,
		supplied(func(ctx context.Context, i int) error {
			claims, err := on.claimSet(ctx, tokens[i], setSize, 60)
			if err != nil {
				return err
			}
			return on.finishSet(ctx, tokens[i], claims)
		}),
	}
	rates := make([][]float64, len(ways))
	for turn := range throughputRounds * len(ways) {
		way := turn % len(ways)
		perSecond, err := ways[way](ctx)
		if err != nil {
			return err
		}
		rates[way] = append(rates[way], perSecond)
		slices.Sort(rates[way])
	}
	graphQL, sql, river := rates[0][throughputRounds/2], rates[1][throughputRounds/2], rates[2][throughputRounds/2]
	b.atLeast("Claim and finish: GraphQL ÷ SQL", fmt.Sprintf("%.0f/s, %.0f/s", graphQL, sql), graphQL/sql, 0.6)
	b.atLeast("Claim and finish: GraphQL ÷ River's empty jobs", fmt.Sprintf("%.0f/s, %.0f/s", graphQL, river), graphQL/river, 0.12)
	sets := rates[3][throughputRounds/2] * setSize
	b.atLeast(fmt.Sprintf("Claim and finish in sets of %d ÷ River", setSize), fmt.Sprintf("%.0f/s, %.0f/s", sets, river), sets/river, 0.8)
	return nil
}

// steady creates, claims and finishes as fast as it can, and compares the last tenth of the time with the first.
func (b *bench) steady(ctx context.Context) error {
	on := b.large
	names, tokens, err := on.addClients(ctx, "steady")
	if err != nil {
		return err
	}
	var rates, memory [10]float64
	for i := range rates {
		if rates[i], err = rate(ctx, b.soak/10, func(ctx context.Context, client int) error {
			if _, err := on.create(ctx, names[client], 3); err != nil {
				return err
			}
			return on.work(ctx, tokens[client])
		}); err != nil {
			return err
		}
		if _, memory[i], err = on.usage(ctx); err != nil {
			return err
		}
	}
	name := fmt.Sprintf("Steady load for %s", b.soak)
	b.atLeast(name+": last tenth ÷ first", fmt.Sprintf("%.0f cards/s", rates), rates[9]/rates[0], 0.8)
	b.atMost(name+": memory, last ÷ first", fmt.Sprintf("%.0f MB", memory), memory[9]/memory[0], 1.2, "×")
	return nil
}
