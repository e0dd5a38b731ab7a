package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
)

// board is a server with a private PostgreSQL of its own, on loopback.
type board struct {
	dir, url, metricsURL string
	owner                string // its token
	database             *pgxpool.Pool
	process              *exec.Cmd
	restarting           atomic.Bool // so that a request may find no server
}

type variables map[string]any

var web = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 256}, Timeout: 2 * time.Minute}

// anyRate is for the measures in which one member creates every card, as fast as the machine allows.
const anyRate = "--max-requests-per-second=1000000"

func startBoard(ctx context.Context, binary string, cards int, flags ...string) (b *board, err error) {
	b = &board{}
	// Not beneath TMPDIR, which PostgreSQL's account may be unable to enter.
	if b.dir, err = os.MkdirTemp("/tmp", "board-bench-"); err != nil {
		return nil, err
	}
	if err = b.start(ctx, binary, flags); err == nil {
		err = b.seed(ctx, cards)
	}
	if err != nil {
		return nil, errors.Join(err, b.stop())
	}
	return b, nil
}

func (b *board) start(ctx context.Context, binary string, flags []string) error {
	free, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	metrics := free.Addr().String()
	b.metricsURL = "http://" + metrics + "/metrics"
	if err := free.Close(); err != nil {
		return err
	}
	if err := b.spawn(ctx, append([]string{binary, "serve", "--listen", "127.0.0.1:0", "--metrics-listen", metrics, "--log-level", "error"}, flags...)); err != nil {
		return err
	}

	read := func(name string) string {
		text, _ := os.ReadFile(filepath.Join(b.dir, name)) // missing until the server is up
		return strings.TrimSpace(string(text))
	}
	for deadline := time.Now().Add(2 * time.Minute); b.url == ""; b.url = read("server.url") {
		if time.Now().After(deadline) || ctx.Err() != nil {
			return errors.New("the server did not start")
		}
		time.Sleep(100 * time.Millisecond)
	}
	b.owner = read("owner.token")
	config, err := pgxpool.ParseConfig(read("database.url"))
	if err != nil {
		return err
	}
	config.MaxConns = clients + 4
	b.database, err = pgxpool.NewWithConfig(ctx, config)
	return err
}

func (b *board) spawn(ctx context.Context, command []string) error {
	b.process = exec.CommandContext(context.WithoutCancel(ctx), command[0], command[1:]...) //nolint:gosec // the binary that the user named
	b.process.Env = append(os.Environ(), "BOARD_DATA_DIR="+b.dir, "DATABASE_URL=")
	b.process.Stderr = os.Stderr
	return b.process.Start()
}

// restart stops the server and its PostgreSQL for a time, and starts them at the same address.
func (b *board) restart(ctx context.Context, away time.Duration) error {
	b.database.Reset()
	if err := errors.Join(b.process.Process.Signal(syscall.SIGTERM), b.process.Wait()); err != nil {
		return err
	}
	time.Sleep(away)
	if err := b.spawn(ctx, append(b.process.Args, "--listen", strings.TrimPrefix(b.url, "http://"))); err != nil {
		return err
	}
	for late := after(2 * time.Minute); ; time.Sleep(100 * time.Millisecond) {
		if err := b.graphql(ctx, b.owner, `{ cursor }`, nil, nil); err == nil || late() || ctx.Err() != nil {
			return err
		}
	}
}

// peakMemory is the most that the server has had resident since the last call, in MB. It needs Linux.
func (b *board) peakMemory() (float64, error) {
	process := fmt.Sprint("/proc/", b.process.Process.Pid)
	status, err := os.ReadFile(filepath.Clean(process + "/status"))
	if err != nil {
		return 0, err
	}
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes float64
	_, err = fmt.Sscan(peak, &kibibytes)
	const resetPeak = "5"
	return kibibytes * 1024 / 1e6, errors.Join(err, os.WriteFile(process+"/clear_refs", []byte(resetPeak), 0o600))
}

func (b *board) stop() error {
	if b.database != nil {
		b.database.Close()
	}
	var err error
	if b.process != nil && b.process.Process != nil {
		err = errors.Join(b.process.Process.Signal(syscall.SIGTERM), b.process.Wait())
	}
	return errors.Join(err, os.RemoveAll(b.dir))
}

// refusedError is the errors of an answer, as JSON.
type refusedError string

func (e refusedError) Error() string { return fmt.Sprintf("%.500s", string(e)) }

// graphql decodes an operation's data into answer, which may be nil.
func (b *board) graphql(ctx context.Context, token, query string, with variables, answer any) error {
	body, err := json.Marshal(variables{"query": query, "variables": with})
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, b.url+"/graphql", bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = http.Header{"Content-Type": {"application/json"}, "Authorization": {"Bearer " + token}}
	text, err := fetch(request)
	if err != nil {
		return err
	}
	var result struct{ Data, Errors json.RawMessage }
	if err := json.Unmarshal(text, &result); err != nil {
		return fmt.Errorf("%.60s: %.500s", query, text)
	} else if result.Errors != nil {
		return fmt.Errorf("%.60s: %w", query, refusedError(result.Errors))
	}
	if answer == nil {
		return nil
	}
	return json.Unmarshal(result.Data, answer)
}

func fetch(request *http.Request) ([]byte, error) {
	response, err := web.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return io.ReadAll(response.Body)
}

// usage is the server's count of database transactions, and its resident memory in MB.
func (b *board) usage(ctx context.Context) (transactions, memory float64, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, b.metricsURL, nil)
	if err != nil {
		return 0, 0, err
	}
	text, err := fetch(request)
	metric := func(name string) float64 {
		found := regexp.MustCompile(`(?m)^` + name + ` (.+)$`).FindSubmatch(text)
		if found == nil {
			err = errors.Join(err, fmt.Errorf("the server has no metric %s", name))
			return 0
		}
		value, _ := strconv.ParseFloat(string(found[1]), 64) // Prometheus wrote it
		return value
	}
	transactions, memory = metric("board_database_transactions_total"), metric("process_resident_memory_bytes")/1e6
	return transactions, memory, err
}
