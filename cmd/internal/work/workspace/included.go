package workspace

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"

	"agentboard/cmd/internal/work/git"
)

// IncludeFile names the ignored files, such as .env, that each clone gets a copy of. It is read from the person's checkout.
const IncludeFile = ".worktreeinclude"

// Included lists the person's files that are both ignored and named by IncludeFile.
func (r *Repo) Included(ctx context.Context) ([]string, error) {
	if !exists(filepath.Join(r.Path, IncludeFile)) {
		return nil, nil
	}
	named, err := r.Person.List(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-from="+IncludeFile)
	if err != nil {
		return nil, RepoErrorf("%s cannot be read: %w", IncludeFile, err)
	}
	ignored, err := r.Person.Lines("\x00", named).List(ctx, "check-ignore", "-z", "--stdin")
	if err != nil && !git.ExitedWith(err, 1) {
		return nil, RepoError{err}
	}
	return ignored, nil
}

// Inputs sums up what a check reads beside its commit, so that a result does not outlive a change to that.
func (r *Repo) Inputs(ctx context.Context) (string, error) {
	paths, err := r.Included(ctx)
	sum := sha256.New()
	fmt.Fprintf(sum, "%q %v %v\n", r.Setup, r.Reach, r.Unconfined)
	for _, path := range paths {
		fmt.Fprintf(sum, "%q %q\n", path, readText(filepath.Join(r.Path, path)))
	}
	return fmt.Sprintf("%x", sum.Sum(nil)), err
}

// copyIncluded copies the included files that the clone does not track, and lists them.
func (c *clone) copyIncluded(ctx context.Context) ([]string, error) {
	paths, err := c.repo.Included(ctx)
	if err != nil || len(paths) == 0 {
		return nil, err
	}
	index, err := c.git.Index(ctx)
	if err != nil {
		return nil, err
	}
	tracked := pathsOf(index)
	paths = slices.DeleteFunc(paths, func(path string) bool {
		for dir := path; dir != "."; dir = filepath.Dir(dir) {
			if tracked[dir] { // A link in the place of a folder could lead the copy to a path that is committed.
				return true
			}
		}
		return false
	})
	for _, path := range paths {
		if err := putCopy(c.root, path, filepath.Join(c.repo.Path, path)); err != nil {
			return nil, fmt.Errorf("copy %s, which %s names: %w", path, IncludeFile, err)
		}
	}
	return paths, nil
}
