// Package store is Go over the SQL. It calls the board_* functions and reads through row security, always under the
// caller's credential; it checks no rule and writes no table itself.
package store

import (
	"context"
	"fmt"
	"log/slog"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"agentboard/migrations"
	"agentboard/store/fault"
)

const (
	defaultConnections = 20
	serverConnections  = 4
	connectTimeout     = 5 * time.Second
)

// Config says how to reach the database.
type Config struct {
	// URL is the database. Its pool_max_conns bounds the connections for requests, by default to 20.
	URL string
	// ListenURL is a direct URL for LISTEN, for when URL goes through a pooler in transaction mode.
	// Setting it also turns off named prepared statements, which such a pooler may not carry.
	ListenURL string
	// Direct is for a client's own login, with no server: Run is not called, waits poll, and a call with no
	// credential acts as whatever org.agent or org.token the login has.
	Direct bool
	// RequestsPerSecond is each member's rate, for CountRequest. 0 is no limit.
	RequestsPerSecond int
	// Diagnose may say why the database does not answer. It can be nil.
	Diagnose func() string
	// Logger gets the failures of background work. The default discards them.
	Logger *slog.Logger
	// Tracer sees every statement, for tests and benchmarks that count them.
	Tracer pgx.QueryTracer

	// login is the identity in a Direct URL.
	login Credential
}

// Store is safe for concurrent use.
type Store struct {
	config Config
	log    *slog.Logger
	// The server's own work has its own pool, so that requests waiting on locks cannot stall the feed.
	requests, server *pgxpool.Pool

	shares  *shares
	pulse   pulse
	callers callers
	guards  guards
	feed    *feed
	orgFeed *feed // only its head
	waiters *waiters

	claims, finishes *grouper
}

// Open prepares a store. It connects when first used, so it succeeds while the database is down.
func Open(ctx context.Context, config Config) (*Store, error) {
	pool, err := pgxpool.ParseConfig(config.URL)
	if err != nil {
		return nil, fault.New(fault.Invalid, "the database URL cannot be read: %v", err)
	}
	if !strings.Contains(config.URL, "pool_max_conns") {
		pool.MaxConns = defaultConnections
	}
	if pool.ConnConfig.ConnectTimeout == 0 {
		pool.ConnConfig.ConnectTimeout = connectTimeout
	}
	if config.Direct {
		moveIdentity(pool.ConnConfig, &config)
	}
	if config.ListenURL != "" || config.Direct {
		pool.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	}
	pool.ConnConfig.Tracer = config.Tracer

	s := &Store{config: config, log: config.Logger, feed: newFeed(), orgFeed: newFeed(), waiters: newWaiters()}
	s.claims, s.finishes = newGrouper("claim_group"), newGrouper("finish_group")
	if s.log == nil {
		s.log = slog.New(slog.DiscardHandler)
	}
	s.shares = newShares(pool.MaxConns, config.RequestsPerSecond)
	own := pool.Copy()
	own.MaxConns = serverConnections
	if s.requests, err = pgxpool.NewWithConfig(ctx, pool); err != nil {
		return nil, fmt.Errorf("open the pool: %w", err)
	}
	if s.server, err = pgxpool.NewWithConfig(ctx, own); err != nil {
		s.requests.Close()
		return nil, fmt.Errorf("open the pool: %w", err)
	}
	return s, nil
}

var identityOption = regexp.MustCompile(`(?:-c\s*|--)org\.(token|agent)=(\S*)`)

// moveIdentity takes org.token and org.agent out of the URL's options, which PgBouncer refuses, for each transaction to set.
func moveIdentity(conn *pgx.ConnConfig, config *Config) {
	settings := conn.RuntimeParams
	for _, found := range identityOption.FindAllStringSubmatch(settings["options"], -1) {
		settings["org."+found[1]] = found[2]
	}
	config.login = Credential{Token: settings["org.token"], Agent: settings["org.agent"]}
	delete(settings, "org.token")
	delete(settings, "org.agent")
	if settings["options"] = strings.TrimSpace(identityOption.ReplaceAllString(settings["options"], "")); settings["options"] == "" {
		delete(settings, "options")
	}
}

