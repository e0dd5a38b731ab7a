package workspace

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agentboard/cmd/internal/work/git"
)

// inScratchFolder gives a job the store's git with an empty folder for its files, and an index of its own.
func (r *Repo) inScratchFolder(job func(git.Git) error) error {
	dir, err := os.MkdirTemp(filepath.Join(r.Dir, "cards"), "new-") // If the lane is killed, Tidy removes it.
	if err != nil {
		return RepoError{err}
	}
	defer os.RemoveAll(dir)
	store := r.Store.With("GIT_WORK_TREE="+dir, "GIT_INDEX_FILE="+filepath.Join(dir, "index")).
		Set("core.excludesFile", os.DevNull).Set("core.sparseCheckout", "false").Set("core.splitIndex", "false")
	store.Dir = dir
	return job(store)
}

// Matching lists the paths that differ between two commits, and that some lines in the form of .gitignore name. Case
// does not count, since it does not on every disk.
func (r *Repo) Matching(ctx context.Context, patterns []string, from, to string) ([]git.Entry, error) {
	if len(patterns) == 0 {
		return nil, nil
	}
	changed, err := r.Store.Diff(ctx, "diff-tree", from, to)
	if err != nil || len(changed) == 0 {
		return nil, err
	}
	var paths []string
	for _, entry := range changed {
		paths = append(paths, "./"+entry.Path) // Otherwise git would give a colon at its start a meaning.
	}
	matches := map[string]bool{}
	err = r.inScratchFolder(func(store git.Git) error {
		if err := os.WriteFile(filepath.Join(store.Dir, ".gitignore"), []byte(strings.Join(patterns, "\n")), 0o600); err != nil {
			return RepoError{err}
		}
		named, err := store.Set("core.ignoreCase", "true").Lines("\x00", paths).List(ctx, "check-ignore", "--no-index", "-z", "--stdin")
		for _, path := range named {
			matches[path] = true
		}
		if git.ExitedWith(err, 1) {
			return nil
		}
		return err
	})
	return slices.DeleteFunc(changed, func(e git.Entry) bool { return !matches["./"+e.Path] }), err
}

// Undo returns a commit on top of another, in which some paths of a diff are as they were before it.
func (r *Repo) Undo(ctx context.Context, commit string, changed []git.Entry) (undone string, err error) {
	var entries []git.Entry
	for _, entry := range changed {
		entries = append(entries, git.Entry{Path: entry.Path, Mode: entry.OldMode, ID: entry.OldID})
	}
	// Removals come first, since a file may have taken the place of a folder.
	slices.SortFunc(entries, func(a, b git.Entry) int { return cmp.Compare(a.Mode, b.Mode) })
	err = r.inScratchFolder(func(store git.Git) error {
		if err := store.Do(ctx, "read-tree", "--no-recurse-submodules", commit); err != nil {
			return err
		}
		if err := store.Stage(ctx, entries); err != nil {
			return err
		}
		tree, err := store.Run(ctx, "write-tree", "--missing-ok")
		if err == nil {
			undone, err = store.NewCommit(ctx, tree, "Put the protected files back", commit)
		}
		return err
	})
	return undone, err
}
