package migrations

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/golang-migrate/migrate/v4"
	"github.com/golang-migrate/migrate/v4/database"
	"github.com/golang-migrate/migrate/v4/source/iofs"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// runNumbered runs the numbered files after the one given, and returns the
// number of the last.
func runNumbered(ctx context.Context, tx pgx.Tx, schema fs.FS, after int) (int, error) {
	if _, err := tx.Exec(ctx, `SET LOCAL search_path = public`); err != nil {
		return 0, fmt.Errorf("set the search path: %w", err)
	}
	source, err := iofs.New(schema, ".")
	if err != nil {
		return 0, fmt.Errorf("read the migrations: %w", err)
	}
	driver := &txDriver{
		number: after,
		run:    func(name, script string) error { return runScript(ctx, tx, name, script) },
	}
	migrator, err := migrate.NewWithInstance("files", source, "transaction", driver)
	if err != nil {
		return 0, fmt.Errorf("read the migrations: %w", err)
	}
	if err := migrator.Up(); err != nil && !errors.Is(err, migrate.ErrNoChange) {
		return 0, err
	}
	return driver.number, nil
}

// txDriver lets golang-migrate work inside a transaction that already holds
// the lock. The stock drivers commit a dirty flag before each file, which a
// kill would leave for a person to clear.
type txDriver struct {
	number int
	run    func(name, script string) error
}

func (d *txDriver) Run(migration io.Reader) error {
	script, err := io.ReadAll(migration)
	if err != nil {
		return err
	}
	return d.run(fmt.Sprintf("migration %04d", d.number), string(script))
}

func (d *txDriver) SetVersion(number int, _ bool) error {
	d.number = number
	return nil
}

func (d *txDriver) Version() (number int, dirty bool, err error) { return d.number, false, nil }

func (*txDriver) Lock() error                          { return nil }
func (*txDriver) Unlock() error                        { return nil }
func (*txDriver) Close() error                         { return nil }
func (*txDriver) Drop() error                          { return errors.ErrUnsupported }
func (*txDriver) Open(string) (database.Driver, error) { return nil, errors.ErrUnsupported }

// runScript runs a file of statements. Its error names the line where
// PostgreSQL gives a position.
func runScript(ctx context.Context, tx pgx.Tx, name, script string) error {
	_, err := tx.Exec(ctx, script)
	if err == nil {
		return nil
	}
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok && pgErr.Position > 0 {
		characters := []rune(script)
		before := string(characters[:min(int(pgErr.Position)-1, len(characters))])
		name = fmt.Sprintf("%s, line %d", name, 1+strings.Count(before, "\n"))
	}
	return fmt.Errorf("%s: %w", name, err)
}
