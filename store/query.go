package store

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"agentboard/store/batch"
	"agentboard/store/fault"
)

// Every statement selects one column of JSON, which is decoded by its keys. So a composite answer needs no code of
// its own.

// access is whose statement it is.
type access int

const (
	// asReader starts a read. It checks the credential even if the statement meets no row.
	asReader access = iota
	// asNested reads what hangs off rows that the caller was just given.
	asNested
	// asWriter calls a function that may write, and then has its events published.
	asWriter
	// asServer is the server's own work, as the tables' owner. It never carries a caller's request.
	asServer
)

const (
	statementTimeout = 15 * time.Second
	lockTimeout      = 3 * time.Second
	// answerMargin lets PostgreSQL's own time-out, which says what it was, come before ours. Only ours applies while a
	// statement is being prepared, which can wait for a locked table: a pooler allows no setting that outlives a transaction.
	answerMargin = 15 * time.Second
	raceTries    = 3
)

type timeLimitKey struct{}

// withTimeLimit is for the few statements that may go through a whole history. They have this long, for locks too.
func withTimeLimit(ctx context.Context, limit time.Duration) context.Context {
	return context.WithValue(ctx, timeLimitKey{}, limit)
}

// These go in the same round trip and the same transaction as the statement, and end with it, so no identity is
// ever left on a pooled connection.
const (
	actAsCaller = `SELECT set_config('role', 'board_agent', true), set_config('org.token', $1, true),
		set_config('org.agent', $2, true), set_config('board.publishes', 'on', true), set_config('jit', 'off', true),
		set_config('statement_timeout', $3, true), set_config('lock_timeout', $4, true)`
	actAsLogin = `SELECT set_config('role', CASE WHEN pg_has_role('board_agent', 'MEMBER') THEN 'board_agent' ELSE 'sb_org' END, true),
		set_config('org.token', coalesce(nullif($1, ''), current_setting('org.token', true), ''), true),
		set_config('org.agent', coalesce(nullif($2, ''), current_setting('org.agent', true), ''), true),
		set_config('jit', 'off', true), set_config('statement_timeout', $3, true), set_config('lock_timeout', $4, true)`
	actAsServer = `SELECT set_config('board.publishes', 'on', true), set_config('jit', 'off', true)`
	actAsGroup  = actAsServer + `, set_config('statement_timeout', $1, true), set_config('lock_timeout', $2, true)`
)

// run sends a statement and returns its rows. Its error is always a *fault.Error.
func (s *Store) run(ctx context.Context, how access, sql string, args []any, verb groupable) ([][]byte, error) {
	limit, lockLimit := statementTimeout, lockTimeout
	if longer, ok := ctx.Value(timeLimitKey{}).(time.Duration); ok {
		limit, lockLimit = longer, longer
	}
	ctx, cancel := context.WithTimeout(ctx, limit+answerMargin)
	defer cancel()
	writesHeld := false
	if how != asServer {
		release, err := s.shares.take(ctx)
		if err != nil {
			return nil, fault.From(err)
		}
		defer release()
		err = s.catchUp(ctx)
		writesHeld = errors.Is(err, errWritesHeld)
		if err != nil && (how == asWriter || !writesHeld) {
			return nil, err
		}
	}
	alone := func() ([][]byte, error) {
		return s.send(ctx, how, sql, args, milliseconds(limit), milliseconds(lockLimit))
	}
	for try := 1; ; try++ {
		rows, err := s.sendOrGroup(ctx, verb, alone)
		if lostRace(err) && try < raceTries {
			continue
		}
		if writesHeld && fault.Is(err, fault.LeaseLost) {
			return nil, errWritesHeld // The lease may yet be renewed.
		} else if err != nil {
			return nil, s.explain(err)
		}
		if how == asWriter {
			s.feed.wake()
		}
		return rows, nil
	}
}

func milliseconds(d time.Duration) string { return fmt.Sprint(d.Milliseconds()) }

// lostRace reports whether a statement was undone because of another: in a deadlock, or because a name that it had read
// was changed before it wrote.
func lostRace(err error) bool {
	const deadlock, serializationFailure, foreignKeyViolation = "40P01", "40001", "23503"
	pgErr, ok := errors.AsType[*pgconn.PgError](err)
	return ok && (pgErr.Code == deadlock || pgErr.Code == serializationFailure || pgErr.Code == foreignKeyViolation)
}

func (s *Store) explain(err error) error {
	refusal := fault.From(err)
	if refusal.Code == fault.Unavailable && s.config.Diagnose != nil {
		refusal.Message = cmp.Or(s.config.Diagnose(), refusal.Message)
	}
	return refusal
}

func (s *Store) send(ctx context.Context, how access, sql string, args []any, limit, lockLimit string) (rows [][]byte, err error) {
	noteCallerRead(ctx)
	pool, credential := s.requests, credentialOf(ctx)
	var statements pgx.Batch
	switch {
	case how == asServer:
		pool = s.server
		statements.Queue(actAsServer)
	case s.config.Direct:
		statements.Queue(actAsLogin, cmp.Or(credential.Token, s.config.login.Token), cmp.Or(credential.Agent, s.config.login.Agent), limit, lockLimit)
	default:
		statements.Queue(actAsCaller, credential.Token, credential.Agent, limit, lockLimit)
	}
	if how == asReader {
		statements.Queue(`SELECT org_me()`)
	}
	statements.Queue(sql, args...).Query(func(result pgx.Rows) (err error) {
		rows, err = pgx.CollectRows(result, func(row pgx.CollectableRow) ([]byte, error) {
			text, err := pgx.RowTo[[]byte](row)
			if err == nil && how != asWriter {
				if err = countRead(ctx, len(text)); err != nil {
					_ = result.Conn().PgConn().CancelRequest(ctx) // or else all the other rows are made, sent and thrown away
				}
			}
			return text, err
		})
		return err
	})
	err = pool.SendBatch(ctx, &statements).Close()
	return rows, err
}

// query returns a statement's rows, as one group for nested reads.
func query[T any](ctx context.Context, s *Store, how access, sql string, args ...any) ([]*T, error) {
	return decode[T](s.run(ctx, how, sql, args, groupable{}))
}

func decode[T any](texts [][]byte, err error) ([]*T, error) {
	if err != nil {
		return nil, err
	}
	rows := make([]*T, len(texts))
	for i, text := range texts {
		rows[i] = new(T)
		if text == nil {
			continue
		}
		if err := json.Unmarshal(text, rows[i]); err != nil {
			return nil, fault.From(fmt.Errorf("decode a %T: %w", rows[i], err))
		}
	}
	batch.Join(rows)
	return rows, nil
}

// queryOne is for a statement that returns a row or fails, as a function does.
func queryOne[T any](ctx context.Context, s *Store, how access, sql string, args ...any) (*T, error) {
	return onlyRow(query[T](ctx, s, how, sql, args...))
}

func onlyRow[T any](rows []*T, err error) (*T, error) {
	if err != nil {
		return nil, err
	}
	if len(rows) == 0 {
		return nil, fault.New(fault.NotFound, "it is no longer there")
	}
	return rows[0], nil
}

// queryValue is queryOne for a scalar. Null is the zero value.
func queryValue[T any](ctx context.Context, s *Store, how access, sql string, args ...any) (T, error) {
	value, err := queryOne[T](ctx, s, how, sql, args...)
	if err != nil {
		value = new(T)
	}
	return *value, err
}

// params collects the arguments of a statement that is built from parts.
type params []any

// add returns the placeholder for a value.
func (p *params) add(value any) string {
	*p = append(*p, value)
	return fmt.Sprintf("$%d", len(*p))
}