// ParseURL reads a database's URL for one connection. The URL may have the pool's options.
func ParseURL(url string) (*pgx.ConnConfig, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, err
	}
	return config.ConnConfig, nil
}

// Close waits for the statements in flight, and disconnects.
func (s *Store) Close() {
	s.requests.Close()
	s.server.Close()
}

// Ping checks that the database answers, and lets requests in.
func (s *Store) Ping(ctx context.Context) error {
	granted, err := queryValue[bool](ctx, s, asServer, `SELECT to_json(`+migrations.Granted+`)`)
	if err == nil && !granted {
		return fault.New(fault.Unavailable, "the database lacks its grants, as after a restore without them; restart the server, which puts them back")
	}
	return err
}

// Transactions counts what the store has sent to the database: each is one statement, in one round trip.
func (s *Store) Transactions() int64 {
	return s.requests.Stat().AcquireCount() + s.server.Stat().AcquireCount()
}

// Bootstrap creates the owner and the board main in an empty database, and returns the owner's token.
// The token is empty if that was done before.
func (s *Store) Bootstrap(ctx context.Context, ownerName string) (string, error) {
	return queryValue[string](ctx, s, asServer, `SELECT to_json(board_private.bootstrap($1))`, ownerName)
}

// SetDefaultLease stores the lease for agents and boards that have none of their own. 0 means no expiry.
func (s *Store) SetDefaultLease(ctx context.Context, minutes int) error {
	_, err := queryValue[int](ctx, s, asServer, `SELECT to_json(board_private.set_default_lease($1))`, minutes)
	return err
}

// BeginServing notes that a server is here, and must come before Run and the first request.
func (s *Store) BeginServing(ctx context.Context) error { return ignoreWritesHeld(s.beat(ctx)) }

// Run does a replica's background work until ctx ends. It rides out a database that is down.
func (s *Store) Run(ctx context.Context) {
	var work sync.WaitGroup
	work.Go(func() { s.listen(ctx) })
	work.Go(func() { s.publish(ctx) })
	work.Go(func() { s.waiters.dispatch(ctx) })
	work.Go(func() { s.every(ctx, time.Second, "pulse", s.beat) })
	work.Go(func() { s.every(ctx, time.Second, "reclaim", s.upkeep("reclaim")) })
	work.Go(func() { s.every(ctx, 5*time.Second, "note lanes", s.upkeep("note_lanes")) })
	work.Go(func() { s.every(ctx, time.Second, "place holdups", s.upkeep("place_holdups")) })
	work.Go(func() { s.every(ctx, 2*time.Second, "recur", s.advanceSchedules) })
	work.Go(func() { s.every(ctx, time.Minute, "sweep", s.upkeep("sweep")) })
	work.Go(func() { s.every(ctx, 2*time.Second, "look for waiting work", s.offerReadyQueues) })
	work.Go(func() { s.every(ctx, 2*time.Second, "check open streams", s.checkGuards) })
	work.Wait()
}

// upkeep calls a private function until it finds nothing more to do.
func (s *Store) upkeep(function string) func(context.Context) error {
	return func(ctx context.Context) error {
		for {
			if err := s.catchUp(ctx); err != nil {
				return err
			}
			changed, err := queryValue[int](ctx, s, asServer, `SELECT to_json(board_private.`+function+`())`)
			if changed == 0 {
				return err
			}
			s.feed.wake()
		}
	}
}

func (s *Store) every(ctx context.Context, period time.Duration, name string, do func(context.Context) error) {
	health := health{log: s.log, task: name}
	for ctx.Err() == nil {
		health.report(ctx, ignoreWritesHeld(do(ctx)))
		sleep(ctx, period)
	}
}

// health logs a background task when it starts to fail and when it recovers, and not on every try between.
type health struct {
	log     *slog.Logger
	task    string
	failing bool
}

func (h *health) report(ctx context.Context, err error) {
	switch {
	case ctx.Err() != nil:
	case err != nil && !h.failing:
		if cause := fault.From(err).Unwrap(); cause != nil {
			err = cause
		}
		h.log.WarnContext(ctx, "background task is failing", "task", h.task, "error", err)
	case err == nil && h.failing:
		h.log.InfoContext(ctx, "background task has recovered", "task", h.task)
	}
	h.failing = err != nil
}

// sleep reports whether the whole time passed.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
