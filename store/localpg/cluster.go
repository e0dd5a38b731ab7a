package localpg

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// The entries of the postgres folder.
const (
	dataDir      = "data"
	passwordFile = "password"
	logFile      = "log"
	// ownerLock is held by the process that looks after the cluster.
	ownerLock = "owner.lock"
	// runningLock is held by PostgreSQL's own processes, which inherit it.
	runningLock = "running.lock"
)

const (
	// port only names the socket file; nothing listens on TCP.
	port = "5432"
	// maxSocketDir leaves room for that name within every system's limit on a
	// socket's path, about 100 bytes.
	maxSocketDir = 85
)

var errInUse = errors.New("another board server is using")

// cluster is a data folder that this process has locked, with all that it
// takes to start PostgreSQL there.
type cluster struct {
	Config
	account   account
	programs  installation
	password  string
	socketDir string
	cleanups  []func() error
}

func openCluster(ctx context.Context, config Config) (*cluster, error) {
	dir, err := filepath.Abs(config.Dir)
	if err != nil {
		return nil, err
	}
	config.Dir = dir
	c := &cluster{Config: config}
	if c.Disposable {
		c.cleanups = append(c.cleanups, func() error { return os.RemoveAll(dir) })
	}
	if err := c.open(ctx); err != nil {
		return nil, errors.Join(err, c.close())
	}
	return c, nil
}

func (c *cluster) open(ctx context.Context) error {
	if err := c.claimFolder(); err != nil {
		return err
	}
	major, err := c.dataMajor()
	if err != nil {
		return err
	}
	if err := c.findPrograms(ctx, major); err != nil {
		return err
	}
	if major == 0 {
		if err := c.initialize(ctx); err != nil {
			return err
		}
	}
	password, err := os.ReadFile(c.path(passwordFile))
	if err != nil {
		return fmt.Errorf("read the private PostgreSQL's password: %w", err)
	}
	c.password = strings.TrimSpace(string(password))
	return c.chooseSocketDir()
}

func (c *cluster) close() error {
	var err error
	for _, cleanup := range c.cleanups {
		err = errors.Join(err, cleanup())
	}
	c.cleanups = nil
	return err
}

// path returns the path of an entry in the postgres folder.
func (c *cluster) path(names ...string) string {
	return filepath.Join(c.Dir, "postgres", filepath.Join(names...))
}

func (c *cluster) claimFolder() error {
	// Folders above may be shared, and PostgreSQL's account must pass through.
	if err := os.MkdirAll(filepath.Dir(c.Dir), 0o755); err != nil { //nolint:gosec // see above
		return fmt.Errorf("create the data folder: %w", err)
	}
	if err := os.MkdirAll(c.path(), 0o700); err != nil {
		return fmt.Errorf("create the data folder: %w", err)
	}
	lock, err := tryLock(c.path(ownerLock))
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return fmt.Errorf("%w %s: stop it, or set BOARD_DATA_DIR to another folder", errInUse, c.Dir)
	}
	if err != nil {
		return err
	}
	c.cleanups = append(c.cleanups, lock.Close)
	if c.account, err = chooseAccount(c.path(dataDir)); err != nil {
		return err
	}
	return c.account.grantAccess(c.Dir, c.path())
}

// dataMajor returns the major version that wrote the cluster, or 0 if there is
// no cluster yet.
func (c *cluster) dataMajor() (int, error) {
	text, err := os.ReadFile(c.path(dataDir, "PG_VERSION"))
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	major, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil {
		return 0, fmt.Errorf("%s is damaged: %w", c.path(dataDir, "PG_VERSION"), err)
	}
	return major, nil
}

// initialize makes the cluster under another name and then renames it, so that
// a first start that is cut short leaves nothing that looks like data.
func (c *cluster) initialize(ctx context.Context) error {
	if entries, _ := os.ReadDir(c.path(dataDir)); len(entries) > 0 {
		return fmt.Errorf("%s holds files but no PostgreSQL cluster: restore it from a backup, or move it away to start afresh", c.path(dataDir))
	}
	if err := c.account.writeFile(c.path(passwordFile), rand.Text()+"\n"); err != nil {
		return err
	}
	draft := c.path(dataDir + ".new")
	args := []string{"--pgdata", draft, "--username", superuser, "--pwfile", c.path(passwordFile), "--auth", "scram-sha-256", "--encoding", "UTF8", "--data-checksums"}
	if c.Disposable {
		args = append(args, "--no-sync")
	}
	var failures error
	// Every Linux has the first locale, and every macOS the second.
	for _, locale := range []string{"C.UTF-8", "en_US.UTF-8"} {
		if err := os.RemoveAll(draft); err != nil {
			return err
		}
		output, err := c.command(ctx, c.programs.path("initdb"), append(args, "--locale", locale)...).CombinedOutput()
		if err == nil {
			return errors.Join(os.RemoveAll(c.path(dataDir)), os.Rename(draft, c.path(dataDir)))
		}
		failures = errors.Join(failures, fmt.Errorf("initdb with locale %s: %w\n%s", locale, err, output))
	}
	return failures
}

func (c *cluster) chooseSocketDir() error {
	c.socketDir = c.path()
	// PostgreSQL and libpq both read a comma as separating two folders.
	if len(c.socketDir) <= maxSocketDir && !strings.Contains(c.socketDir, ",") {
		return nil
	}
	dir, err := os.MkdirTemp("/tmp", "board-socket-")
	if err != nil {
		return err
	}
	c.socketDir = dir
	c.cleanups = append(c.cleanups, func() error { return os.RemoveAll(dir) })
	return c.account.own(dir)
}

// command prepares a program to run as PostgreSQL's account, with none of this
// process's secrets in its environment. It has a process group of its own, so
// that a Ctrl-C reaches the server first and requests can finish.
func (c *cluster) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...) //nolint:gosec // the programs are PostgreSQL's and the system's shell
	cmd.Dir = "/"
	cmd.Env = []string{"LC_ALL=C", "TZ=UTC", "PATH=/usr/bin:/bin:" + os.Getenv("PATH"), "LD_LIBRARY_PATH=" + os.Getenv("LD_LIBRARY_PATH")}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Credential: c.account.credential}
	return cmd
}

// tryLock locks a file until every copy of its descriptor is closed. It fails
// with EWOULDBLOCK if another holds the lock.
func tryLock(path string) (*os.File, error) {
	file, err := os.OpenFile(filepath.Clean(path), os.O_CREATE|os.O_RDWR|syscall.O_NOFOLLOW, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		return nil, errors.Join(fmt.Errorf("lock %s: %w", path, err), file.Close())
	}
	return file, nil
}
