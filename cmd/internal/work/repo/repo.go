// Package repo is a lane's side of a registered repository: a workspace for each card, checks in clean checkouts, and
// the moving of the base. docs/repos.md is its manual.
//
// It keeps a bare store of its own, and treats the remote, or else the person's repository, as the place to fetch from
// and push to. A workspace borrows the store's objects. Its hooks and settings are the worker's, so git runs there only
// inside the sandbox, and from outside it is only fetched from.
package repo

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"agentboard/cmd/internal/plaintext"
	"agentboard/cmd/internal/work/git"
	"agentboard/cmd/internal/work/sandbox"
)

// DefaultTimeout bounds each check, and the setup.
const DefaultTimeout = 30 * time.Minute

// gitTimeout bounds one git command, such as a fetch from a host that has stopped answering.
const gitTimeout = 15 * time.Minute

// Spec is a repo as board.yaml gives it. Its paths are absolute.
type Spec struct {
	Name, Path, Base, Remote, Setup string
	Checks                          []Check
	Timeout                         time.Duration
	// Reach is what its workers, its setup and its checks get beside their checkout.
	Reach sandbox.Reach
	// Unconfined runs them with no sandbox.
	Unconfined bool
	// FleetFile is the board.yaml, a change to which a person must review.
	FleetFile string
}

// Check is a shell command that must exit with 0.
type Check struct{ Name, Command string }

// Repo is safe for concurrent use, also by several processes.
type Repo struct {
	Spec
	// dir holds the store, the workspaces, the checkouts for checks and the caches.
	dir, store, gitDir string
	fetchURL, pushURL  string
	environ            []string
}

// Open checks that a repo can be worked in, and readies its folder under state.
func Open(ctx context.Context, spec Spec, state string, environ []string) (_ *Repo, err error) {
	r := &Repo{Spec: spec, environ: append(slices.DeleteFunc(slices.Clone(environ), pointsGit), "GIT_TERMINAL_PROMPT=0", "LC_ALL=C")}
	if info, err := os.Stat(spec.Path); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("its path, %s, is not a folder", spec.Path)
	}
	if r.gitDir, err = r.gitIn(ctx, spec.Path, "rev-parse", "--path-format=absolute", "--git-common-dir"); err != nil {
		return nil, fmt.Errorf("%s is not a git repository: %w", spec.Path, err)
	}
	if top, err := r.gitIn(ctx, spec.Path, "rev-parse", "--show-toplevel"); err == nil {
		r.Path = top
	}
	if _, err := r.gitIn(ctx, r.Path, "check-ref-format", "refs/heads/"+spec.Base); err != nil {
		return nil, fmt.Errorf("its base, %q, is not a branch's name", spec.Base)
	}
	if err := r.findRemote(ctx); err != nil {
		return nil, err
	}
	r.dir = filepath.Join(state, "repos", fmt.Sprintf("%s-%.4x", filepath.Base(spec.Name), sha256.Sum256([]byte(r.gitDir))))
	r.store = filepath.Join(r.dir, "store.git")
	if err := r.makeStore(ctx); err != nil {
		return nil, err
	}
	base, err := r.FetchBase(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := r.git(ctx, "merge-tree", "--write-tree", base, base); err != nil {
		return nil, fmt.Errorf("merging needs git 2.38 or later: %w", err)
	}
	_, _ = r.gitIn(ctx, r.Path, "config", "--local", git.Mark, spec.Name) // Without it, `board create` needs --repo.
	return r, nil
}

// pointsGit reports whether a variable would turn git to another repository than the one that it is run in.
func pointsGit(entry string) bool {
	name, _, _ := strings.Cut(entry, "=")
	return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"}, name)
}

