package backup

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/jackc/pgx/v5"

	"agentboard/migrations"
	"agentboard/store/fault"
	"agentboard/store/localpg"
)

// A backup is loaded and upgraded in a database beside the board's, and then the two swap names in one transaction.
// So a bad file or a kill changes nothing, and a running server has only to reconnect.
const (
	loading = "board_restoring"
	// Previous is the database that holds what the last restore replaced.
	Previous = "board_before_restore"

	// restoreLock is an advisory lock in the maintenance database, which no client's login has a reason to enter.
	restoreLock  = 7420
	evictionRest = 50 * time.Millisecond
)

// Options steer Restore.
type Options struct {
	// Force replaces a database that holds cards, or members beside its owner.
	Force bool
	// OwnerToken is the token in the data folder.
	OwnerToken string
}

// Result is what a restore has to tell.
type Result struct {
	// Token is a new one of the owner's, unless the backup knows Options.OwnerToken.
	Token string
	// Notice says that the boards are paused, and what was carried over or is live again. It is in the inbox too.
	Notice string
}

// Restore replaces the database in the data folder dir, which it creates if need be, with a backup.
func Restore(ctx context.Context, dir, path string, options Options) (result Result, err error) {
	if err := checkFormat(path); err != nil {
		return result, err
	}
	err = attach(ctx, dir, func(pg *postgres) error {
		var locked bool
		if err := pg.admin.QueryRow(ctx, `SELECT pg_try_advisory_lock($1)`, restoreLock).Scan(&locked); err != nil {
			return err
		}
		if !locked {
			return fault.New(fault.Conflict, "another restore is running in %s", dir)
		}
		// With force, a database that is too damaged to be looked at is replaced too.
		if err := pg.checkReplaceable(ctx, options.Force); err != nil && !options.Force {
			return err
		}
		if err = pg.load(ctx, path); err == nil {
			result, err = pg.takeOver(ctx, options.OwnerToken)
		}
		if err == nil {
			err = pg.swap(ctx)
		}
		return errors.Join(err, pg.drop(context.WithoutCancel(ctx), loading))
	})
	return result, err
}

func (pg *postgres) drop(ctx context.Context, database string) error {
	_, err := pg.admin.Exec(ctx, "DROP DATABASE IF EXISTS "+database+" WITH (FORCE)")
	return err
}

func hasSchema(ctx context.Context, conn *pgx.Conn) (found bool, err error) {
	err = conn.QueryRow(ctx, `SELECT to_regclass('board_private.settings') IS NOT NULL`).Scan(&found)
	return found, err
}

func (pg *postgres) checkReplaceable(ctx context.Context, force bool) error {
	return connected(ctx, pg.URL(localpg.Database).String(), func(conn *pgx.Conn) error {
		found, err := hasSchema(ctx, conn)
		if err != nil || found && force {
			return err
		}
		if !found {
			return migrations.Apply(ctx, conn) // This makes the roles that the backup grants to.
		}
		var cards, members int
		if err := conn.QueryRow(ctx, `SELECT (SELECT count(*) FROM cards), (SELECT count(*) FROM org_agents)`).Scan(&cards, &members); err != nil {
			return err
		}
		if cards > 0 || members > 1 {
			return fault.New(fault.Conflict, "the database is in use (cards: %d, members: %d); add --force to replace it", cards, members)
		}
		return nil
	})
}

func (pg *postgres) load(ctx context.Context, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := pg.drop(ctx, loading); err != nil {
		return err
	}
	if _, err := pg.admin.Exec(ctx, "CREATE DATABASE "+loading+" TEMPLATE template0 OWNER "+localpg.Database); err != nil {
		return err
	}
	err = pg.run(ctx, "pg_restore", loading, file, nil, "--single-transaction", "--no-owner")
	if complaint, ok := errors.AsType[programError](err); ok {
		return fault.New(fault.Invalid, "%s cannot be restored, and nothing was changed: %s", path, complaint)
	}
	if err != nil {
		return err
	}
	return connected(ctx, pg.URL(loading).String(), func(conn *pgx.Conn) error {
		found, err := hasSchema(ctx, conn)
		if err == nil && !found {
			return fault.New(fault.Invalid, "%s is a dump of something other than a board; nothing was changed", path)
		}
		if err == nil {
			err = migrations.Apply(ctx, conn)
		}
		if err == nil {
			_, err = conn.Exec(ctx, "ANALYZE")
		}
		return err
	})
}

// cursorMargin covers the events and runs that the old database gets between the reading of its cursor and the swap.
const cursorMargin = 1_000_000

// carryOver is what is taken from the database that is being replaced. A part that cannot be read stays empty.
type carryOver struct {
	head, lastRun int64
	facts         *string
}

func (pg *postgres) readReplaced(ctx context.Context, since time.Time) (old carryOver) {
	// A damaged database is the usual reason for a restore, so a failure here is told of in the notice, and stops nothing.
	_ = connected(ctx, pg.URL(localpg.Database).String(), func(conn *pgx.Conn) error {
		return errors.Join(
			conn.QueryRow(ctx, `SELECT greatest(max(cursor), 0) FROM card_events`).Scan(&old.head),
			conn.QueryRow(ctx, `SELECT greatest(max(id), 0) FROM card_runs`).Scan(&old.lastRun),
			migrations.Apply(ctx, conn),
			conn.QueryRow(ctx, `SELECT board_private.facts_to_carry($1)::text`, since).Scan(&old.facts))
	})
	return old
}

func (pg *postgres) takeOver(ctx context.Context, ownerToken string) (result Result, err error) {
	err = connected(ctx, pg.URL(loading).String(), func(conn *pgx.Conn) error {
		// The backup was made after its last event. The hour is for the writes that were under way.
		var since time.Time
		err := conn.QueryRow(ctx, `SELECT coalesce(max(at) FILTER (WHERE at < now()), 'epoch') - interval '1 hour' FROM card_events`).Scan(&since)
		if err != nil {
			return err
		}
		old := pg.readReplaced(ctx, since)
		return conn.QueryRow(ctx, `SELECT notice, coalesce(board_private.take_over($1, $2), '')
			FROM board_private.settle_restore($4::text::jsonb) notice, board_private.skip_lost_runs($3)`,
			old.head+cursorMargin, ownerToken, old.lastRun+cursorMargin, old.facts).Scan(&result.Notice, &result.Token)
	})
	return result, err
}

// swap renames both databases. A renaming keeps new connections out, and waits a few seconds for the others to go.
func (pg *postgres) swap(ctx context.Context) error {
	if err := pg.drop(ctx, Previous); err != nil {
		return err
	}
	return connected(ctx, pg.AdminURL(), func(evictor *pgx.Conn) error {
		var old uint32
		if err := evictor.QueryRow(ctx, `SELECT oid FROM pg_database WHERE datname = $1`, localpg.Database).Scan(&old); err != nil {
			return err
		}
		renamed := make(chan error, 1)
		go func() {
			_, err := pg.admin.Exec(context.WithoutCancel(ctx), fmt.Sprintf(
				"ALTER DATABASE %[1]s RENAME TO %[2]s; ALTER DATABASE %[3]s RENAME TO %[1]s", localpg.Database, Previous, loading))
			renamed <- err
		}()
		for {
			select {
			case err := <-renamed:
				return err
			case <-time.After(evictionRest):
				// If this fails, so does the renaming, which says why.
				_, _ = evictor.Exec(ctx, `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datid = $1`, old)
			}
		}
	})
}
