package repo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
)

// ErrUnreachable is for a remote that may well answer later.
var ErrUnreachable = errors.New("the remote cannot be reached")

var (
	login   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`://[^/\s]*@`) })
	refusal = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)rejected|denied|authentication failed|could not read username|\b40[13]\b`)
	})
)

// withoutLogins keeps a password in a URL from reaching the board.
func withoutLogins(text string) string { return login().ReplaceAllString(text, "://") }

// Branch is where a card's work is.
func Branch(card string) string { return "board/" + card }

// home names where the branches are, for a message.
func (r *Repo) home() string { return cmp.Or(r.Remote, r.Path) }

// URL is the remote's address, less any login.
func (r *Repo) URL() string { return withoutLogins(r.fetchURL) }

func (r *Repo) troubleWith(doing string, err error) error {
	if r.Remote != "" && !refusal().MatchString(err.Error()) {
		return fmt.Errorf("%w, to %s: %w", ErrUnreachable, doing, err)
	}
	return fmt.Errorf("%s refused to %s: %w", r.home(), doing, err)
}

// fetch returns a branch's commit, or "" if there is no such branch.
func (r *Repo) fetch(ctx context.Context, from, branch, into string) (string, error) {
	commit, err := r.alone(ctx, into, "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--update-shallow", "--recurse-submodules=no",
		"--", from, "+refs/heads/"+branch+":"+into)
	if err != nil && strings.Contains(err.Error(), "couldn't find remote ref") {
		return "", nil
	}
	return commit, err
}

// FetchBase returns the commit that the base points to now.
func (r *Repo) FetchBase(ctx context.Context) (string, error) {
	commit, err := r.fetch(ctx, r.fetchURL, r.Base, "refs/board/base")
	if err != nil {
		return "", r.troubleWith("give its base", err)
	} else if commit == "" {
		return "", fmt.Errorf("%s has no commit on a branch %s; make a first commit there, or name another base", r.home(), r.Base)
	}
	return commit, nil
}

// FetchBranch returns the commit of a card's branch, or "" if it has none.
func (r *Repo) FetchBranch(ctx context.Context, card string) (string, error) {
	commit, err := r.fetch(ctx, r.fetchURL, Branch(card), "refs/board/pushed/"+card)
	if err != nil {
		return "", r.troubleWith("give "+Branch(card), err)
	}
	return commit, nil
}

// Obtain reports whether a commit of a card's is here, after fetching its branch if need be.
func (r *Repo) Obtain(ctx context.Context, card, commit string) (bool, error) {
	if r.has(ctx, commit) {
		return true, nil
	}
	_, err := r.FetchBranch(ctx, card)
	return r.has(ctx, commit), err
}

func (r *Repo) has(ctx context.Context, commit string) bool {
	_, err := r.git(ctx, "cat-file", "-e", "--end-of-options", commit+"^{commit}")
	return err == nil
}

// Contains reports whether a commit is in another's history.
func (r *Repo) Contains(ctx context.Context, later, earlier string) bool {
	_, err := r.git(ctx, "merge-base", "--is-ancestor", "--end-of-options", earlier, later)
	return err == nil
}

// Tree names a commit's files.
func (r *Repo) Tree(ctx context.Context, commit string) (string, error) {
	return r.git(ctx, "rev-parse", "--verify", commit+"^{tree}")
}

// Push sets a card's branch to a commit. With force, that may drop what the branch had.
func (r *Repo) Push(ctx context.Context, card, commit string, force bool) error {
	refspec := commit + ":refs/heads/" + Branch(card)
	if force {
		refspec = "+" + refspec
	}
	if _, err := r.git(ctx, "push", "--quiet", "--", r.pushURL, refspec); err != nil {
		return r.troubleWith("take the branch "+Branch(card), err)
	}
	return nil
}

// DropBranch deletes a card's branch, if it is still at a commit that has landed. One that stays does no harm.
func (r *Repo) DropBranch(ctx context.Context, card, landed string) {
	ref := "refs/heads/" + Branch(card)
	_, _ = r.git(ctx, "push", "--quiet", "--force-with-lease="+ref+":"+landed, "--", r.pushURL, ":"+ref)
}

// Merge makes a commit that merges head into another, and touches no ref. If they conflict it returns the files instead.
func (r *Repo) Merge(ctx context.Context, onto, head, message string) (commit string, conflicts []string, err error) {
	out, err := r.git(ctx, "merge-tree", "--write-tree", "--allow-unrelated-histories", "--name-only", "--no-messages", "-z", onto, head)
	parts := fields(out)
	switch {
	case err != nil && len(parts) > 1:
		return "", parts[1:], nil
	case err != nil:
		return "", nil, err
	}
	commit, err = r.git(ctx, "commit-tree", "-p", onto, "-p", head, "-m", message, parts[0])
	return commit, nil, err
}

// Advance moves the base to a commit that descends from it. It fails if the base has meanwhile moved elsewhere, or if it
// is checked out with edits in the way. It never forces.
func (r *Repo) Advance(ctx context.Context, commit string) error {
	checkout, err := r.checkoutOfBase(ctx)
	if err != nil {
		return err
	}
	if checkout == "" {
		if _, err := r.git(ctx, "push", "--quiet", "--", r.pushURL, commit+":refs/heads/"+r.Base); err != nil {
			return r.troubleWith("move "+r.Base, err)
		}
		return nil
	}
	if _, err := r.alone(ctx, "refs/board/landing", "update-ref", "refs/board/landing", commit); err != nil {
		return err
	}
	if _, err := r.gitIn(ctx, checkout, "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--", r.store, "refs/board/landing"); err != nil {
		return err
	}
	if now, _ := r.gitIn(ctx, checkout, "symbolic-ref", "HEAD"); now != "refs/heads/"+r.Base {
		return fmt.Errorf("%s has just left %s", checkout, r.Base)
	}
	// Once begun, it must not be stopped with half the files written.
	if _, err := r.gitIn(context.WithoutCancel(ctx), checkout, "merge", "--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", commit); err != nil {
		return fmt.Errorf("%s is checked out in %s, where git cannot move it: %w", r.Base, checkout, err)
	}
	return nil
}

// checkoutOfBase is the person's folder that has the base checked out, if there is one and no remote.
func (r *Repo) checkoutOfBase(ctx context.Context) (string, error) {
	if r.Remote != "" {
		return "", nil
	}
	out, err := r.gitIn(ctx, r.Path, "worktree", "list", "--porcelain", "-z")
	var folder string
	for _, line := range fields(out) {
		if path, ok := strings.CutPrefix(line, "worktree "); ok {
			folder = path
		} else if line == "branch refs/heads/"+r.Base {
			return folder, nil
		}
	}
	return "", err
}
