// Package migrations brings a PostgreSQL database to the schema of this build.
//
// Numbered files hold tables and indexes, and each runs once. The files in
// rules/ hold the one current copy of every function, trigger, policy and
// grant; they are edited in place and run again whenever the
// schema changes. All of it happens in one transaction under one lock, so
// replicas may start together and a kill leaves nothing half done.
package migrations

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"agentboard/migrations/internal/ledger"
)

//go:generate go run ./internal/record

//go:embed *.up.sql rules versions.json
var files embed.FS

// attempts bounds how often a transaction that lost a race is run again.
const attempts = 10

// TooOldError reports a database that a later build has upgraded.
type TooOldError struct {
	Have     int // this build's schema version
	Database int // the database's own
}

func (e *TooOldError) Error() string {
	return fmt.Sprintf("the database is at schema version %d, and this board has only version %d: upgrade board", e.Database, e.Have)
}

// Apply upgrades the database that conn, its owner, is connected to. It leaves
// a newer database as it is, and returns a [*TooOldError]. Apply keeps no
// session state, so conn may go through a pooler in transaction mode.
func Apply(ctx context.Context, conn *pgx.Conn) error {
	return ApplyFS(ctx, conn, files)
}

// Files returns the numbered files, rules/ and versions.json of this build.
func Files() fs.FS { return files }

// ApplyFS is [Apply] for a schema laid out like [Files].
func ApplyFS(ctx context.Context, conn *pgx.Conn, schema fs.FS) error {
	want, err := ledger.Current(schema)
	if err != nil {
		return err
	}
	for attempt := 1; ; attempt++ {
		err := pgx.BeginTxFunc(ctx, conn, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
			return upgrade(ctx, tx, schema, want)
		})
		if attempt == attempts || !lostRace(err) {
			return err
		}
	}
}

func upgrade(ctx context.Context, tx pgx.Tx, schema fs.FS, want ledger.Version) error {
	if err := checkServer(ctx, tx); err != nil {
		return err
	}
	if err := ensureRoles(ctx, tx); err != nil {
		return err
	}
	have, err := lockState(ctx, tx)
	if err != nil {
		return err
	}
	switch {
	case have.version > want.Number:
		return &TooOldError{Have: want.Number, Database: have.version}
	case have.version == want.Number && have.hash == want.SHA256:
		var granted bool
		if err := tx.QueryRow(ctx, "SELECT "+Granted, unprepared).Scan(&granted); err != nil || granted {
			return err
		}
	}

	if err := retireRules(ctx, tx, have.objects); err != nil {
		return err
	}
	last, err := runNumbered(ctx, tx, schema, have.migration)
	if err != nil {
		return err
	}
	objects, err := applyRules(ctx, tx, schema)
	if err != nil {
		return err
	}
	return saveState(ctx, tx, state{version: want.Number, hash: want.SHA256, migration: last, objects: objects})
}

// Granted is false, as SQL, in a database that was restored without its grants. Applying the rules again puts them back.
const Granted = `(has_table_privilege('board_agent', to_regclass('public.cards'), 'SELECT')
	AND NOT has_function_privilege('public', to_regprocedure('public.org_me()'), 'EXECUTE')) IS NOT FALSE`

// lostRace reports whether err came of meeting another transaction: one that
// made the same role or schema before there was a lock to take, or a request
// on a running replica that locked tables in another order.
func lostRace(err error) bool {
	const uniqueViolation, duplicateObject, duplicateSchema, deadlock = "23505", "42710", "42P06", "40P01"
	return slices.Contains([]string{uniqueViolation, duplicateObject, duplicateSchema, deadlock}, sqlState(err))
}

func sqlState(err error) string {
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok {
		return pgErr.Code
	}
	return ""
}
