// Package workspace keeps a lane's copies of a person's repository: a store, a workspace for each card, and clean
// checkouts for checks. docs/repos.md is its manual.
//
// The store is a bare repository of Board's own. It fetches from and pushes to the repo's home, which is its remote or
// else the person's repository. Workspaces and checkouts are clones that borrow the store's objects. A worker controls
// all that is in its clone, so git runs there only in the sandbox, and what Board must remember is kept outside it.
package workspace

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agentboard/cmd/internal/work/git"
	"agentboard/cmd/internal/work/sandbox"
)

// DefaultTimeout bounds the setup, each check, and the commit hooks.
const DefaultTimeout = 30 * time.Minute

// AgentDomain ends the address of each commit that an agent, or Board itself, has made.
const AgentDomain = "@board.invalid"

// Spec is a repo as board.yaml gives it. Its paths are absolute.
type Spec struct {
	Name, Path, Base, Remote, Setup string
	Timeout                         time.Duration
	// Reach is what its workers, its setup and its checks get beside their checkout.
	Reach sandbox.Reach
	// Unconfined runs the setup and the checks with no sandbox.
	Unconfined bool
}

// Repo is safe for concurrent use, also by several processes.
type Repo struct {
	Spec
	// Person runs git in the person's repository, and Store in Board's own.
	Person, Store git.Git
	// Dir holds all that Board keeps for the repo.
	Dir string

	shell             sandbox.Shell
	gitDir, format    string
	fetchURL, pushURL string
	// partial says that the person's repository lacks objects, which it fetches when it needs them.
	partial bool
}

// Open checks that a repo can be worked in, and readies its folder under state.
func Open(ctx context.Context, spec Spec, state string, environ []string, shell sandbox.Shell) (*Repo, error) {
	r := &Repo{Spec: spec, shell: shell, Person: git.In(spec.Path, environ)}
	if err := r.findPerson(ctx); err != nil {
		return nil, err
	}
	if err := r.findFolder(ctx, filepath.Join(state, "repos")); err != nil {
		return nil, err
	}
	if err := r.openStore(ctx, environ); err != nil {
		return nil, err
	}
	if err := r.fetchPersons(ctx); err != nil {
		return nil, err
	}
	base, err := r.Sync(ctx)
	if err != nil {
		return nil, err
	}
	if _, _, err := r.Store.MergeTrees(ctx, base, base); err != nil {
		return nil, fmt.Errorf("merging needs git 2.38 or later: %w", err)
	}
	return r, nil
}

// Mark writes the repo's name in the person's repository, so that a card which is made there gets it.
func (s Spec) Mark(ctx context.Context, environ []string) {
	if person := git.In(s.Path, environ); person.Setting(ctx, git.Mark, "--local") != s.Name {
		_ = person.Do(ctx, "config", "--local", git.Mark, s.Name) // The preflight says what is wrong with the repository.
	}
}

func (r *Repo) findPerson(ctx context.Context) error {
	if info, err := os.Stat(r.Path); err != nil || !info.IsDir() {
		return fmt.Errorf("its path, %s, is not a folder", r.Path)
	}
	found, err := r.Person.Run(ctx, "rev-parse", "--show-object-format", "--path-format=absolute", "--git-common-dir")
	if err != nil {
		return fmt.Errorf("%s is not a git repository: %w", r.Path, err)
	}
	r.format, r.gitDir, _ = strings.Cut(found, "\n")
	if top, err := r.Person.Run(ctx, "rev-parse", "--show-toplevel"); err == nil {
		r.Path, r.Person.Dir = top, top
	}
	if r.Person.Do(ctx, "check-ref-format", "refs/heads/"+r.Base) != nil {
		return fmt.Errorf("its base, %q, is not a branch's name", r.Base)
	}
	if r.Remote == "" {
		r.fetchURL, r.pushURL = r.gitDir, r.gitDir
		return nil
	}
	if r.fetchURL, r.pushURL = r.remoteURL(ctx, r.Remote), r.remoteURL(ctx, r.Remote, "--push"); r.fetchURL == "" {
		return fmt.Errorf("%s has no remote %q", r.Path, r.Remote)
	}
	return nil
}

// remoteURL is the address of one of the person's remotes, or "" if they have none of that name.
func (r *Repo) remoteURL(ctx context.Context, name string, options ...string) string {
	url, err := r.Person.Run(ctx, slices.Concat([]string{"remote", "get-url"}, options, []string{"--", name})...)
	if err == nil && !strings.Contains(url, ":") && !filepath.IsAbs(url) {
		return filepath.Join(r.Path, url)
	}
	return url
}

// findFolder chooses the repo's folder. A file there names the repository that it serves, so that the folder of one
// which has moved is found again.
func (r *Repo) findFolder(ctx context.Context, repos string) error {
	prefix := filepath.Base(r.Name) + "-"
	var own, orphan string
	entries, _ := os.ReadDir(repos) // There are none at first.
	for _, entry := range entries {
		if hash, ok := strings.CutPrefix(entry.Name(), prefix); !ok || strings.Contains(hash, "-") {
			continue
		}
		dir := filepath.Join(repos, entry.Name())
		switch serves, _ := os.ReadFile(filepath.Join(dir, "repository")); { // Version 2 wrote no such file.
		case string(serves) == r.gitDir, len(serves) == 0 && entry.Name() == prefix+shortHash(r.gitDir):
			own = dir
		case !exists(string(serves)) && r.sharesHistory(ctx, filepath.Join(dir, "store.git")):
			orphan = dir
		}
	}
	r.Dir = cmp.Or(own, orphan)
	for seed := r.gitDir; r.Dir == ""; seed += "+" {
		if dir := filepath.Join(repos, prefix+shortHash(seed)); !exists(filepath.Join(dir, "repository")) {
			r.Dir = dir
		}
	}
	for _, name := range []string{"cards", "records", "checks"} {
		if err := os.MkdirAll(filepath.Join(r.Dir, name), 0o700); err != nil {
			return err
		}
	}
	return WriteFile(filepath.Join(r.Dir, "repository"), []byte(r.gitDir))
}

// sharesHistory reports whether a store's base begins with a commit that the person's repository has.
func (r *Repo) sharesHistory(ctx context.Context, store string) bool {
	first, err := r.Person.With("GIT_DIR="+store).Run(ctx, "rev-list", "--max-parents=0", "--max-count=1", baseRef)
	return err == nil && r.Person.Commit(ctx, first) != ""
}

// Home names where the base and the cards' branches are, for a message.
func (r *Repo) Home() string { return cmp.Or(r.Remote, r.Path) }

// URL is the remote's address, less any login.
func (r *Repo) URL() string { return git.WithoutLogins(r.fetchURL) }

// Branch is where a card's work is.
func Branch(card string) string { return "board/" + card }

// RepoError is trouble that would meet every card of the repo.
type RepoError struct{ error }

func (e RepoError) Unwrap() error { return e.error }

// RepoErrorf makes a RepoError.
func RepoErrorf(format string, args ...any) error { return RepoError{fmt.Errorf(format, args...)} }

// WorkError says what a worker must mend before its work can be taken, in words for the worker.
type WorkError string

func (e WorkError) Error() string { return string(e) }

func isWorkError(err error) bool {
	_, ok := errors.AsType[WorkError](err)
	return ok
}

func shortHash(text string) string { return fmt.Sprintf("%.4x", sha256.Sum256([]byte(text))) }
