// Package backup saves and restores the private PostgreSQL's database, secrets included, with pg_dump and pg_restore.
// Both work while a server is using it.
package backup

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/google/renameio/v2"

	"github.com/jackc/pgx/v5"

	"agentboard/store/fault"
	"agentboard/store/localpg"
)

// Write saves one snapshot of the database in the data folder dir. The file appears whole or not at all, and only
// this user can read it.
func Write(ctx context.Context, dir, path string) error {
	if !localpg.Exists(dir) {
		return fault.New(fault.NotFound, "%s holds no private PostgreSQL; set BOARD_DATA_DIR to the server's data folder, "+
			"or back up a PostgreSQL of your own with pg_dump", dir)
	}
	if _, err := os.Stat(path); err == nil && checkFormat(path) != nil {
		return fault.New(fault.Conflict, "%s exists and is no backup, so it is not replaced; choose another name", path)
	}
	draft, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)))
	if err != nil {
		return fault.New(fault.Invalid, "cannot write %s: %v", path, errors.Unwrap(err))
	}
	defer func() { _ = draft.Cleanup() }() // At worst a draft is left.

	err = attach(ctx, dir, func(pg *postgres) error {
		return pg.run(ctx, "pg_dump", localpg.Database, nil, draft.File, "--format=custom", "--no-unlogged-table-data")
	})
	if err != nil {
		return err
	}
	return draft.CloseAtomicallyReplace()
}

func checkFormat(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return fault.New(fault.Invalid, "cannot read %s: %v", path, errors.Unwrap(err))
	}
	defer file.Close()
	const magic = "PGDMP"
	start := make([]byte, len(magic))
	if _, err := file.ReadAt(start, 0); err != nil || string(start) != magic {
		return fault.New(fault.Invalid, "%s is not from `board backup`; an export or a Hermes board is for `board import`", path)
	}
	return nil
}

// postgres is the private PostgreSQL, with a connection as its superuser.
type postgres struct {
	*localpg.Attachment
	admin *pgx.Conn
}

func attach(ctx context.Context, dir string, do func(*postgres) error) (err error) {
	attachment, err := localpg.Attach(ctx, localpg.Config{Dir: dir})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, attachment.Close()) }()
	return connected(ctx, attachment.AdminURL(), func(admin *pgx.Conn) error { return do(&postgres{attachment, admin}) })
}

func connected(ctx context.Context, databaseURL string, do func(*pgx.Conn) error) error {
	conn, err := pgx.Connect(ctx, databaseURL)
	if err != nil {
		return fault.New(fault.Unavailable, "the private PostgreSQL does not answer: %v", err)
	}
	defer conn.Close(context.WithoutCancel(ctx))
	return do(conn)
}

// programError is what one of PostgreSQL's programs said as it failed.
type programError string

func (e programError) Error() string { return string(e) }

// run runs one of PostgreSQL's programs on a database, as that database's owner, who is no superuser.
func (pg *postgres) run(ctx context.Context, name, database string, in, out *os.File, args ...string) error {
	program, err := pg.find(ctx, name)
	if err != nil {
		return err
	}
	// Other users can read a command's arguments, so the password goes in its environment.
	address := pg.URL(database)
	password, _ := address.User.Password()
	address.User = url.User(address.User.Username())
	cmd := exec.CommandContext(ctx, program, append(args, "--no-password", "--dbname="+address.String())...) //nolint:gosec // PostgreSQL's own
	cmd.Env = append(os.Environ(), "PGPASSWORD="+password)
	var complaint bytes.Buffer
	cmd.Stderr = &complaint
	if in != nil {
		cmd.Stdin = in
	}
	if out != nil {
		cmd.Stdout = out
	}
	switch err := cmd.Run(); {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil && complaint.Len() > 0:
		return programError(bytes.TrimSpace(complaint.Bytes()))
	default:
		return err
	}
}

// find prefers the program that came with the running server, which is sure to be of its version.
func (pg *postgres) find(ctx context.Context, name string) (string, error) {
	var bin, major string
	err := pg.admin.QueryRow(ctx, `
		SELECT setting, (current_setting('server_version_num')::int / 10000)::text FROM pg_config WHERE name = 'BINDIR'`).Scan(&bin, &major)
	if err != nil {
		return "", err
	}
	for _, candidate := range []string{filepath.Join(bin, name), name} {
		if program, err := exec.LookPath(candidate); err == nil {
			return program, nil
		}
	}
	return "", fmt.Errorf("%s is not installed; install PostgreSQL %s's client programs (Debian and Ubuntu: postgresql-client-%[2]s)", name, major)
}
