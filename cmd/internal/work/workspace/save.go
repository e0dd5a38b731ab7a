package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"agentboard/cmd/internal/work/git"
)

// CardTrailer marks each commit that Board makes of a card's work.
const CardTrailer = "Board-Card"

// Save commits whatever the worker has left, and takes in what has been pushed to the card's branch as of the last Sync.
// The result is Head, which descends from Base and from all that was ever pushed.
func (w *Workspace) Save(ctx context.Context) error {
	if err := w.commitWork(ctx); err != nil {
		return err
	}
	return w.catchUp(ctx)
}

// commitWork makes the files that are there the head of the card's branch. It repairs a git that proves to be damaged.
func (w *Workspace) commitWork(ctx context.Context) error {
	if err := w.tidyGit(ctx); err != nil {
		return err
	}
	err := w.commitFiles(ctx)
	if _, failed := errors.AsType[*git.Error](err); failed && ctx.Err() == nil {
		if damaged, repairErr := w.repair(ctx); repairErr != nil {
			return repairErr
		} else if damaged {
			err = w.commitFiles(ctx)
		}
	}
	if _, failed := errors.AsType[*git.Error](err); failed && ctx.Err() == nil && !errors.As(err, new(RepoError)) {
		return WorkError(fmt.Sprintf("Git cannot commit what is in the workspace:\n%v", err))
	}
	return err
}

func (w *Workspace) commitFiles(ctx context.Context) error {
	for _, step := range []func(context.Context) error{w.refuseUnfinished, w.returnToBranch, w.revealEdits, w.stageFiles, w.leaveOut, w.undoSetupEdits} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	same, err := w.git.Is(ctx, "diff-index", "--cached", "--quiet", "--ignore-submodules=none", "HEAD")
	if err == nil && (!same || existsIn(w.root, ".git/MERGE_HEAD")) {
		err = w.git.Input(strings.NewReader(w.message())).Do(ctx, "commit", "--quiet", "--no-verify", "--allow-empty", "--cleanup=whitespace", "--file=-")
	}
	if err != nil {
		return err
	}
	w.record.Conflicts = nil
	return w.checkpoint(ctx)
}

func (w *Workspace) message() string {
	return fmt.Sprintf("%s\n\n%s: %s\n", w.card.Title, CardTrailer, w.card.ID)
}

// checkpoint puts HEAD in the store.
func (w *Workspace) checkpoint(ctx context.Context) error {
	head, err := w.git.Run(ctx, "rev-parse", "--verify", "HEAD^{commit}")
	if err != nil {
		return err
	}
	if head != w.record.Head {
		if err := w.keep(ctx, head); err != nil {
			return err
		}
		if err := w.repo.writeStore(ctx, w.repo.Store, "update-ref", savedRefs+w.card.ID, head); err != nil {
			return RepoError{err}
		}
		w.record.Head = head
	}
	return w.remember(ctx)
}

// keep copies a commit and its large files into the store.
func (w *Workspace) keep(ctx context.Context, commit string) error {
	if err := w.takeLargeFiles(); err != nil {
		return err
	}
	return w.repo.take(ctx, w.git, commit, w.record.Base)
}

// refuseUnfinished refuses files that are only a step on the way to something.
func (w *Workspace) refuseUnfinished(ctx context.Context) error {
	for name, operation := range map[string]string{"rebase-merge": "rebase", "rebase-apply": "rebase or `git am`", "sequencer": "cherry-pick or revert", "BISECT_LOG": "bisection"} {
		if existsIn(w.root, ".git/"+name) {
			return WorkError(fmt.Sprintf("A %s is under way in the workspace. Finish it, or abort it.", operation))
		}
	}
	open, err := w.openConflicts(ctx)
	if err == nil && len(open) > 0 {
		return WorkError("These files have conflicts. Resolve each, and `git add` or `git rm` it:" + Listed(open))
	}
	return err
}

