package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

// offender is a careless caller, which goes on for one turn of the fleet's.
type offender struct {
	name   string
	offend func(context.Context, *answers) error
	// limit is what its refusals must say. It is nil for one that is to be served.
	limit *regexp.Regexp
	// timed names what must come within a time: its refusals, or else its answers.
	timed  string
	within time.Duration
}

// careless is the offenders' member, with what they need on the board.
type careless struct {
	*board
	token, readOnly, card string
}

const (
	longCards    = 500
	savedAnswers = 500_000
	commentOn    = `mutation ($card: ID!) { cardComment(input: {card: $card, body: "Again."}) { comment { id } } }`
)

func (b *board) offenders(ctx context.Context) (_ []offender, err error) {
	c := careless{board: b}
	if c.token, err = b.addSupplied(ctx, "careless", longCards); err != nil {
		return nil, err
	}
	var made struct{ TokenCreate struct{ Secret string } }
	if err := b.graphql(ctx, b.owner, `mutation { tokenCreate(input: {member: "careless", readOnly: true}) { secret } }`, nil, &made); err != nil {
		return nil, err
	}
	c.readOnly = made.TokenCreate.Secret
	if c.card, err = b.create(ctx, "owner", 3); err != nil {
		return nil, err
	}
	if err := c.seed(ctx); err != nil {
		return nil, err
	}
	const refusal = "its refusal"
	return []offender{
		{"3,000 aliases of stats", c.aliases, regexp.MustCompile(`cost limit is \d+`), refusal, time.Second},
		{"a query for 500 long cards", c.longAnswer, regexp.MustCompile(`limit of \d+ MiB`), refusal, time.Second},
		// These are meant to wait first: up to 5 seconds for a connection, and 3 for the lock.
		{"20 writes to a locked card", c.lockedCard, regexp.MustCompile(`limit on waiting for a lock|its \d+ database connections`), refusal, 8 * time.Second},
		{"an open transaction that read the feed", c.heldFeed, nil, "another's write reaches the feed", 100 * time.Millisecond},
		{"purges and deleted comments", c.removals, nil, "a card's making and removal", 200 * time.Millisecond},
		{"64 connections that send at once", c.flood, regexp.MustCompile(`limit of \d+ requests a second`), refusal, time.Second},
		{"a server that is stopped for longer than a lease", c.outage, nil, "", 0},
	}, nil
}

// seed makes the member's cards about 1 MB each with their comments and logs, and saves the answers of a busy day.
func (c careless) seed(ctx context.Context) error {
	for _, script := range []string{fmt.Sprintf(`
		UPDATE cards SET body = repeat('long ', 4000) WHERE assignee = 'careless';
		INSERT INTO card_comments (card_id, author, body)
		SELECT id, 'owner', repeat('long ', 1600) FROM cards, generate_series(1, 50) WHERE assignee = 'careless';
		INSERT INTO card_runs (card_id, agent, runtime, claimed_by, finished_at, outcome, report_hash, log_size)
		SELECT id, assignee, 'bench', assignee, now(), 'cancelled', '', 500000 FROM cards WHERE assignee = 'careless';
		INSERT INTO card_logs (run_id, start, text) SELECT id, 0, repeat('long ', 100000) FROM card_runs WHERE agent = 'careless';
		INSERT INTO board_private.idempotency (member_id, key, fingerprint, answer, about)
		SELECT (SELECT id FROM org_agents WHERE name = 'owner'), 'seed' || n, '', jsonb_build_object('id', card, 'title', 'Mend part ' || n), card
		FROM generate_series(1, %d) n, concat('t_', left(md5(n::text), 14)) card`, savedAnswers), "VACUUM ANALYZE", "SELECT board_private.sweep()"} {
		if _, err := c.database.Exec(ctx, script); err != nil {
			return err
		}
	}
	return nil
}

func (c careless) aliases(ctx context.Context, got *answers) error {
	var fields strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&fields, "s%d: stats { finished } ", i)
	}
	return got.repeat(1, func() error { return c.graphql(ctx, c.readOnly, "{ "+fields.String()+"}", nil, nil) })
}

func (c careless) longAnswer(ctx context.Context, got *answers) error {
	return got.repeat(1, func() error {
		return c.graphql(ctx, c.readOnly, `query ($first: Int) { cards(filter: {assignee: "careless"}, first: $first) {
			nodes { body comments { nodes { body } } runs(first: 1) { nodes { log { text } } } } } }`, variables{"first": longCards}, nil)
	})
}

func (c careless) lockedCard(ctx context.Context, got *answers) error {
	return pgx.BeginFunc(ctx, c.database, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `SELECT FROM cards WHERE id = $1 FOR UPDATE`, c.card); err != nil {
			return err
		}
		return got.repeat(20, func() error { return c.graphql(ctx, c.token, commentOn, variables{"card": c.card}, nil) })
	})
}

// heldFeed reads the feed from a login of its own, and never commits. It times another member's writes on their way to the feed.
func (c careless) heldFeed(ctx context.Context, got *answers) error {
	config := c.database.Config().ConnConfig
	config.User, config.Password = "careless", rand.Text()
	if _, err := c.database.Exec(ctx, fmt.Sprintf(`CREATE ROLE careless LOGIN PASSWORD '%s' IN ROLE board_agent`, config.Password)); err != nil {
		return err
	}
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, fmt.Sprintf(`BEGIN; SET org.token = '%s'`, c.readOnly)); err != nil {
		return err
	}
	var last struct{ Cursor string }
	for over := after(fairTurn); !over(); time.Sleep(fairBeat / 4) {
		_, err := conn.Exec(ctx, `SELECT FROM board_changes(0)`)
		if err := errors.Join(err, c.graphql(ctx, c.owner, `{ cursor }`, nil, &last)); err != nil {
			return err
		}
		began, now := time.Now(), last
		err = c.graphql(ctx, c.owner, commentOn, variables{"card": c.card}, nil)
		for err == nil && now == last && !over() {
			err = c.graphql(ctx, c.owner, `{ cursor }`, nil, &now)
		}
		if got.served = append(got.served, time.Since(began)); err != nil {
			return err
		}
	}
	return nil
}

func (c careless) removals(ctx context.Context, got *answers) error {
	err := got.repeat(1, func() error {
		card, err := c.create(ctx, "owner", 3)
		var made struct {
			CardComment struct{ Comment struct{ ID string } }
		}
		if err := errors.Join(err, c.graphql(ctx, c.owner, commentOn, variables{"card": card}, &made)); err != nil {
			return err
		}
		return c.graphql(ctx, c.owner, `mutation ($card: ID!, $comment: ID!) { commentDelete(input: {id: $comment}) { __typename }
			cardMove(input: {card: $card, status: ARCHIVED}) { __typename } cardPurge(input: {card: $card}) { cardId } }`,
			variables{"card": card, "comment": made.CardComment.Comment.ID}, nil)
	})
	if len(got.refusals) > 0 {
		return refusedError(got.refusals[0])
	}
	return err
}

func (c careless) flood(ctx context.Context, got *answers) error {
	return got.repeat(64, func() error {
		return c.graphql(ctx, c.token, `query ($card: ID!) { card(id: $card) { title status } }`, variables{"card": c.card}, nil)
	})
}

func (c careless) outage(ctx context.Context, _ *answers) error {
	time.Sleep(2 * fairBeat)
	c.restarting.Store(true)
	defer c.restarting.Store(false)
	err := c.restart(ctx, fairLease+2*fairBeat)
	time.Sleep(fairTurn)
	return err
}
