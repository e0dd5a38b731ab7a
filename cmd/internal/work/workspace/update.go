package workspace

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"agentboard/cmd/internal/work/git"
)

// Update readies the workspace for a run. It saves what the last one left, brings in the card's pushed branch, some
// other commits and the base or its floor, and runs the setup if need be. What it leaves for the worker to mend is in News.
func (w *Workspace) Update(ctx context.Context, base string, others []string) error {
	if !w.isNew {
		if err := w.commitWork(ctx); isWorkError(err) {
			w.News = append(w.News, err.Error())
			return nil
		} else if err != nil {
			return err
		}
	}
	if err := w.warnOfLeftOutEdits(ctx); err != nil {
		return err
	}
	before := w.record.Base
	if w.isNew && (base != before || len(others) > 0) { // The setup does not run while a conflict is open.
		if err := w.furnish(ctx); err != nil {
			return err
		}
	}
	err := w.catchUp(ctx)
	if err == nil {
		err = w.moveBase(ctx, base, others)
	}
	if isWorkError(err) {
		w.News = append(w.News, err.Error())
	} else if err != nil {
		return err
	}
	if !w.isNew || w.record.Base != before {
		if err := w.refreshRefs(ctx); err != nil {
			return err
		}
	}
	return w.furnish(ctx)
}

func (w *Workspace) moveBase(ctx context.Context, base string, others []string) error {
	base, bridge, err := w.repo.MoveBase(ctx, w.card.ID, w.record.Base, base)
	if err != nil {
		return err
	}
	w.record.Base, w.record.Wanted = base, append([]string{bridge}, others...)
	return w.mergeWanted(ctx)
}

// furnish adds what the commit alone does not give: submodules, included files, and the work of the setup.
func (w *Workspace) furnish(ctx context.Context) error {
	if err := w.fillSubmodules(ctx, w.record.Base, w.record.Modules); err != nil {
		return err
	}
	included, err := w.copyIncluded(ctx)
	if err != nil {
		return err
	}
	// A copy stays out of the change even after the person has taken it off their list.
	for _, path := range included {
		w.record.Included[path] = sumOf(w.root, path)
	}
	if err := errors.Join(w.remember(ctx), w.setUp(ctx)); err != nil {
		return err
	}
	return errors.Join(w.copyHooks(ctx), w.remember(ctx), w.configureWork())
}

// catchUp merges in all that the head must descend from.
func (w *Workspace) catchUp(ctx context.Context) error {
	if err := w.mergeWanted(ctx); err != nil {
		return err
	}
	if err := w.keepBase(ctx); err != nil {
		return err
	}
	if err := w.keepPushed(ctx); err != nil {
		return err
	}
	if pushed := w.repo.Pushed(ctx, w.card.ID); pushed != "" && pushed != w.record.Pushed {
		bridge, err := Bridge(ctx, w.repo.Store, w.record.Pushed, pushed)
		if err != nil {
			return err
		}
		w.record.Pushed, w.record.Wanted = pushed, []string{bridge}
		if err := w.followFloor(ctx, pushed); err != nil {
			return err
		}
		if err := w.mergeWanted(ctx); err != nil {
			return err
		}
	}
	if base := w.repo.plainBaseOf(ctx, w.record.Head, w.record.Base, w.repo.Store.Commit(ctx, baseRef)); base != w.record.Base {
		if known, err := w.repo.floorAt(ctx, w.card.ID, w.record.Base); err != nil {
			return err
		} else if !known.marked {
			w.record.Base = base
		}
	}
	return w.remember(ctx)
}

// keepBase merges back the base's commits that the worker has dropped or amended. It may have meant to undo what they did.
func (w *Workspace) keepBase(ctx context.Context) error {
	before := w.record.Head
	w.record.Wanted = []string{w.record.Base}
	if err := w.mergeWanted(ctx); err != nil || w.record.Head == before {
		return err
	}
	restored, err := w.repo.Store.Diff(ctx, "diff-tree", before, w.record.Head)
	w.warn(fmt.Sprintf("Your branch lacked commits of %s, which a card cannot rewrite. They have been merged back, and that changed these files. "+
		"See that they are as you want them.", w.repo.Base), slices.Sorted(maps.Keys(pathsOf(restored))))
	return err
}

// keepPushed keeps in the history the pushed commits that the worker has rewritten or dropped. It may do that to its
// own work, but a person's is merged back in.
func (w *Workspace) keepPushed(ctx context.Context) error {
	if w.record.Pushed == "" || w.repo.Store.Contains(ctx, w.record.Head, w.record.Pushed) {
		return nil
	}
	committers, err := w.repo.Store.Run(ctx, "log", "--format=%ce", w.record.Pushed, "--not", w.record.Head)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(strings.Split(committers, "\n"), func(email string) bool { return !strings.HasSuffix(email, AgentDomain) }) {
		w.record.Wanted = []string{w.record.Pushed}
		return w.mergeWanted(ctx)
	}
	bridge, err := Bridge(ctx, w.git, w.record.Pushed, w.record.Head)
	if err == nil {
		err = w.pointAt(ctx, bridge)
	}
	if err != nil {
		return err
	}
	return w.checkpoint(ctx)
}

