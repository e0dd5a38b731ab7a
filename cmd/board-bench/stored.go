package main

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// stored weighs the tables and indexes of a new board after cards were created, claimed and finished, and a day went
// by. Only the two tables whose rows last a day are packed, since the next day's rows would take their room.
func (b *bench) stored(ctx context.Context) (err error) {
	const cards = 5000
	on, err := startBoard(ctx, b.binary, 100, anyRate)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, on.stop()) }()
	names, tokens, err := on.addClients(ctx, "worker")
	if err != nil {
		return err
	}
	var before, fresh, later float64
	weigh := func(size *float64) error {
		return on.database.QueryRow(ctx, `SELECT sum(pg_total_relation_size(oid)) FROM pg_class
			WHERE relkind = 'r' AND relnamespace IN ('public'::regnamespace, 'board_private'::regnamespace)`).Scan(size)
	}
	err = weigh(&before)
	var made atomic.Int64
	var working errgroup.Group
	for i := range clients {
		working.Go(func() (err error) {
			for err == nil && made.Add(1) <= cards {
				if _, err = on.create(ctx, names[i], 3); err == nil {
					err = on.work(ctx, tokens[i])
				}
			}
			return err
		})
	}
	err = errors.Join(err, working.Wait(), weigh(&fresh))
	for _, statement := range []string{
		`UPDATE board_private.idempotency SET created_at = created_at - interval '25 hours'`,
		`UPDATE board_private.run_tokens SET created_at = created_at - interval '25 hours'`,
		`UPDATE card_runs SET claimed_at = claimed_at - interval '25 hours', finished_at = finished_at - interval '25 hours'`,
		`SELECT board_private.sweep()`, `VACUUM FULL board_private.idempotency, board_private.run_tokens`, `VACUUM`,
	} {
		_, failed := on.database.Exec(ctx, statement)
		err = errors.Join(err, failed)
	}
	if err := errors.Join(err, weigh(&later)); err != nil {
		return err
	}
	b.atMost("Stored for a finished card, after a day", fmt.Sprintf("%.1f KB on its first day", (fresh-before)/cards/1000), (later-before)/cards/1000, 6, " KB")
	return nil
}
