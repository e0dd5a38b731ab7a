package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"agentboard/cmd/internal/work/git"
	"agentboard/cmd/internal/work/sandbox"
)

// Checkout is a clean clone at one commit, as CI would have it. Close it afterwards.
type Checkout struct {
	*clone
	lock *os.File
}

// CheckOut makes a checkout of a commit, in which the base's branch is at base.
func (r *Repo) CheckOut(ctx context.Context, commit, base string) (_ *Checkout, err error) {
	dir, lock, err := r.takeSlot()
	if err != nil {
		return nil, RepoError{err}
	}
	c, err := r.openClone(ctx, r.site(dir, checksHome), lock)
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	checkout := &Checkout{c, lock}
	defer func() {
		if err != nil {
			checkout.Close()
		}
	}()
	branch := "checks"
	if commit == base {
		branch = r.Base
	}
	if err := r.fill(ctx, base); err != nil {
		return nil, err
	}
	if err := c.start(ctx, branch, commit, base); err != nil {
		return nil, err
	}
	if err := c.checkOut(ctx, commit); err != nil {
		return nil, err
	}
	modules := map[string]module{}
	if err := c.fillSubmodules(ctx, base, modules); err != nil {
		return nil, err
	}
	included, err := c.copyIncluded(ctx)
	return checkout, errors.Join(err, c.configure(included, moduleSettings(modules)...))
}

// Run runs a script in the checkout, within the repo's time limit.
func (c *Checkout) Run(ctx context.Context, command string, live func(text []byte)) (sandbox.Result, error) {
	return c.run(ctx, sandbox.Script{Text: command, Live: live})
}

func (c *clone) run(ctx context.Context, script sandbox.Script) (sandbox.Result, error) {
	script.Timeout, script.Locks = c.repo.Timeout, c.git.Locks
	result, err := c.repo.shell.Run(ctx, c.site, script)
	if err != nil {
		return result, RepoError{err}
	}
	return result, nil
}

// Close removes the checkout. If that fails, the slot's next user tries again.
func (c *Checkout) Close() { _ = errors.Join(c.root.Close(), removeAll(c.site.Dir), c.lock.Close()) }

// takeSlot locks and empties the first folder for checks that is free. Build caches go by path, so the same few are used again.
func (r *Repo) takeSlot() (string, *os.File, error) {
	for slot := 0; ; slot++ {
		dir := filepath.Join(r.Dir, "checks", fmt.Sprint(slot))
		lock, err := TryLock(dir + ".lock")
		if errors.Is(err, ErrLocked) {
			continue
		} else if err != nil {
			return "", nil, err
		}
		if !r.site(dir, checksHome).Mounts() {
			dir = Ordinary(dir, r.variable("HOME"))
		}
		if err := removeAll(dir); err != nil {
			return "", nil, errors.Join(err, lock.Close())
		}
		return dir, lock, nil
	}
}

// Ordinary returns a folder of Board's if tools will treat its path as any other, and else one to use in its place.
// Many pass over what is under a dot-folder, or break on a space.
func Ordinary(dir, home string) string {
	plain := regexp.MustCompile(`^(/[\w@+-][\w.@+-]*)+$`)
	if plain.MatchString(dir) {
		return dir
	}
	top := filepath.Join(home, "board-workspaces")
	if !plain.MatchString(top) {
		top = fmt.Sprint("/var/tmp/board-workspaces-", os.Getuid())
	}
	parent := filepath.Dir(dir)
	return filepath.Join(top, filepath.Base(parent)+"-"+shortHash(parent), filepath.Base(dir))
}

// Replay applies the difference from base to head onto another commit, as git would for the person, and returns the
// files that result. With conflicts, those files have git's markers.
func (r *Repo) Replay(ctx context.Context, onto, base, head string) (tree string, conflicts []string, err error) {
	if onto == base {
		tree, err = r.Store.Tree(ctx, head)
		return tree, nil, err
	}
	ours, theirs, err := r.Store.Fork(ctx, base, onto, head)
	if err != nil {
		return "", nil, err
	}
	if bare, err := r.mergesBare(ctx, onto, base, head); err != nil {
		return "", nil, err
	} else if bare {
		return r.Store.MergeTrees(ctx, ours, theirs)
	}
	// Git reads attributes from a checkout, and a merge driver is a program that must run in the sandbox.
	c, err := r.CheckOut(ctx, ours, onto)
	if err != nil {
		return "", nil, err
	}
	defer c.Close()
	if err := errors.Join(r.fill(ctx, base), r.fill(ctx, head)); err != nil {
		return "", nil, err
	}
	if tree, conflicts, err = c.git.MergeTrees(ctx, ours, theirs); err != nil {
		return "", nil, err
	}
	merged, err := c.git.NewCommit(ctx, tree, "Merged", ours)
	if err != nil {
		return "", nil, err
	}
	return tree, conflicts, r.take(ctx, c.git, merged, ours)
}

// mergesBare reports whether no attribute can bear on a merge: the two sides change different files, or there are none.
func (r *Repo) mergesBare(ctx context.Context, onto, base, head string) (bool, error) {
	ours, err := r.Store.Diff(ctx, "diff-tree", base, onto)
	if err != nil {
		return false, err
	}
	theirs, err := r.Store.Diff(ctx, "diff-tree", base, head)
	changed, overlap := pathsOf(ours), false
	for _, entry := range theirs {
		overlap = overlap || changed[entry.Path]
	}
	return !overlap || !r.hasAttribute(ctx, onto, "") && !strings.Contains(configText(r.Person.Config(ctx, mergeSettings)), "driver"), err
}

func pathsOf(entries []git.Entry) map[string]bool {
	paths := map[string]bool{}
	for _, entry := range entries {
		paths[entry.Path] = true
	}
	return paths
}
