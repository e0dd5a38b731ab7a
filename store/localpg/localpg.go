// Package localpg runs a private PostgreSQL in a folder.
//
// It listens only on a Unix socket that other users cannot reach, asks for a
// stored random password, stops when this process ends, however that happens,
// and is started again if it dies. The folder holds:
//
//	database.url        how to connect, for psql and pg_dump
//	postgres/data       the cluster
//	postgres/password
//	postgres/log
package localpg

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

// BinVariable is the environment variable that names the folder of the
// PostgreSQL programs to use, in place of those that Start would find.
const BinVariable = "BOARD_POSTGRES_BIN"

// URLFile is the file in [Config.Dir] that holds [Server.URL].
const URLFile = "database.url"

const (
	superuser = "postgres"
	// owner names both the database and its owner, who is no superuser.
	owner        = "board"
	restartDelay = time.Second
)

// Config says where and how to run.
type Config struct {
	// Dir is the data folder. It is created if need be.
	Dir string
	// Logger hears of downloads and restarts. The default discards.
	Logger *slog.Logger
	// Disposable is for tests: nothing is synced to disk, and Dir is removed
	// when this process ends.
	Disposable bool
}

// Server is a running PostgreSQL.
type Server struct {
	cluster *cluster
	stop    context.CancelFunc
	stopped chan struct{}
}

// Start returns once the database accepts connections. ctx bounds only the
// start; the database runs until [Server.Close].
func Start(ctx context.Context, config Config) (*Server, error) {
	if config.Logger == nil {
		config.Logger = slog.New(slog.DiscardHandler)
	}
	c, err := openCluster(ctx, config)
	if err != nil {
		return nil, err
	}
	running, err := c.start(ctx)
	if err != nil {
		return nil, errors.Join(err, c.close())
	}
	lifetime, stop := context.WithCancel(context.WithoutCancel(ctx))
	s := &Server{cluster: c, stop: stop, stopped: make(chan struct{})}
	go s.supervise(lifetime, running)
	if err := s.provision(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// URL connects to the board's database as its owner. It holds across restarts.
func (s *Server) URL() string { return s.cluster.url(owner, owner) }

// AdminURL connects to the maintenance database as the superuser.
func (s *Server) AdminURL() string { return s.cluster.url(superuser, "postgres") }

// Close shuts the database down and waits for it.
func (s *Server) Close() error {
	s.stop()
	<-s.stopped
	return s.cluster.close()
}

func (s *Server) supervise(ctx context.Context, running *postmaster) {
	defer close(s.stopped)
	for running != nil {
		select {
		case <-ctx.Done():
			running.stop()
			return
		case <-running.exited:
			s.cluster.Logger.Error("PostgreSQL stopped; starting it again", "log", s.cluster.path(logFile))
			running = s.restart(ctx)
		}
	}
}

// restart keeps trying, and returns nil only when ctx ends.
func (s *Server) restart(ctx context.Context) *postmaster {
	for ctx.Err() == nil {
		running, err := s.cluster.start(ctx)
		if err == nil {
			s.cluster.Logger.Info("PostgreSQL is running again")
			return running
		}
		s.cluster.Logger.Error("PostgreSQL did not start", "error", err)
		pause(ctx, restartDelay)
	}
	return nil
}

// provision makes whichever of the owner and its database is missing.
func (s *Server) provision(ctx context.Context) error {
	conn, err := pgx.Connect(ctx, s.AdminURL())
	if err != nil {
		return fmt.Errorf("connect to the private PostgreSQL: %w", err)
	}
	defer conn.Close(ctx)

	rows, _ := conn.Query(ctx, `
		SELECT format('CREATE ROLE %I LOGIN CREATEROLE PASSWORD %L', $1::text, $2::text)
		WHERE NOT EXISTS (SELECT FROM pg_roles WHERE rolname = $1)
		UNION ALL
		SELECT format('CREATE DATABASE %1$I OWNER %1$I', $1)
		WHERE NOT EXISTS (SELECT FROM pg_database WHERE datname = $1)`, owner, s.cluster.password)
	statements, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return fmt.Errorf("look for the board's database: %w", err)
	}
	for _, statement := range statements {
		if _, err := conn.Exec(ctx, statement); err != nil {
			return fmt.Errorf("create the board's database: %w", err)
		}
	}
	return os.WriteFile(filepath.Join(s.cluster.Dir, URLFile), []byte(s.URL()+"\n"), 0o600)
}

func (c *cluster) url(user, database string) string {
	// Port and TLS mode are spelled out so that PGPORT and PGSSLMODE cannot
	// change them. A space must be %20: libpq does not read + as one.
	host := strings.ReplaceAll(url.QueryEscape(c.socketDir), "+", "%20")
	return fmt.Sprintf("postgres://%s@/%s?host=%s&port=%s&sslmode=disable",
		url.UserPassword(user, c.password), database, host, port)
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
