package server

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"agentboard/migrations"
	"agentboard/store"
	"agentboard/store/fault"
	"agentboard/store/localpg"
)

// openStore starts the private PostgreSQL if there is to be one, upgrades the
// database, and sets the store's background work going.
func (s *Server) openStore(ctx context.Context) (err error) {
	databaseURL := s.config.DatabaseURL
	if databaseURL == "" {
		private, err := localpg.Start(ctx, localpg.Config{Dir: s.config.DataDir, Logger: s.config.Logger})
		if err != nil {
			return err
		}
		s.closers = append(s.closers, private.Close)
		databaseURL = private.URL()
	}
	if err := migrate(ctx, databaseURL); err != nil {
		return err
	}
	s.store, err = store.Open(ctx, store.Config{URL: databaseURL, ListenURL: s.config.DatabaseListenURL, Logger: s.config.Logger})
	if err != nil {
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
	// The pool's parser, since the URL may have the pool's options.
	config, err := pgxpool.ParseConfig(databaseURL)
	if err != nil {
		// pgx's own message quotes the URL, and can miss a password in a malformed one.
		return fault.New(fault.Invalid, "DATABASE_URL cannot be read. Write it as postgres://USER:PASSWORD@HOST/DATABASE, with any of @ : / ? # %% in the password percent-encoded")
	}
	setDefault(&config.ConnConfig.ConnectTimeout, 10*time.Second)
	conn, err := pgx.ConnectConfig(ctx, config.ConnConfig)
	if err != nil {
		return fault.New(fault.Unavailable, "check DATABASE_URL, and that PostgreSQL is running: %v", err)
	}
	return errors.Join(migrations.Apply(ctx, conn), conn.Close(ctx))
}
