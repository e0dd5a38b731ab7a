package server

import (
	"context"
	"errors"
	"sync"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"

	"agentboard/migrations"
	"agentboard/store"
	"agentboard/store/fault"
	"agentboard/store/localpg"
)

// openStore starts the private PostgreSQL if there is to be one, upgrades the
// database, and sets the store's background work going.
func (s *Server) openStore(ctx context.Context) (err error) {
	databaseURL, config := s.config.DatabaseURL, store.Config{
		ListenURL: s.config.DatabaseListenURL, RequestsPerSecond: s.config.MaxRequestsPerSecond, Logger: s.config.Logger,
	}
	if databaseURL == "" {
		config.Diagnose = s.diagnose
		private, err := localpg.Start(ctx, localpg.Config{Dir: s.config.DataDir, Logger: s.config.Logger})
		if err != nil && s.diagnose() != "" {
			return fault.New(fault.Unavailable, "the disk of %s is full: %v", s.config.DataDir, err)
		} else if err != nil {
			return err
		}
		s.closers = append(s.closers, private.Close)
		databaseURL = private.URL()
	}
	if err := migrate(ctx, databaseURL); err != nil {
		return err
	}
	config.URL = databaseURL
	if s.store, err = store.Open(ctx, config); err != nil {
		return err
	}
	if err := s.store.BeginServing(ctx); err != nil {
		s.store.Close()
		return err
	}
	lifetime, stop := context.WithCancel(context.WithoutCancel(ctx))
	var background sync.WaitGroup
	background.Go(func() { s.store.Run(lifetime) })
	s.closers = append(s.closers, func() error {
		stop()
		background.Wait()
		s.store.Close()
		return nil
	})
	return s.store.SetDefaultLease(ctx, *s.config.LeaseMinutes)
}

func migrate(ctx context.Context, databaseURL string) error {
	config, err := store.ParseURL(databaseURL)
	if err != nil {
		// pgx's own message quotes the URL, and can miss a password in a malformed one.
		return fault.New(fault.Invalid, "DATABASE_URL cannot be read. Write it as postgres://USER:PASSWORD@HOST/DATABASE, with any of @ : / ? # %% in the password percent-encoded")
	}
	setDefault(&config.ConnectTimeout, 10*time.Second)
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return fault.New(fault.Unavailable, "check DATABASE_URL, and that PostgreSQL is running: %v", err)
	}
	return errors.Join(migrations.Apply(ctx, conn), conn.Close(ctx))
}

// diagnose reports a full disk, since a private PostgreSQL that has stopped for lack of room cannot report it.
func (s *Server) diagnose() string {
	const segment = 16 << 20
	var disk syscall.Statfs_t
	if syscall.Statfs(s.config.DataDir, &disk) == nil && float64(disk.Bavail)*float64(disk.Bsize) < segment {
		return fault.DiskFull
	}
	return ""
}
