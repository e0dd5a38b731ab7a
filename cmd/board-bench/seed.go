package main

import (
	"context"
	_ "embed"
	"fmt"
	"log"
	"strconv"
	"strings"
	"time"
)

//go:embed seed.sql
var seedScript string

// seed writes a board's history straight into its tables, as their owner.
func (b *board) seed(ctx context.Context, cards int) error {
	began := time.Now()
	for _, script := range []string{strings.ReplaceAll(seedScript, ":cards", strconv.Itoa(cards)), "VACUUM ANALYZE"} {
		if _, err := b.database.Exec(ctx, script); err != nil {
			return fmt.Errorf("seed: %w", err)
		}
	}
	var version, fsync string
	if err := b.database.QueryRow(ctx, `SELECT current_setting('server_version'), current_setting('fsync')`).Scan(&version, &fsync); err != nil {
		return err
	}
	log.Printf("seeded %d cards in %s, on PostgreSQL %s with fsync %s", cards, time.Since(began).Round(time.Second), version, fsync)
	return nil
}

// supply gives an agent ready cards, up to a number.
func (b *board) supply(ctx context.Context, agent string, ready int) error {
	_, err := b.database.Exec(ctx, `
		INSERT INTO cards (id, board_slug, title, status, assignee, created_by)
		SELECT 't_' || left(md5(random()::text), 16), 'main', 'Measure the board', 'ready', $1, 'owner'
		FROM generate_series(1, $2 - (SELECT count(*) FROM cards WHERE assignee = $1 AND status = 'ready'))`, agent, ready)
	return err
}
