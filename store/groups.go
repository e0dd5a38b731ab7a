package store

import (
	"context"
	"encoding/json"
	"errors"
	"runtime"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"agentboard/store/pgtext"
)

// Most of what a claim or a finish costs the database is the same for one card as for many. So while the processors
// are busy with one of these verbs, the calls that arrive wait for each other, and go as one statement. The rules still
// check each call's credential. If they refuse any, nothing is written, and each call is sent again alone.

const (
	groupSize = 16
	// groupWait is the longest that a group waits for its turn, so that a call which is stuck holds up no other.
	groupWait = 25 * time.Millisecond
	// groupLockLimit keeps one locked card from holding up the rest of its group. It also ends a group that has taken
	// its locks out of order, long before PostgreSQL would look for a deadlock.
	groupLockLimit = 50 * time.Millisecond
)

// grouper gathers the calls of one verb.
type grouper struct {
	function string // in board_private
	turns    chan struct{}

	mu   sync.Mutex
	open *group
}

func newGrouper(function string) *grouper {
	return &grouper{function: function, turns: make(chan struct{}, max(1, runtime.GOMAXPROCS(0)/2))}
}

type group struct {
	calls      []*groupedCall
	full, done chan struct{}
	err        error
}

type groupedCall struct {
	secret, arguments string
	abandoned         func() error
	rows              [][]byte
}

// groupable lets a write go in a group of its verb, where the input stands for it.
type groupable struct {
	*grouper
	input any
}

// callGroupable is callRows for a write that may go in a group.
func callGroupable[T any](ctx context.Context, s *Store, verb groupable, function string, e encoder, input any) ([]*T, error) {
	sql, args, err := e.statement(function, input)
	if err != nil {
		return nil, err
	}
	return decode[T](s.run(ctx, asWriter, sql, args, verb))
}

// join adds a call to the open group, and says whether it is the first there.
func (gr *grouper) join(call *groupedCall) (g *group, first bool) {
	gr.mu.Lock()
	defer gr.mu.Unlock()
	if first = gr.open == nil; first {
		gr.open = &group{full: make(chan struct{}), done: make(chan struct{})}
	}
	g = gr.open
	if g.calls = append(g.calls, call); len(g.calls) == groupSize {
		gr.open = nil
		close(g.full)
	}
	return g, first
}

// seal lets no more calls join a group, and returns those whose callers still wait.
func (gr *grouper) seal(g *group) (calls []*groupedCall) {
	gr.mu.Lock()
	defer gr.mu.Unlock()
	if gr.open == g {
		gr.open = nil
	}
	for _, call := range g.calls {
		if call.abandoned() == nil {
			calls = append(calls, call)
		}
	}
	return calls
}

// sendOrGroup sends a statement alone, unless it may go in a group and its verb has no turn free.
func (s *Store) sendOrGroup(ctx context.Context, verb groupable, alone func() ([][]byte, error)) ([][]byte, error) {
	secret := credentialOf(ctx).Token
	if verb.grouper == nil || secret == "" || s.config.Direct {
		return alone()
	}
	select {
	case verb.turns <- struct{}{}:
		defer func() { <-verb.turns }()
		return alone()
	default:
	}
	arguments, err := json.Marshal(verb.input)
	if err != nil {
		return nil, err
	}
	noteCallerRead(ctx)
	call := &groupedCall{secret: secret, arguments: pgtext.CleanJSON(string(arguments)), abandoned: ctx.Err}
	g, first := verb.join(call)
	if first {
		go s.runGroup(context.WithoutCancel(ctx), verb.grouper, g)
	}
	select {
	case <-g.done:
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	// After any other failure, such as a lost connection, the group may have committed.
	if refusal, ok := errors.AsType[*pgconn.PgError](g.err); ok && refusal.SeverityUnlocalized == "ERROR" {
		return alone()
	}
	return call.rows, g.err
}

func (s *Store) runGroup(ctx context.Context, gr *grouper, g *group) {
	defer close(g.done)
	select {
	case gr.turns <- struct{}{}:
		defer func() { <-gr.turns }()
	case <-g.full:
	case <-time.After(groupWait):
	}
	calls := gr.seal(g)
	if len(calls) == 0 {
		return
	}
	var secrets, arguments []string
	for _, call := range calls {
		secrets, arguments = append(secrets, call.secret), append(arguments, call.arguments)
	}
	var statements pgx.Batch
	statements.Queue(actAsGroup, milliseconds(statementTimeout), milliseconds(groupLockLimit))
	statements.Queue(`SELECT * FROM board_private.`+gr.function+`($1, $2)`, secrets, arguments).Query(func(result pgx.Rows) error {
		var place int
		var row []byte
		_, err := pgx.ForEachRow(result, []any{&place, &row}, func() error {
			calls[place-1].rows, row = append(calls[place-1].rows, row), nil
			return nil
		})
		return err
	})
	g.err = within(ctx, statementTimeout+answerMargin, func(ctx context.Context) error { return s.requests.SendBatch(ctx, &statements).Close() })
}
