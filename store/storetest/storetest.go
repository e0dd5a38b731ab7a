// Package storetest gives each test a real database of its own, so that
// commits, locks and notifications behave as they do in production.
//
// The first call starts one PostgreSQL for the test binary, which stops and is
// removed when the binary exits. BOARD_POSTGRES_BIN chooses its version.
package storetest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"

	"agentboard/migrations"
	"agentboard/store/localpg"
)

var started atomic.Pointer[localpg.Server]

var server = sync.OnceValues(func() (*localpg.Server, error) {
	dir, err := newDataDir()
	if err != nil {
		return nil, err
	}
	s, err := localpg.Start(context.Background(), localpg.Config{Dir: dir, Disposable: true})
	started.Store(s)
	return s, err
})

// template migrates the server's own database, which Database then copies.
var template = sync.OnceValue(func() error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, started.Load().URL())
	if err != nil {
		return err
	}
	return errors.Join(migrations.Apply(ctx, conn), conn.Close(ctx))
})

// Main runs a package's tests, and has PostgreSQL gone before the binary exits
// rather than a moment after. Call it from TestMain.
func Main(m *testing.M) {
	code := m.Run()
	if err := Stop(); err != nil {
		fmt.Fprintln(os.Stderr, "stop PostgreSQL:", err)
		code = 1
	}
	os.Exit(code)
}

// Stop is for a TestMain that has more to do after the tests, such as looking
// for leaked goroutines. No database can be had after it.
func Stop() error {
	if s := started.Load(); s != nil {
		return s.Close()
	}
	return nil
}

// Database returns the URL of a migrated database, for its owner, who is no
// superuser. The database is dropped when the test ends.
func Database(t testing.TB) string {
	t.Helper()
	running(t)
	if err := template(); err != nil {
		t.Fatalf("migrate the template database: %v", err)
	}
	return create(t, "board")
}

// Empty is [Database] without the migrations.
func Empty(t testing.TB) string {
	t.Helper()
	return create(t, "template0")
}

// EmptyWithLocale is Empty in another locale than the cluster's.
func EmptyWithLocale(t testing.TB, locale string) string {
	t.Helper()
	return create(t, fmt.Sprintf("template0 LOCALE '%s'", locale))
}

// Login returns databaseURL for a new login that is a member of role, such as
// board_agent or sb_org; of none, if role is empty.
func Login(t testing.TB, databaseURL, role string) string {
	t.Helper()
	name, password := uniqueName("login"), rand.Text()
	statement := fmt.Sprintf("CREATE ROLE %s LOGIN PASSWORD '%s'", name, password)
	if role != "" {
		statement += " IN ROLE " + pgx.Identifier{role}.Sanitize()
	}
	Exec(t, running(t).AdminURL(), statement)
	login := parse(t, databaseURL)
	login.User = url.UserPassword(name, password)
	return login.String()
}

// Superuser returns databaseURL for the superuser.
func Superuser(t testing.TB, databaseURL string) string {
	t.Helper()
	login := parse(t, databaseURL)
	login.User = parse(t, running(t).AdminURL()).User
	return login.String()
}

// Connect opens a connection that is closed when the test ends.
func Connect(t testing.TB, databaseURL string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), databaseURL)
	if err != nil {
		t.Fatalf("connect: %v", err)
	}
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

// Exec runs SQL on a connection of its own, and fails the test on an error.
func Exec(t testing.TB, databaseURL, sql string, args ...any) {
	t.Helper()
	ctx := context.WithoutCancel(t.Context()) // also used in cleanups
	conn, err := pgx.Connect(ctx, databaseURL)
	if err != nil {
		t.Fatalf("connect: %v", err)
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, sql, args...); err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
}

// DataDir returns an empty folder in which a test can run a private PostgreSQL.
func DataDir(t testing.TB) string {
	t.Helper()
	dir, err := newDataDir()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

// newDataDir avoids TMPDIR and t.TempDir, which PostgreSQL's account cannot
// enter when the tests run as root.
func newDataDir() (string, error) { return os.MkdirTemp("/tmp", "board-test-") }

func create(t testing.TB, from string) string {
	t.Helper()
	s, name := running(t), uniqueName("test")
	Exec(t, s.AdminURL(), fmt.Sprintf("CREATE DATABASE %s OWNER board TEMPLATE %s", name, from))
	t.Cleanup(func() { Exec(t, s.AdminURL(), fmt.Sprintf("DROP DATABASE %s WITH (FORCE)", name)) })
	database := parse(t, s.URL())
	database.Path = "/" + name
	return database.String()
}

func running(t testing.TB) *localpg.Server {
	t.Helper()
	s, err := server()
	if err != nil {
		t.Fatalf("start PostgreSQL: %v", err)
	}
	return s
}

func parse(t testing.TB, databaseURL string) *url.URL {
	t.Helper()
	parsed, err := url.Parse(databaseURL)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func uniqueName(prefix string) string { return prefix + "_" + strings.ToLower(rand.Text()[:12]) }
