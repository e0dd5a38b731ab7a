package repo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"agentboard/cmd/internal/client"
)

// Failed returns the check that failed, or nil.
func Failed(checks []client.CheckInput) *client.CheckInput {
	for i := range checks {
		if !checks[i].Passed {
			return &checks[i]
		}
	}
	return nil
}

// RunChecks runs the setup and then each check in a clean checkout of a commit, and stops at the first that fails.
func (r *Repo) RunChecks(ctx context.Context, sh Shell, commit string) (results []client.CheckInput, err error) {
	if len(r.Checks) == 0 {
		return nil, nil
	}
	dir, lock, err := r.takeSlot()
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	defer func() { _ = removeAll(dir) }() // The slot's next user tries again.
	if err := r.checkOut(ctx, dir, "checks", commit, commit); err != nil {
		return nil, err
	}
	checks := r.Checks
	if r.Setup != "" {
		checks = append([]Check{{"setup", r.Setup}}, checks...)
	}
	for _, check := range checks {
		began := time.Now()
		printed, passed, err := r.run(ctx, sh, script{dir: dir, text: check.Command, cache: "checks", locks: []*os.File{lock}})
		if err != nil {
			return nil, err
		}
		if results = append(results, client.CheckInput{Name: check.Name, Passed: passed, Seconds: time.Since(began).Seconds(), Output: printed}); !passed {
			break
		}
	}
	return results, nil
}

// takeSlot locks the first folder for checks that is free. Build caches go by path, so the same few are used again.
func (r *Repo) takeSlot() (string, *os.File, error) {
	for slot := 0; ; slot++ {
		dir := filepath.Join(r.dir, "checks", fmt.Sprint(slot))
		if lock, err := tryLock(dir + ".lock"); !errors.Is(err, errLocked) {
			return dir, lock, err
		}
	}
}

// checkOut makes a new repository in dir, which borrows the store's objects, and has a commit on a branch.
func (r *Repo) checkOut(ctx context.Context, dir, branch, commit, base string) error {
	if err := removeAll(dir); err != nil {
		return err
	}
	if _, err := r.gitIn(ctx, r.dir, "init", "--quiet", "--template=", "--initial-branch="+branch, dir); err != nil {
		return err
	}
	shallow, _ := os.ReadFile(filepath.Join(r.store, "shallow")) // Most repositories have all their history.
	files := map[string][]byte{
		"objects/info/alternates": []byte(filepath.Join(r.store, "objects") + "\n"),
		"packed-refs":             fmt.Appendf(nil, "%s refs/heads/%s\n", base, r.Base),
		"refs/heads/" + branch:    []byte(commit + "\n"),
	}
	if len(shallow) > 0 {
		files["shallow"] = shallow
	}
	for name, content := range files {
		path := filepath.Join(dir, ".git", name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content, 0o600)); err != nil {
			return err
		}
	}
	_, err := r.gitIn(ctx, dir, "read-tree", "--reset", "-u", "--no-recurse-submodules", "HEAD")
	return err
}

// removeAll also removes the folders that a tool has made read-only.
func removeAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error { // What it misses, the removal reports.
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) //nolint:gosec // It is a folder.
		}
		return nil
	})
	return os.RemoveAll(dir)
}
