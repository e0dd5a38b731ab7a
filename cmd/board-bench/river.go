package main

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
)

// River is the yardstick: a job queue on the same database, with its workers in this process.

type emptyJob struct{}

func (emptyJob) Kind() string { return "empty" }

func (b *board) newRiver(ctx context.Context, started func()) (*river.Client[pgx.Tx], error) {
	const schema = "river"
	if _, err := b.database.Exec(ctx, "CREATE SCHEMA IF NOT EXISTS "+schema); err != nil {
		return nil, err
	}
	driver, quiet := riverpgxv5.New(b.database), slog.New(slog.DiscardHandler)
	migrator, err := rivermigrate.New(driver, &rivermigrate.Config{Schema: schema, Logger: quiet})
	if err != nil {
		return nil, err
	}
	if _, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return nil, err
	}
	if _, err := b.database.Exec(ctx, "TRUNCATE "+schema+".river_job"); err != nil {
		return nil, err
	}
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(context.Context, *river.Job[emptyJob]) error {
		started()
		return nil
	}))
	return river.NewClient(driver, &river.Config{
		Schema: schema, Logger: quiet, Workers: workers, FetchCooldown: time.Millisecond,
		Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: clients}},
	})
}

// riverRate is jobs worked per second, from the first job's start until all are worked and recorded.
func (b *board) riverRate(ctx context.Context) (float64, error) {
	const jobs = 20_000
	var worked atomic.Int64
	first, all := make(chan time.Time, 1), make(chan struct{})
	client, err := b.newRiver(ctx, func() {
		switch worked.Add(1) {
		case 1:
			first <- time.Now()
		case jobs:
			close(all)
		}
	})
	if err != nil {
		return 0, err
	}
	batch := make([]river.InsertManyParams, jobs)
	for i := range batch {
		batch[i].Args = emptyJob{}
	}
	if _, err := client.InsertManyFast(ctx, batch); err != nil {
		return 0, err
	}
	if _, err := b.database.Exec(ctx, "ANALYZE river.river_job"); err != nil {
		return 0, err
	}
	if err := client.Start(ctx); err != nil {
		return 0, err
	}
	select {
	case <-all:
	case <-ctx.Done():
		return 0, ctx.Err()
	}
	err = client.Stop(ctx)
	return jobs / time.Since(<-first).Seconds(), err
}
