package workspace

import (
	"context"
	"errors"
	"fmt"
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
	// HEAD is in a history of its own, as after `git init`. Its files are then the work.
	if branch == "" || branch == head {
		branch = w.record.Head
	}
	return errors.Join(w.root.RemoveAll(".git/"+w.branchRef()), w.pointAt(ctx, branch))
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
	if err := w.git.Do(ctx, "add", "--all"); err != nil {
		return err
	}
	return w.git.Stage(ctx, unmoved)
}

// absorbRepositories turns each repository that was made in a subfolder, as scaffolders do, into ordinary files. Git
// would commit only a link to it. It returns the links that remain, which are submodules.
func (w *Workspace) absorbRepositories(ctx context.Context) (links []git.Entry, err error) {
	index, err := w.git.Index(ctx)
	if err != nil {
		return nil, err
	}
	var stray []git.Entry
	for _, entry := range index {
		if entry.Mode != git.ModeSubmodule {
			continue
		}
		if isFolderIn(w.root, entry.Path+"/.git") && !w.isSubmodule(ctx, entry.Path) {
			stray = append(stray, git.Entry{Path: entry.Path, Mode: git.ModeAbsent, ID: entry.ID})
		} else {
			links = append(links, entry)
		}
	}
	if err := w.git.Stage(ctx, stray); err != nil {
		return nil, err
	}
	for absorbed := true; absorbed && err == nil; { // One may hold another.
		absorbed, err = w.absorbUntracked(ctx)
	}
	return links, err
}

func (w *Workspace) isSubmodule(ctx context.Context, dir string) bool {
	inBase, _ := w.git.Run(ctx, "ls-tree", w.record.Base, "--", dir) // It then prints nothing.
	return strings.HasPrefix(inBase, git.ModeSubmodule) ||
		slices.ContainsFunc(w.git.Config(ctx, `^submodule\..+\.path$`, "--file", ".gitmodules"), func(s [2]string) bool { return s[1] == dir })
}

func (w *Workspace) absorbUntracked(ctx context.Context) (absorbed bool, err error) {
	untracked, err := w.git.List(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	for _, name := range untracked {
		dir, isRepository := strings.CutSuffix(name, "/")
		switch {
		case !isRepository || w.isSubmodule(ctx, dir):
			continue
		case ctx.Err() != nil:
			return false, ctx.Err()
		case !isFolderIn(w.root, dir+"/.git"):
			return false, WorkError(fmt.Sprintf("The folder %s is a worktree of git's. Merge its work into this one, and remove it.", dir))
		}
		aside := ".git/absorbed/" + shortHash(dir)
		if err := errors.Join(w.root.MkdirAll(".git/absorbed", 0o700), w.root.RemoveAll(aside), w.root.Rename(dir+"/.git", aside)); err != nil {
			return false, err
		}
		absorbed = true
	}
	return absorbed, err
}

// leaveOut unstages what is no work of the worker's: the person's included files, what the setup made, and files that
// git only sees as changed because the base has them in another form than its attributes ask for.
func (w *Workspace) leaveOut(ctx context.Context) error {
	changed, err := w.git.Diff(ctx, "diff-index", "--cached", w.record.Base)
	if err != nil {
		return err
	}
	var dropped, edited []git.Entry
	unchanged := w.unchangedSinceSetup()
	for _, entry := range changed {
		old := git.Entry{Path: entry.Path, Mode: entry.OldMode, ID: entry.OldID}
		if entry.OldMode == git.ModeAbsent && (slices.Contains(w.record.Included, entry.Path) || unchanged(entry.Path)) {
			dropped = append(dropped, old)
		} else if entry.IsFile() && entry.Mode == entry.OldMode && !strings.ContainsAny(entry.Path, "\r\n\"") && existsIn(w.root, entry.Path) {
			edited = append(edited, old)
		}
	}
	if len(edited) > 0 && !slices.ContainsFunc(changed, func(e git.Entry) bool { return path.Base(e.Path) == ".gitattributes" }) {
		var names []string
		for _, entry := range edited {
			names = append(names, entry.Path)
		}
		raw, err := w.git.Lines("\n", names).Run(ctx, "hash-object", "--no-filters", "--stdin-paths")
		if err != nil {
			return err
		}
		for i, id := range strings.Fields(raw) {
			if id == edited[i].ID {
				dropped = append(dropped, edited[i])
			}
		}
	}
	return w.git.Stage(ctx, dropped)
}

// LeavesOut reports whether a path is one of those that the person or the setup put in the workspace.
func (w *Workspace) LeavesOut(path string) bool {
	return slices.Contains(w.record.Included, path) || w.record.Setup.madeAt(path) != ""
}
