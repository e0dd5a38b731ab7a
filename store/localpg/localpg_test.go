package localpg_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"agentboard/store/localpg"
	"agentboard/store/storetest"
)

// holdVariable makes the test binary a process that starts PostgreSQL in the
// folder named, prints its URL, and holds it until its input closes.
const holdVariable = "LOCALPG_TEST_HOLD"

func TestMain(m *testing.M) {
	dir := os.Getenv(holdVariable)
	if dir == "" {
		os.Exit(m.Run())
	}
	server, err := localpg.Start(context.Background(), localpg.Config{Dir: dir})
	if err == nil {
		fmt.Println(server.URL())
		_, err = io.Copy(io.Discard, os.Stdin)
		err = errors.Join(err, server.Close())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func start(t *testing.T, dir string) *localpg.Server {
	t.Helper()
	server, err := localpg.Start(t.Context(), localpg.Config{Dir: dir})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Close() })
	return server
}

// hold starts PostgreSQL from another process, which is never root.
func hold(t *testing.T, dir string) (holder *exec.Cmd, databaseURL string) {
	t.Helper()
	program := filepath.Join(dir, "holder")
	if output, err := exec.CommandContext(t.Context(), "cp", must(os.Executable()), program).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	holder = exec.CommandContext(t.Context(), program)
	holder.Dir, holder.Env, holder.Stderr = dir, append(os.Environ(), holdVariable+"="+dir), os.Stderr
	if os.Geteuid() == 0 {
		const nobody = 65534
		if err := errors.Join(os.Chown(dir, nobody, nobody), os.Chown(program, nobody, nobody)); err != nil {
			t.Fatal(err)
		}
		holder.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	must(holder.StdinPipe())
	output := must(holder.StdoutPipe())
	if err := holder.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = holder.Wait() })
	line, err := bufio.NewReader(output).ReadString('\n')
	if err != nil {
		t.Fatalf("the holder did not start: %v", err)
	}
	return holder, strings.TrimSpace(line)
}

func query(ctx context.Context, databaseURL, sql string) (string, error) {
	conn, err := pgx.Connect(ctx, databaseURL)
	if err != nil {
		return "", err
	}
	defer conn.Close(ctx)
	var answer string
	err = conn.QueryRow(ctx, sql).Scan(&answer)
	return answer, err
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting for %s", what)
		}
	}
}

func pidFile(dir string) string { return filepath.Join(dir, "postgres", "data", "postmaster.pid") }

func postmasterID(dir string) int {
	text, _ := os.ReadFile(pidFile(dir))
	first, _, _ := strings.Cut(string(text), "\n")
	id, _ := strconv.Atoi(first)
	return id
}

func kill(t *testing.T, id int) {
	t.Helper()
	if id <= 1 {
		t.Fatalf("%d is not a process of this test", id)
	}
	if err := syscall.Kill(id, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
}

const (
	writeNote = `CREATE TABLE notes AS SELECT 'kept' AS note`
	readNote  = `SELECT note FROM notes`
)

func TestDatabaseIsDurablePrivateAndUnicode(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(storetest.DataDir(t), "a folder with spaces")
	server := start(t, must(dir, os.Chmod(filepath.Dir(dir), 0o755)))

	for sql, want := range map[string]string{
		`SHOW fsync`:            "on",
		`SHOW listen_addresses`: "",
		`SHOW is_superuser`:     "off",
		`SELECT lower('ÉЖ')`:    "éж",
	} {
		if got, err := query(t.Context(), server.URL(), sql); err != nil || got != want {
			t.Errorf("%s: got %q, %v; want %q", sql, got, err, want)
		}
	}
	for _, name := range []string{"postgres", localpg.URLFile} {
		if mode := must(os.Stat(filepath.Join(dir, name))).Mode(); mode&0o077 != 0 {
			t.Errorf("%s has mode %v", name, mode)
		}
	}
	guess := must(url.Parse(server.URL()))
	guess.User = url.UserPassword("postgres", "postgres")
	if _, err := query(t.Context(), guess.String(), `SELECT 'in'`); err == nil || !strings.Contains(err.Error(), "password") {
		t.Errorf("a guessed password gave %v", err)
	}
	if _, err := localpg.Start(t.Context(), localpg.Config{Dir: dir}); err == nil || !strings.Contains(err.Error(), "another board server") {
		t.Errorf("a second server in the folder gave %v", err)
	}
}

func TestComesBackAfterBeingKilled(t *testing.T) {
	t.Parallel()
	// This path is too long to hold a socket.
	dir := filepath.Join(storetest.DataDir(t), strings.Repeat("long", 30))
	server := start(t, must(dir, os.Chmod(filepath.Dir(dir), 0o755)))
	storetest.Exec(t, server.URL(), writeNote)

	first := postmasterID(dir)
	kill(t, first)
	eventually(t, "the note to be readable again", func() bool {
		note, _ := query(t.Context(), server.URL(), readNote)
		return note == "kept" && postmasterID(dir) != first
	})
}

func TestStopsWhenItsOwnerIsKilled(t *testing.T) {
	t.Parallel()
	dir := storetest.DataDir(t)
	holder, databaseURL := hold(t, dir)
	storetest.Exec(t, databaseURL, writeNote)

	kill(t, holder.Process.Pid)
	eventually(t, "PostgreSQL to shut down", func() bool {
		_, err := os.Stat(pidFile(dir))
		return errors.Is(err, fs.ErrNotExist)
	})
	if note, err := query(t.Context(), start(t, dir).URL(), readNote); note != "kept" {
		t.Fatalf("got %q, %v", note, err)
	}
}

func TestStartsOverWhatACrashLeft(t *testing.T) {
	t.Parallel()
	dir := storetest.DataDir(t)
	if err := os.MkdirAll(filepath.Join(dir, "postgres", "data.new", "base"), 0o700); err != nil {
		t.Fatal(err)
	}
	first := start(t, dir)
	storetest.Exec(t, first.URL(), writeNote)
	if err := first.Close(); err != nil {
		t.Fatal(err)
	}

	// After a power cut the recorded id can be that of any live process.
	if err := os.WriteFile(pidFile(dir), []byte("1\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if note, err := query(t.Context(), start(t, dir).URL(), readNote); note != "kept" {
		t.Fatalf("got %q, %v", note, err)
	}
}

func TestLeavesDataOfAnotherMajorVersionAlone(t *testing.T) {
	t.Parallel()
	dir := storetest.DataDir(t)
	data := filepath.Join(dir, "postgres", "data")
	if err := errors.Join(os.MkdirAll(data, 0o700), os.WriteFile(filepath.Join(data, "PG_VERSION"), []byte("99\n"), 0o600)); err != nil {
		t.Fatal(err)
	}
	_, err := localpg.Start(t.Context(), localpg.Config{Dir: dir})
	if err == nil || !strings.Contains(err.Error(), "Install PostgreSQL 99") {
		t.Fatalf("got %v", err)
	}
	if entries := must(os.ReadDir(data)); len(entries) != 1 {
		t.Fatalf("the data folder now holds %v", entries)
	}
}
