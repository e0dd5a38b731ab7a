package workspace

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"
)

func (w *Workspace) branchRef() string { return "refs/heads/" + Branch(w.card.ID) }

// configureWork is configure for a worker. Its commits run no hook, since those are for finished work.
func (w *Workspace) configureWork() error {
	return w.configureWith(slices.Sorted(maps.Keys(w.record.Setup.Made)), [2]string{"core.hooksPath", os.DevNull})
}

func (w *Workspace) configureWith(ignored []string, extra ...[2]string) error {
	identity := [][2]string{{"user.name", w.card.Agent}, {"user.email", w.card.Agent + AgentDomain}}
	return w.configure(append(slices.Sorted(maps.Keys(w.record.Included)), ignored...), slices.Concat(identity, moduleSettings(w.record.Modules), extra)...)
}

// startGit makes git's folder anew, at the work that was last saved.
func (w *Workspace) startGit(ctx context.Context) error {
	if err := w.start(ctx, Branch(w.card.ID), w.record.Head, w.record.Base); err != nil {
		return err
	}
	return errors.Join(putText(w.root, ".git/"+w.branchRef(), w.record.Head+"\n"), w.configureWork())
}

// tidyGit undoes whatever a worker or a crash has done to the way that git behaves here. No process of an earlier run
// is left, so any lock is a stale one.
func (w *Workspace) tidyGit(ctx context.Context) error {
	for _, folder := range []string{".git", ".git/objects", ".git/refs", ".git/refs/heads"} {
		if !isFolderIn(w.root, folder) {
			return w.rebuild(ctx)
		}
	}
	removeGitLocks(w.root, ".git")
	if w.configureWork() != nil || w.git.Do(ctx, "rev-parse", "--git-dir") != nil {
		return w.rebuild(ctx)
	}
	return w.undoBusy(ctx)
}

// undoBusy puts the files back, if Board was cut off while it changed them.
func (w *Workspace) undoBusy(ctx context.Context) error {
	if !w.record.Busy {
		return nil
	}
	w.record.Conflicts, w.record.Setup.Passed, w.record.Setup.Before, w.record.Setup.After = nil, "", "", ""
	return w.busy(ctx, func() error {
		if err := errors.Join(w.repo.provide(ctx, w.record.Head), w.pointAt(ctx, w.record.Head)); err != nil {
			return err
		}
		return errors.Join(w.git.Do(ctx, "reset", "--quiet", "--hard", "--no-recurse-submodules"), w.git.Do(ctx, "clean", "--quiet", "--force", "-d"))
	})
}

// isAtSavedWork tells, with no start of git, that HEAD is on the card's branch and that this has not moved. If the branch
// is packed, it says no.
func (w *Workspace) isAtSavedWork() bool {
	return readPlain(w.root, ".git/HEAD") == "ref: "+w.branchRef()+"\n" && readPlain(w.root, ".git/"+w.branchRef()) == w.record.Head+"\n"
}

// pointAt puts the card's branch at a commit, and HEAD on that branch. It leaves the index and the files alone.
func (w *Workspace) pointAt(ctx context.Context, commit string) error {
	if err := w.git.Do(ctx, "update-ref", "--no-deref", w.branchRef(), commit); err != nil {
		return err
	} else if readPlain(w.root, ".git/HEAD") == "ref: "+w.branchRef()+"\n" {
		return nil
	}
	return w.git.Do(ctx, "symbolic-ref", "HEAD", w.branchRef())
}

// repair mends a damaged git, and reports whether it found any damage.
func (w *Workspace) repair(ctx context.Context) (damaged bool, err error) {
	packer := w.git.Lines("\n", []string{"HEAD", "^" + w.record.Base})
	switch {
	case packer.Do(ctx, "pack-objects", "--quiet", "--revs", "--local", "--stdout") != nil, w.git.Do(ctx, "rev-list", "--quiet", "--no-walk", "--all") != nil:
		return true, w.rebuild(ctx)
	case w.git.Do(ctx, "ls-files") != nil, w.git.Do(ctx, "write-tree") != nil && !w.hasUnmerged(ctx):
		return true, errors.Join(w.root.RemoveAll(".git/index"), w.git.Do(ctx, "read-tree", "HEAD"))
	}
	return false, nil
}

// rebuild replaces git's folder, and keeps the files as they are. The old folder is put aside, where a person can look.
func (w *Workspace) rebuild(ctx context.Context) error {
	if ctx.Err() != nil {
		return ctx.Err() // Git failed because it was stopped.
	}
	news := "The workspace's git was damaged, and has been made again. Its files are as they were, but commits, branches and stashes " +
		"that were made since its work was last saved are not in it."
	if isFolderIn(w.root, ".git") && !w.record.Busy {
		aside := filepath.Join(filepath.Dir(w.site.Dir), fmt.Sprintf("damaged-%s-%d.git", w.card.ID, time.Now().UnixNano()))
		if err := os.Rename(filepath.Join(w.site.Dir, ".git"), aside); err != nil {
			return err
		}
		news += " The old folder is at " + aside + "."
	}
	if err := w.root.RemoveAll(".git"); err != nil {
		return err
	}
	if err := w.startGit(ctx); err != nil {
		return err
	}
	if !w.record.Busy {
		w.News, w.record.Setup.Passed = append(w.News, news), ""
	}
	if err := w.git.Do(ctx, "read-tree", "HEAD"); err != nil {
		return err
	}
	return w.undoBusy(ctx)
}
