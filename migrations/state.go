package migrations

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// state is what a database remembers of its last upgrade. Every build reads
// it, older ones too, so its columns never change. Versions 1 and 2 decide
// by oldest_compatible whether to refuse a database, so that follows version.
type state struct {
	version   int
	hash      string
	migration int      // the last numbered file that ran, or -1
	objects   []string // what the rules declared, as listObjects names them
}

// createState is the first write to a new database. A second transaction that
// gets here waits for the first, fails on the schema's name, and starts over.
const createState = `
DO $$ BEGIN
  IF to_regclass('board_private.schema_state') IS NULL THEN
    CREATE SCHEMA board_private;
    CREATE TABLE board_private.schema_state (
      singleton         boolean PRIMARY KEY DEFAULT true CHECK (singleton),
      version           integer NOT NULL DEFAULT 0,
      oldest_compatible integer NOT NULL DEFAULT 0,
      hash              text    NOT NULL DEFAULT '',
      migration         integer NOT NULL DEFAULT -1,
      objects           text[]  NOT NULL DEFAULT '{}'
    );
    ALTER TABLE board_private.schema_state ENABLE ROW LEVEL SECURITY;
    INSERT INTO board_private.schema_state DEFAULT VALUES;
  END IF;
END $$`

// lockState takes the migration lock. That is a row and not an advisory lock,
// which any login could take and hold.
func lockState(ctx context.Context, tx pgx.Tx) (state, error) {
	var s state
	if _, err := tx.Exec(ctx, createState); err != nil {
		return s, fmt.Errorf("create the schema board_private (connect as the database's owner): %w", err)
	}
	err := tx.QueryRow(ctx, `SELECT version, hash, migration, objects FROM board_private.schema_state FOR UPDATE`,
		unprepared).Scan(&s.version, &s.hash, &s.migration, &s.objects)
	if err != nil {
		return s, fmt.Errorf("take the migration lock: %w", err)
	}
	return s, nil
}

func saveState(ctx context.Context, tx pgx.Tx, s state) error {
	_, err := tx.Exec(ctx, `
		UPDATE board_private.schema_state
		SET version = $1, oldest_compatible = $1, hash = $2, migration = $3, objects = coalesce($4::text[], '{}')`,
		unprepared, s.version, s.hash, s.migration, s.objects)
	if err != nil {
		return fmt.Errorf("record the schema version: %w", err)
	}
	return nil
}