// returnToBranch puts the card's branch where the worker has left HEAD. What the branch had is merged in afterwards.
func (w *Workspace) returnToBranch(ctx context.Context) error {
	if w.isAtSavedWork() {
		return nil
	}
	head, branch := w.git.Commit(ctx, "HEAD"), w.git.Commit(ctx, w.branchRef())
	if head != "" && w.git.MergeBase(ctx, head, w.record.Head) != "" {
		if branch != "" && !w.git.Contains(ctx, head, branch) {
			if err := w.keep(ctx, branch); err != nil {
				return err
			}
			w.record.Wanted = append([]string{branch}, w.record.Wanted...)
			if err := w.remember(ctx); err != nil {
				return err
			}
		}
		return w.pointAt(ctx, head)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if branch != "" && branch != head && w.git.MergeBase(ctx, branch, w.record.Head) != "" {
		return WorkError(fmt.Sprintf("HEAD is on a history of its own, and a card can only change %s. Go back to the branch %s.", w.repo.Base, Branch(w.card.ID)))
	}
	// The card's branch is gone, as after `git init`. The files are then the work.
	return errors.Join(w.root.RemoveAll(".git/"+w.branchRef()), w.pointAt(ctx, w.record.Head))
}

// revealEdits clears the marks with which git is told to overlook a file. A file that is only sparse is not deleted.
func (w *Workspace) revealEdits(ctx context.Context) error {
	lines, err := w.git.List(ctx, "ls-files", "-v", "-z")
	var marked, sparse []string
	for _, line := range lines {
		if mark, name := line[0], line[2:]; strings.IndexByte("hsS", mark) >= 0 {
			if marked = append(marked, name); mark != 'h' && !existsIn(w.root, name) {
				sparse = append(sparse, name)
			}
		}
	}
	if err != nil || len(marked) == 0 {
		return err
	}
	return errors.Join(
		w.git.Lines("\x00", marked).Do(ctx, "update-index", "--no-assume-unchanged", "-z", "--stdin"),
		w.git.Lines("\x00", marked).Do(ctx, "update-index", "--no-skip-worktree", "-z", "--stdin"),
		w.git.Lines("\x00", sparse).Do(ctx, "checkout-index", "-z", "--stdin"))
}

// stageFiles adds every file. A submodule that the worker has not moved keeps the commit that the index gives it.
func (w *Workspace) stageFiles(ctx context.Context) error {
	links, err := w.absorbRepositories(ctx)
	if err != nil {
		return err
	}
	unmoved := slices.DeleteFunc(links, func(link git.Entry) bool {
		return !existsIn(w.root, link.Path+"/.git") || at(w.git, path.Join(w.git.Dir, link.Path)).Commit(ctx, "HEAD") != w.record.Modules[link.Path].Commit
	})
	edited, err := w.git.Diff(ctx, "diff-files", "--diff-filter=M")
	if err != nil {
		return err
	}
	edited = slices.DeleteFunc(edited, func(e git.Entry) bool { return !e.IsFile() })
	if err := w.applyStagedModes(ctx, edited); err != nil {
		return err
	}
	untouched, err := w.untouched(ctx, edited)
	if err != nil {
		return err
	}
	if err := w.git.Do(ctx, "add", "--all"); err != nil {
		return err
	}
	return w.git.Stage(ctx, append(unmoved, untouched...))
}

// applyStagedModes gives a file the mode that the worker has set only in git, as `git add --chmod` does.
func (w *Workspace) applyStagedModes(ctx context.Context, edited []git.Entry) error {
	if !slices.ContainsFunc(edited, func(e git.Entry) bool { return e.Mode != e.OldMode }) {
		return nil
	}
	staged, err := w.git.Diff(ctx, "diff-index", "--cached", w.record.Head)
	for _, entry := range staged {
		at := slices.IndexFunc(edited, func(e git.Entry) bool { return e.Path == entry.Path && e.Mode != e.OldMode })
		if executable := entry.Mode == git.ModeExecutable; at >= 0 && executable != (entry.OldMode == git.ModeExecutable) {
			edited[at].Mode = entry.Mode
			err = errors.Join(err, w.root.Chmod(entry.Path, map[bool]fs.FileMode{false: 0o644, true: 0o755}[executable]))
		}
	}
	return err
}

// untouched returns the index's entries for those of some files that still have exactly their bytes. Git sees such a file
// as edited if it was committed in another form than its attributes ask for.
func (w *Workspace) untouched(ctx context.Context, edited []git.Entry) (same []git.Entry, err error) {
	edited = slices.DeleteFunc(edited, func(e git.Entry) bool { return strings.ContainsAny(e.Path, "\r\n\"") })
	var names []string
	for _, entry := range edited {
		names = append(names, entry.Path)
	}
	if len(names) == 0 {
		return nil, nil
	}
	raw, err := w.git.Lines("\n", names).Run(ctx, "hash-object", "--no-filters", "--stdin-paths")
	for i, id := range strings.Fields(raw) {
		if id == edited[i].OldID {
			same = append(same, git.Entry{Path: edited[i].Path, Mode: edited[i].Mode, ID: id})
		}
	}
	return same, err
}
