package workspace

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// ErrMoved says that a branch was not where the caller had last seen it, and so was left alone.
var ErrMoved = errors.New("the branch has moved meanwhile")

// RefusedError says that the repo's home would not take a commit, and why.
type RefusedError string

func (e RefusedError) Error() string { return string(e) }

// PushBranch moves a card's branch from one commit, or from none, to another.
func (r *Repo) PushBranch(ctx context.Context, card, from, to string) error {
	if from == to {
		return nil
	}
	if err := r.move(ctx, Branch(card), from, to); err != nil {
		return err
	}
	return r.writeStore(ctx, r.Store, "update-ref", pushedRefs+card, to)
}

// DropBranch deletes a card's branch, if it is still at a commit that has landed. One that stays does no harm.
func (r *Repo) DropBranch(ctx context.Context, card, landed string) {
	_ = r.push(ctx, Branch(card), landed, "")
}

// push is a compare-and-swap. Git's porcelain output tells a refusal from a home that did not answer.
func (r *Repo) push(ctx context.Context, branch, from, to string) error {
	ref := "refs/heads/" + branch
	out, err := r.Store.Run(ctx, "push", "--porcelain", "--no-follow-tags", "--recurse-submodules=no", "--signed=no",
		"--force-with-lease="+ref+":"+from, "--", r.pushURL, to+":"+ref)
	if err == nil {
		return nil
	}
	_, rejection, rejected := strings.Cut(out, "\n!\t")
	if !rejected {
		return RepoErrorf("%s cannot be pushed to: %w", r.Home(), err)
	}
	now, lookErr := r.Store.Run(ctx, "ls-remote", "--", r.pushURL, ref)
	if at, _, _ := strings.Cut(now, "\t"); lookErr == nil && at != from {
		return ErrMoved
	}
	_, reason, _ := strings.Cut(strings.TrimSuffix(rejection, "\nDone"), "\t")
	if r.Remote == "" && r.isBeingRewritten(branch) {
		return RefusedError(fmt.Sprintf("%s is being rebased in %s. It moves once you have finished that.", branch, r.Path))
	}
	return RefusedError(fmt.Sprintf("%s refused to move %s: %s\n%v", r.Home(), branch, reason, err))
}

func (r *Repo) isBeingRewritten(branch string) bool {
	return slices.ContainsFunc([]string{"rebase-merge", "rebase-apply"}, func(dir string) bool {
		return readText(filepath.Join(r.gitDir, dir, "head-name")) == "refs/heads/"+branch+"\n"
	})
}

// CanPush says why the repo's home would take no branch from here, or returns nil. It changes nothing there.
func (r *Repo) CanPush(ctx context.Context, base string) error {
	if err := r.Store.Do(ctx, "push", "--dry-run", "--force", "--no-follow-tags", "--signed=no", "--", r.pushURL, base+":refs/heads/"+Branch("trial")); err != nil {
		return RepoErrorf("%s cannot be pushed to: %w", r.Home(), err)
	}
	return nil
}

// Advance moves the base from one commit to a later one.
func (r *Repo) Advance(ctx context.Context, from, to string) error {
	return r.move(ctx, r.Base, from, to)
}

// move moves a branch at the repo's home. Where the person has it checked out, their files move with it, and an edit
// of theirs that is in the way makes it refuse.
func (r *Repo) move(ctx context.Context, branch, from, to string) error {
	if err := r.sendLargeFiles(ctx, to, from); err != nil {
		return err
	}
	checkout := r.Person
	var err error
	if checkout.Dir, err = r.checkoutOf(ctx, branch); err != nil {
		return err
	} else if checkout.Dir == "" {
		return r.push(ctx, branch, from, to)
	}
	if err := checkout.Do(ctx, "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--recurse-submodules=no", "--", r.storeDir(), to); err != nil {
		return RepoErrorf("%s cannot take the commit: %w", checkout.Dir, err)
	}
	if now, _ := checkout.Run(ctx, "rev-parse", "HEAD", "--symbolic-full-name", "HEAD"); now != from+"\nrefs/heads/"+branch {
		return ErrMoved
	}
	// Once begun, it must not be stopped with half the files written.
	err = checkout.Do(context.WithoutCancel(ctx), "merge", "--quiet", "--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore", to)
	switch {
	case err == nil:
		return nil
	case checkout.Commit(ctx, "refs/heads/"+branch) != from:
		return ErrMoved
	}
	return RefusedError(fmt.Sprintf("%s is checked out in %s, where git cannot move it. Commit or stash what is in the way.\n%v", branch, checkout.Dir, err))
}

// checkoutOf is the person's folder that has a branch checked out, if there is one and no remote.
func (r *Repo) checkoutOf(ctx context.Context, branch string) (string, error) {
	if r.Remote != "" {
		return "", nil
	}
	lines, err := r.Person.List(ctx, "worktree", "list", "--porcelain", "-z")
	var folder string
	for _, line := range lines {
		if path, ok := strings.CutPrefix(line, "worktree "); ok {
			folder = path
		} else if line == "branch refs/heads/"+branch && exists(folder) {
			if filepath.Clean(folder) == r.gitDir { // Git lists a checkout whose git folder is kept apart, as a submodule's is, by that folder.
				folder = r.Path
			}
			return folder, nil
		}
	}
	return "", err
}

// Edits sums up what the person has not committed where they have the base checked out. It is empty if they have not.
func (r *Repo) Edits(ctx context.Context) string {
	checkout := r.Person.With("GIT_OPTIONAL_LOCKS=0")
	if checkout.Dir, _ = r.checkoutOf(ctx, r.Base); checkout.Dir == "" { // Moving the base says what is wrong.
		return ""
	}
	status, _ := checkout.Run(ctx, "status", "--porcelain=v2", "--branch")
	return shortHash(status)
}

// Upstream names the branch that the base follows, if that has commits which the base lacks and workspaces therefore do too.
func (r *Repo) Upstream(ctx context.Context) (name string, ahead bool) {
	remote, ref := r.Person.Setting(ctx, "branch."+r.Base+".remote"), r.Person.Setting(ctx, "branch."+r.Base+".merge")
	if r.Remote != "" || remote == "" || ref == "" {
		return "", false
	}
	tip := r.Person.Commit(ctx, r.Base+"@{upstream}")
	asking, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	if listed, err := r.Person.Run(asking, "ls-remote", "--exit-code", "--", remote, ref); err == nil { // Offline, the last fetch tells.
		tip, _, _ = strings.Cut(listed, "\t")
	}
	return remote + "/" + strings.TrimPrefix(ref, "refs/heads/"), tip != "" && !r.Person.Contains(ctx, "refs/heads/"+r.Base, tip)
}
