package workspace

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agentboard/cmd/internal/work/git"
	"agentboard/cmd/internal/work/sandbox"
)

// The repo's two homes. They are apart, so that a worker cannot plant a result for a check to find.
const workHome, checksHome = "work", "checks"

// clone is a repository that borrows the store's objects: a workspace, a checkout for checks, or a submodule of either.
type clone struct {
	repo *Repo
	site sandbox.Site
	// root is its folder. Each file is reached through it, so that no link of a worker's leads the lane elsewhere.
	root *os.Root
	// git runs in the sandbox, on this repository and no other.
	git      git.Git
	settings settings
}

func (r *Repo) site(dir, home string) sandbox.Site {
	return sandbox.Site{
		Dir: dir, Checkout: r.Path, GitDir: r.gitDir, Home: filepath.Join(r.Dir, "homes", home), Reach: r.Reach, Off: r.Unconfined,
		Borrowed: []string{filepath.Join(r.storeDir(), "objects"), filepath.Join(r.storeDir(), "lfs", "objects")},
	}
}

// openClone makes the site's folder if need be, and writes nothing in it. Close the clone's root afterwards.
func (r *Repo) openClone(ctx context.Context, site sandbox.Site, lock *os.File) (*clone, error) {
	if err := errors.Join(os.MkdirAll(site.Dir, 0o700), os.MkdirAll(site.Home, 0o700)); err != nil {
		return nil, RepoError{err}
	}
	wrapper, err := r.shell.Wrapper(site)
	if err != nil {
		return nil, RepoError{err}
	}
	c := &clone{repo: r, site: site, settings: r.settings(ctx)}
	c.git = git.In("", []string{
		"PATH=" + r.variable("PATH"), "HOME=" + os.DevNull, "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_NO_REPLACE_OBJECTS=1",
		"GIT_LITERAL_PATHSPECS=1", "GIT_ALLOW_PROTOCOL=none",
	}).As("Board", "board"+AgentDomain)
	c.git.Wrapper = wrapper
	if lock != nil {
		c.git.Locks = []*os.File{lock}
	}
	c.git = at(c.git, site.Dir)
	c.root, err = os.OpenRoot(site.Dir)
	return c, err
}

// at names a repository outright, so that git never looks for one in the folders above it.
func at(g git.Git, dir string) git.Git {
	g.Dir = dir
	return g.With("GIT_DIR="+filepath.Join(dir, ".git"), "GIT_WORK_TREE="+dir)
}

// within is the clone at a path of this one, whose folder must exist. Close its root afterwards.
func (c *clone) within(path string) (*clone, error) {
	root, err := c.root.OpenRoot(path)
	inner := *c
	inner.root, inner.git = root, at(c.git, filepath.Join(c.git.Dir, path))
	return &inner, err
}

// configure puts back all that decides how git behaves in the clone, whatever has been done to it. Paths in ignored
// are ignored beside the person's own, and extra settings hold over the others.
func (c *clone) configure(ignored []string, extra ...[2]string) (err error) {
	for _, name := range []string{"commondir", "config.worktree", "info/grafts", "info/sparse-checkout", "shallow"} {
		err = errors.Join(err, c.root.RemoveAll(filepath.Join(".git", name)))
	}
	files := map[string]string{
		".git/config":                  configText(slices.Concat(c.settings.config, extra)),
		".git/objects/info/alternates": filepath.Join(c.repo.storeDir(), "objects") + "\n",
		".git/info/exclude":            c.settings.exclude + excludeText(ignored),
		".git/info/attributes":         c.settings.attributes,
		userAttributes:                 c.settings.userAttributes,
	}
	if shallow := readText(filepath.Join(c.repo.storeDir(), "shallow")); shallow != "" {
		files[".git/shallow"] = shallow
	}
	for name, text := range files {
		err = errors.Join(err, putText(c.root, name, text))
	}
	return err
}

// initialize makes git's folder, with these refs, and with head as the content of HEAD. It writes no other file.
func (c *clone) initialize(head string, refs map[string]string) error {
	var packed strings.Builder
	for _, name := range slices.Sorted(maps.Keys(refs)) {
		fmt.Fprintf(&packed, "%s %s\n", refs[name], name)
	}
	return errors.Join(c.root.MkdirAll(".git/refs/heads", 0o700), c.root.MkdirAll(".git/hooks", 0o700), c.configure(nil),
		putText(c.root, ".git/packed-refs", packed.String()), putText(c.root, ".git/HEAD", head+"\n"))
}

// sharedRefs are those that every clone has: the person's tags and remote branches, and the base under its usual names.
func (r *Repo) sharedRefs(ctx context.Context, base string) (map[string]string, error) {
	if err := r.fetchPersons(ctx); err != nil {
		return nil, err
	}
	refs, err := refsOf(ctx, r.Store, "refs/tags/", "refs/remotes/")
	for _, remote := range []string{"origin", r.Remote} {
		if remote != "" {
			refs["refs/remotes/"+remote+"/"+r.Base], refs["refs/remotes/"+remote+"/HEAD"] = base, base
		}
	}
	refs["refs/heads/"+r.Base] = base
	return refs, err
}

// start makes git's folder with a commit on a branch, and the base at its own commit.
func (c *clone) start(ctx context.Context, branch, commit, base string) error {
	refs, err := c.repo.sharedRefs(ctx, base)
	if err != nil {
		return err
	}
	refs["refs/heads/"+branch] = commit
	return c.initialize("ref: refs/heads/"+branch, refs)
}

// checkOut writes the files of the commit that a new clone is at.
func (c *clone) checkOut(ctx context.Context, commit string) error {
	if err := c.repo.provide(ctx, commit); err != nil {
		return err
	}
	return c.git.Do(ctx, "read-tree", "--reset", "-u", "--no-recurse-submodules", commit)
}

// provide gives the store all that a clone needs to check a commit out.
func (r *Repo) provide(ctx context.Context, commit string) error {
	if err := r.fill(ctx, commit); err != nil {
		return err
	}
	return r.fetchLargeFiles(ctx, commit)
}