func (r *Repo) findRemote(ctx context.Context) (err error) {
	if r.Remote == "" {
		r.fetchURL, r.pushURL = r.Path, r.Path
		return nil
	}
	if r.fetchURL, err = r.gitIn(ctx, r.Path, "remote", "get-url", "--", r.Remote); err != nil {
		return fmt.Errorf("%s has no remote %q", r.Path, r.Remote)
	}
	r.pushURL, err = r.gitIn(ctx, r.Path, "remote", "get-url", "--push", "--", r.Remote)
	for _, url := range []*string{&r.fetchURL, &r.pushURL} {
		if !strings.Contains(*url, ":") && !filepath.IsAbs(*url) {
			*url = filepath.Join(r.Path, *url)
		}
	}
	// The store signs in to the remote as the person's repository does.
	own, _ := r.gitIn(ctx, r.Path, "config", "--local", "--null", "--get-regexp", `^(credential|http)\.|^core\.sshcommand$`) // There may be none.
	if settings := fields(own); len(settings) > 0 {
		r.environ = append(r.environ, fmt.Sprint("GIT_CONFIG_COUNT=", len(settings)))
		for i, setting := range settings {
			key, value, _ := strings.Cut(setting, "\n")
			r.environ = append(r.environ, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, value))
		}
	}
	return err
}

func (r *Repo) makeStore(ctx context.Context) error {
	for _, name := range []string{"cards", "checks", "cache/work", "cache/checks"} {
		if err := os.MkdirAll(filepath.Join(r.dir, name), 0o700); err != nil {
			return err
		}
	}
	_, err := r.alone(ctx, "", "init", "--quiet", "--bare", "--template=", r.store)
	return err
}

// settings hold for each git command that runs outside the sandbox. No hook runs, since a tracked file may be one. No
// object is ever pruned, since a workspace may borrow it.
var settings = []string{
	"-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false", "-c", "core.quotePath=false", "-c", "commit.gpgSign=false",
	"-c", "gc.pruneExpire=never", "-c", "gc.autoDetach=false", "-c", "maintenance.autoDetach=false",
	"-c", "user.name=Board", "-c", "user.email=board@board.invalid",
}

func (r *Repo) command(ctx context.Context, dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", slices.Concat(settings, args)...) //nolint:gosec // Names are checked, or follow "--".
	cmd.Dir, cmd.Env, cmd.WaitDelay = dir, r.environ, time.Second
	if dir == r.store {
		cmd.Env = append(slices.Clone(cmd.Env), "GIT_DIR="+r.store)
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}                                 // A Ctrl-C is for the lane, and ssh has nobody to ask.
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) } // It then removes its locks.
	return cmd
}

// output returns what a command printed, even if it failed. The error has git's own words.
func output(cmd *exec.Cmd) (string, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s (%w)", plaintext.CutMiddle(withoutLogins(strings.TrimSpace(stderr.String())), 2000), err)
	}
	return strings.TrimSuffix(string(out), "\n"), err
}

func (r *Repo) gitIn(ctx context.Context, dir string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, gitTimeout)
	defer cancel()
	return output(r.command(ctx, dir, args...))
}

// git runs in the store.
func (r *Repo) git(ctx context.Context, args ...string) (string, error) {
	return r.gitIn(ctx, r.store, args...)
}

// alone runs a command that writes the store's refs, while no other does, and returns the commit that a ref then names.
// The command holds the lock too, in case it outlives a lane that is killed. So any lock of git's own is a stale one.
func (r *Repo) alone(ctx context.Context, ref string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, gitTimeout)
	defer cancel()
	lock, err := waitForLock(ctx, filepath.Join(r.dir, "store.lock"))
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if ref == "" {
		return output(r.command(ctx, r.dir, args...))
	}
	_ = os.Remove(filepath.Join(r.store, ref+".lock")) // There is seldom one.
	cmd := r.command(ctx, r.store, args...)
	cmd.ExtraFiles = []*os.File{lock}
	if _, err := output(cmd); err != nil {
		return "", err
	}
	return r.git(ctx, "rev-parse", "--verify", ref+"^{commit}")
}

var errLocked = errors.New("another has the lock")

func tryLock(path string) (*os.File, error) {
	lock, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, errors.Join(errLocked, lock.Close())
	} else if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return lock, nil
}

func waitForLock(ctx context.Context, path string) (*os.File, error) {
	for {
		if lock, err := tryLock(path); !errors.Is(err, errLocked) {
			return lock, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// fields splits what git wrote with -z.
func fields(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == 0 })
}