// mergeWanted stops at a conflict, which stays in the files for the worker to resolve.
func (w *Workspace) mergeWanted(ctx context.Context) error {
	for ; len(w.record.Wanted) > 0; w.record.Wanted = w.record.Wanted[1:] {
		commit := w.record.Wanted[0]
		if w.repo.Store.Contains(ctx, w.record.Head, commit) {
			continue
		}
		var conflict string
		err := w.busy(ctx, func() (err error) {
			conflict, err = w.merge(ctx, commit)
			return err
		})
		if err != nil {
			return err
		} else if conflict != "" {
			return WorkError(conflict)
		}
	}
	return nil
}

// merge returns what the worker must be told, if there is a conflict.
func (w *Workspace) merge(ctx context.Context, commit string) (conflict string, err error) {
	if err := errors.Join(w.repo.provide(ctx, commit), w.dropSetupEdits(ctx)); err != nil {
		return "", err
	}
	w.record.Setup.Passed = ""
	said, err := w.git.Run(ctx, "merge", "--quiet", "--no-edit", "--allow-unrelated-histories", "-m", "Bring "+w.card.ID+" up to date", commit)
	switch {
	case err == nil:
		return "", w.checkpoint(ctx)
	case ctx.Err() != nil || !existsIn(w.root, ".git/MERGE_HEAD"):
		return "", fmt.Errorf("newer work cannot be merged into the workspace: %w", err)
	}
	if w.record.Conflicts, err = w.unmerged(ctx); err != nil {
		return "", err
	}
	w.record.Conflicting = commit
	for _, path := range w.record.Conflicts {
		err = errors.Join(err, w.markConflict(ctx, path))
	}
	return fmt.Sprintf("A merge of newer work into this branch is under way, with conflicts in these files. Resolve them first:%s\n%s",
		Listed(w.record.Conflicts), said[:min(len(said), 2000)]), err
}

// markConflict gives markers to a conflict that git leaves none in, as of a binary or a deleted file. Otherwise
// `git add --all` would settle it unseen.
func (w *Workspace) markConflict(ctx context.Context, path string) error {
	if !existsIn(w.root, path) || w.isMarked(path) {
		return nil
	}
	if m, isModule := w.record.Modules[path]; isFolderIn(w.root, path) && (!isModule || w.hasWork(ctx, path, m)) {
		return nil
	}
	return putText(w.root, path, fmt.Sprintf(`<<<<<<< %[1]s
Git could not merge this file, and this note stands in its place. Replace it with what should be here.
To take this branch's version:  git checkout %[1]s -- PATH
=======
To take the other:  git checkout %[2]s -- PATH
To delete it, as one side may have:  git rm -f PATH
>>>>>>> %[2]s
`, w.record.Head, w.record.Conflicting))
}

func (w *Workspace) isMarked(path string) bool {
	return strings.Contains(readPlain(w.root, path), ">>>>>>> "+w.record.Conflicting)
}

func (w *Workspace) unmerged(ctx context.Context) ([]string, error) {
	return w.git.List(ctx, "diff-files", "--name-only", "-z", "--diff-filter=U")
}

func (w *Workspace) hasUnmerged(ctx context.Context) bool {
	paths, _ := w.unmerged(ctx) // An index that cannot be read has none.
	return len(paths) > 0
}

// openConflicts lists Board's own that still have their markers, and any other that the index has as unmerged.
func (w *Workspace) openConflicts(ctx context.Context) ([]string, error) {
	open, err := w.unmerged(ctx)
	open = slices.DeleteFunc(open, func(path string) bool { return slices.Contains(w.record.Conflicts, path) && !isFolderIn(w.root, path) })
	for _, path := range w.record.Conflicts {
		if w.isMarked(path) {
			open = append(open, path)
		}
	}
	return open, err
}

// refreshRefs brings the tags, the remote branches and the base's branch up to date.
func (w *Workspace) refreshRefs(ctx context.Context) error {
	if err := w.nameLeftBehind(ctx); err != nil {
		return err
	}
	wanted, err := w.repo.sharedRefs(ctx, w.record.Base)
	if err != nil {
		return err
	}
	present, err := refsOf(ctx, w.git)
	if err != nil {
		return err
	}
	var gone, moved []string
	for name := range present {
		if strings.HasPrefix(name, "refs/remotes/") && wanted[name] == "" {
			gone = append(gone, "option no-deref\ndelete "+name)
		}
	}
	for name, id := range wanted {
		if present[name] != id {
			moved = append(moved, fmt.Sprintf("option no-deref\nupdate %s %s", name, id))
		}
	}
	err = errors.Join(w.git.Lines("\n", gone).Do(ctx, "update-ref", "--stdin"), w.git.Lines("\n", moved).Do(ctx, "update-ref", "--stdin"))
	if git.ExitedWith(err, 128) { // A ref of the worker's is in the way of one.
		w.News = append(w.News, fmt.Sprintf("The tags and branches here could not be brought up to date: %v", err))
		return nil
	}
	return err
}
