package store

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// When every processor is busy with a claim or a finish, those that arrive next wait for each other, and then go to the
// database as one transaction. One backend then runs the same code several times over, with its caches warm, and commits
// once. Each call still has its own credential. If any fails, the transaction is undone and each is sent again alone.

const (
	groupSize = 12
	// groupWait is the longest that a group waits for its turn, so that a call which is stuck holds up no other.
	groupWait = 25 * time.Millisecond
	// A group takes its locks out of their usual order. So it gives up on one long before PostgreSQL looks for a deadlock.
	groupLockLimit = 50 * time.Millisecond

	actAsNextCaller = `SELECT set_config('org.token', $1, true), set_config('org.agent', $2, true)`
)

type groupedKey struct{}

// grouped lets the writes under ctx share a transaction. They must be short, and must not care when it began.
func grouped(ctx context.Context) context.Context { return context.WithValue(ctx, groupedKey{}, true) }

type groupedCall struct {
	credential Credential
	sql        string
	args       []any
	abandoned  func() error
	rows       [][]byte
}

type group struct {
	calls      []*groupedCall
	full, done chan struct{}
	err        error
}

type groups struct {
	turns chan struct{}

	mu   sync.Mutex
	open *group
}

func newGroups() *groups { return &groups{turns: make(chan struct{}, runtime.GOMAXPROCS(0))} }

// join adds a call to the open group, and says whether it is the first there.
func (gs *groups) join(call *groupedCall) (g *group, first bool) {
	gs.mu.Lock()
	defer gs.mu.Unlock()
	if first = gs.open == nil; first {
		gs.open = &group{full: make(chan struct{}), done: make(chan struct{})}
	}
	g = gs.open
	if g.calls = append(g.calls, call); len(g.calls) == groupSize {
		gs.open = nil
		close(g.full)
	}
	return g, first
}

func (gs *groups) seal(g *group) {
	gs.mu.Lock()
	defer gs.mu.Unlock()
	if gs.open == g {
		gs.open = nil
	}
}

// sendGrouped sends a write alone if there is a turn free, and otherwise in a group.
func (s *Store) sendGrouped(ctx context.Context, sql string, args []any, alone func() ([][]byte, error)) ([][]byte, error) {
	select {
	case s.groups.turns <- struct{}{}:
		defer func() { <-s.groups.turns }()
		return alone()
	default:
	}
	noteCallerRead(ctx)
	call := &groupedCall{credential: credentialOf(ctx), sql: sql, args: args, abandoned: ctx.Err}
	g, first := s.groups.join(call)
	if first {
		go s.runGroup(context.WithoutCancel(ctx), g)
	}
	select {
	case <-g.done:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	// After any other failure, such as a lost connection, the transaction may have committed.
	if refusal, ok := errors.AsType[*pgconn.PgError](g.err); ok && refusal.SeverityUnlocalized == "ERROR" {
		return alone()
	}
	return call.rows, errors.Join(g.err, ctx.Err())
}

func (s *Store) runGroup(ctx context.Context, g *group) {
	defer close(g.done)
	select {
	case s.groups.turns <- struct{}{}:
		defer func() { <-s.groups.turns }()
	case <-g.full:
	case <-time.After(groupWait):
	}
	s.groups.seal(g)

	var statements pgx.Batch
	for _, call := range g.calls {
		switch {
		case call.abandoned() != nil:
			continue
		case statements.Len() == 0:
			statements.Queue(actAsCaller, call.credential.Token, call.credential.Agent, milliseconds(statementTimeout), milliseconds(groupLockLimit))
		default:
			statements.Queue(actAsNextCaller, call.credential.Token, call.credential.Agent)
		}
		statements.Queue(call.sql, call.args...).Query(func(result pgx.Rows) (err error) {
			call.rows, err = pgx.CollectRows(result, pgx.RowTo[[]byte])
			return err
		})
	}
	if statements.Len() > 0 {
		g.err = within(ctx, statementTimeout+answerMargin, func(ctx context.Context) error { return s.requests.SendBatch(ctx, &statements).Close() })
		s.feed.wake()
	}
}
