package localpg

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	pollInterval = 20 * time.Millisecond
	// stopTimeout is how long a shutdown may take before it is made immediate,
	// which loses nothing but leaves recovery to the next start.
	stopTimeout = 30 * time.Second
	// earlierRunTimeout is how long the processes of an earlier run have to exit.
	earlierRunTimeout = time.Minute
)

// watchdog stops PostgreSQL ($1) when its standard input closes, as it does
// when this process ends in any way. A disposable folder ($2) goes too.
const watchdog = `read -r _
if [ -z "$2" ]; then kill -INT "$1"; exit; fi
kill -QUIT "$1"
for _ in 1 2 3 4 5; do sleep 1; rm -rf -- "$2" && exit; done`

// postmaster is one run of PostgreSQL's main process.
type postmaster struct {
	process *os.Process
	exited  chan struct{}
}

// start runs PostgreSQL and waits until it accepts connections, for as long as
// crash recovery takes.
func (c *cluster) start(ctx context.Context) (*postmaster, error) {
	lock, err := c.clearEarlierRun(ctx)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	log, err := os.OpenFile(c.path(logFile), os.O_CREATE|os.O_WRONLY|os.O_APPEND|syscall.O_NOFOLLOW, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()

	server := c.command(context.WithoutCancel(ctx), c.programs.path("postgres"), c.arguments()...)
	server.Stdout, server.Stderr, server.ExtraFiles = log, log, []*os.File{lock}
	running, err := c.launch(ctx, server)
	if err != nil {
		return nil, fmt.Errorf("start PostgreSQL: %w", err)
	}
	for !c.ready() {
		select {
		case <-ctx.Done():
			running.stop()
			return nil, ctx.Err()
		case <-running.exited:
			return nil, fmt.Errorf("PostgreSQL exited as it started. %s ends:\n%s", c.path(logFile), c.logTail())
		case <-time.After(pollInterval):
		}
	}
	return running, nil
}

// arguments outrank postgresql.conf, so no edit there can open the database to
// the network or turn durability off.
func (c *cluster) arguments() []string {
	settings := []string{
		"listen_addresses=", "port=" + port, "unix_socket_directories=" + c.socketDir, "unix_socket_permissions=0700",
		// Every refusal by a rule is an ERROR; this level leaves them out.
		"log_min_messages=log", "log_checkpoints=off",
	}
	if c.Disposable {
		settings = append(settings, "fsync=off", "full_page_writes=off", "max_connections=500")
	} else {
		settings = append(settings, "fsync=on", "full_page_writes=on", "synchronous_commit=on")
	}
	args := []string{"-D", c.path(dataDir)}
	for _, setting := range settings {
		args = append(args, "-c", setting)
	}
	return args
}

// launch starts the server together with its watchdog.
func (c *cluster) launch(ctx context.Context, server *exec.Cmd) (*postmaster, error) {
	if err := server.Start(); err != nil {
		return nil, err
	}
	disposable := ""
	if c.Disposable {
		disposable = c.Dir
	}
	dog := c.command(context.WithoutCancel(ctx), "/bin/sh", "-c", watchdog, "board-watchdog", strconv.Itoa(server.Process.Pid), disposable)
	dog.SysProcAttr.Credential = nil
	_, err := dog.StdinPipe() // dog keeps it open until Wait
	if err == nil {
		err = dog.Start()
	}
	if err != nil {
		return nil, errors.Join(err, server.Process.Signal(syscall.SIGQUIT), server.Wait())
	}
	running := &postmaster{process: server.Process, exited: make(chan struct{})}
	go func() {
		defer close(running.exited)
		// How either ended changes nothing: the log says why, and the next start recovers.
		_ = server.Wait()
		_ = dog.Process.Kill()
		_ = dog.Wait()
	}()
	return running, nil
}

func (p *postmaster) stop() {
	_ = p.process.Signal(syscall.SIGINT) // fails only if it has exited
	select {
	case <-p.exited:
	case <-time.After(stopTimeout):
		_ = p.process.Signal(syscall.SIGQUIT)
		<-p.exited
	}
}

// clearEarlierRun returns the running lock once no process of an earlier run
// is left. PostgreSQL's own lock files then mean nothing, and are removed: it
// would take any live process with the recorded id for itself, and refuse to start.
func (c *cluster) clearEarlierRun(ctx context.Context) (*os.File, error) {
	ctx, cancel := context.WithTimeout(ctx, earlierRunTimeout)
	defer cancel()
	lock, err := tryLock(c.path(runningLock))
	if errors.Is(err, syscall.EWOULDBLOCK) {
		// This fails if the postmaster is gone and only its children linger, and those exit unasked.
		_ = c.command(ctx, c.programs.path("pg_ctl"), "stop", "--pgdata", c.path(dataDir), "--mode", "fast", "--no-wait").Run()
	}
	for errors.Is(err, syscall.EWOULDBLOCK) && ctx.Err() == nil {
		pause(ctx, pollInterval)
		lock, err = tryLock(c.path(runningLock))
	}
	if err != nil {
		return nil, fmt.Errorf("wait for an earlier PostgreSQL in %s to stop: %w", c.path(dataDir), err)
	}
	for _, stale := range []string{c.path(dataDir, "postmaster.pid"), filepath.Join(c.socketDir, ".s.PGSQL."+port+".lock")} {
		if err := os.Remove(stale); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, errors.Join(err, lock.Close())
		}
	}
	return lock, nil
}

// ready reads the status line of postmaster.pid, as pg_ctl does.
func (c *cluster) ready() bool {
	const statusLine = 7
	text, _ := os.ReadFile(c.path(dataDir, "postmaster.pid")) // absent at first
	lines := strings.Split(string(text), "\n")
	return len(lines) > statusLine && strings.TrimSpace(lines[statusLine]) == "ready"
}

func (c *cluster) logTail() string {
	const shown = 10
	text, err := os.ReadFile(c.path(logFile))
	if err != nil {
		return err.Error()
	}
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	return strings.Join(lines[max(0, len(lines)-shown):], "\n")
}
