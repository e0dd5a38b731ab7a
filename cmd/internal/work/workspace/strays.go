package workspace

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"agentboard/cmd/internal/work/git"
)

// CheckWhole returns a WorkError that names any work in the workspace which the saved head does not have.
func (w *Workspace) CheckWhole(ctx context.Context) error {
	var troubles []string
	for _, search := range []struct {
		find   func(context.Context) ([]string, error)
		advice string
	}{
		{w.strayCommits, "This work is not on the card's branch. Merge or apply what belongs to the card, and delete the rest:"},
		{w.editedWorktrees, "These worktrees have files that are not committed. Move what belongs to the card into this folder, and remove them:"},
		{w.editedSubmodules, "These submodules have edits or commits that exist nowhere else, and a card cannot carry those. Undo them, and say what they need:"},
	} {
		if found, err := search.find(ctx); err != nil {
			return err
		} else if len(found) > 0 {
			troubles = append(troubles, search.advice+Listed(found))
		}
	}
	if err := errors.Join(w.warnOfLeftOutEdits(ctx), w.remember(ctx)); err != nil {
		return err
	}
	if troubles = append(troubles, w.record.Warnings...); len(troubles) > 0 {
		return WorkError(strings.Join(troubles, "\n"))
	}
	return nil
}

// warn keeps a text for the worker, about those of some subjects that it has not been told of. A warning is for what
// may or may not be work, which only the worker can say.
func (w *Workspace) warn(text string, subjects []string) {
	subjects = slices.DeleteFunc(subjects, func(subject string) bool { return w.record.Told[subject] })
	for _, subject := range subjects {
		w.record.Told[subject] = true
	}
	if len(subjects) > 0 {
		w.record.Warnings = append(w.record.Warnings, text+" Then report again:"+Listed(subjects))
	}
}

// Warned notes that the worker gets to read what CheckWhole said. Handing the same in again then settles the warnings.
func (w *Workspace) Warned(ctx context.Context) error {
	w.record.Warnings = nil
	return w.remember(ctx)
}

// editedWorktrees lists those inside the workspace that have uncommitted files. One outside it has gone with the sandbox.
func (w *Workspace) editedWorktrees(ctx context.Context) (dirs []string, _ error) {
	entries, _ := readDir(w.root, ".git/worktrees") // Most have none.
	for _, entry := range entries {
		gitDir := path.Join(".git/worktrees", entry.Name())
		dir, inside := strings.CutPrefix(path.Dir(readPlain(w.root, gitDir+"/gitdir")), w.site.Path()+"/")
		if !inside {
			w.warn("Nothing that was left uncommitted in these worktrees is in the change. Do any such work in this folder.", []string{dir})
		} else if isFolderIn(w.root, dir) {
			worktree := at(w.git, path.Join(w.git.Dir, dir)).With("GIT_DIR="+path.Join(w.git.Dir, gitDir), "GIT_OPTIONAL_LOCKS=0")
			if status, err := worktree.Run(ctx, "status", "--porcelain"); status != "" || err != nil {
				dirs = append(dirs, dir)
			}
		}
	}
	return dirs, nil
}

// strayCommits names the branches, tags, stashes and worktrees that hold changes which the head lacks.
func (w *Workspace) strayCommits(ctx context.Context) (names []string, err error) {
	if err := w.nameLeftBehind(ctx); err != nil {
		return nil, err
	}
	tips, err := w.tips(ctx)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(tips)) {
		if w.lacks(ctx, tips[name]) {
			names = append(names, name)
		}
	}
	return names, nil
}

// tips are the commits that a worker may have put work on, by a name that it would know.
func (w *Workspace) tips(ctx context.Context) (map[string]string, error) {
	refs, err := refsOf(ctx, w.git)
	if err != nil {
		return nil, err
	}
	shared, err := refsOf(ctx, w.repo.Store, "refs/tags/")
	if err != nil {
		return nil, err
	}
	tips := map[string]string{}
	for name, id := range refs {
		if branch, ok := strings.CutPrefix(name, "refs/heads/"); ok {
			tips["the branch "+branch] = id
		} else if tag, ok := strings.CutPrefix(name, "refs/tags/"); ok && shared[name] != id {
			tips["the tag "+tag] = id
		}
	}
	if refs["refs/stash"] != "" {
		stashes, err := w.git.Run(ctx, "log", "--walk-reflogs", "--format=%gd %H %P", "refs/stash")
		if err != nil {
			return nil, err
		}
		for line := range strings.Lines(stashes) {
			fields := strings.Fields(line) // Its name, itself, its base, its index, and perhaps its untracked files.
			if tips[fields[0]] = fields[1]; len(fields) == 5 {
				tips["the untracked files of "+fields[0]] = fields[4]
			}
		}
	}
	if !existsIn(w.root, ".git/worktrees") {
		return tips, nil
	}
	worktrees, err := w.git.List(ctx, "worktree", "list", "--porcelain", "-z")
	for i, line := range worktrees {
		if line == "detached" && i >= 2 {
			tips["the "+worktrees[i-2]] = strings.TrimPrefix(worktrees[i-1], "HEAD ")
		}
	}
	return tips, err
}

// lacks reports whether a commit was made here, and merging it would change the head's files.
func (w *Workspace) lacks(ctx context.Context, tip string) bool {
	if tip == w.record.Head || tip == w.record.Base {
		return false
	}
	commit := w.git.Commit(ctx, tip)
	if commit == "" || w.git.Contains(ctx, w.record.Head, commit) || w.isElsewhere(ctx, commit) {
		return false
	}
	own, _ := w.git.Tree(ctx, w.record.Head) // Without it, the work counts as lacking.
	if theirs, err := w.git.Tree(ctx, commit); err == nil && theirs == own {
		return false
	}
	merged, conflicts, err := w.git.MergeTrees(ctx, w.record.Head, commit)
	return err != nil || len(conflicts) > 0 || merged != own
}

// isElsewhere reports whether the store has a commit. A person's must be under a ref there, since one that was only
// previewed is there too.
func (w *Workspace) isElsewhere(ctx context.Context, commit string) bool {
	if !w.isPersonal {
		return w.repo.Store.Commit(ctx, commit) != ""
	}
	ref, _ := w.repo.Store.Run(ctx, "for-each-ref", "--count=1", "--contains="+commit) // It fails for one that the store lacks.
	return ref != ""
}

var leftDetached = regexp.MustCompile(`(?m)^checkout: moving from ([0-9a-f]{40,}) to `)

// nameLeftBehind gives a branch to the commits that would otherwise have none: those on a detached HEAD that the
// worker has left, and those on the base's branch, which Board moves.
func (w *Workspace) nameLeftBehind(ctx context.Context) error {
	moves, _ := w.git.Run(ctx, "log", "--walk-reflogs", "--format=%gs", "HEAD") // It may have no log.
	var left []string
	for _, match := range leftDetached.FindAllStringSubmatch(moves, -1) {
		left = append(left, match[1])
	}
	base := "refs/heads/" + w.repo.Base
	own := w.git.Commit(ctx, base)
	if own == w.record.Base && len(left) == 0 {
		return nil
	}
	for _, commit := range append(left, own) {
		if w.lacks(ctx, commit) {
			if err := w.git.Do(ctx, "update-ref", fmt.Sprintf("refs/heads/left-behind-%.8s", commit), commit); err != nil {
				return err
			}
		}
	}
	if err := w.git.Do(ctx, "update-ref", "--no-deref", base, w.record.Base); err != nil || len(left) == 0 {
		return err
	}
	return w.root.RemoveAll(".git/logs/HEAD") // So that a branch which the worker deletes does not come back.
}

func (w *Workspace) editedSubmodules(ctx context.Context) (paths []string, err error) {
	index, err := w.git.Index(ctx)
	for _, entry := range index {
		if entry.Mode == git.ModeSubmodule && w.hasWork(ctx, entry.Path, w.record.Modules[entry.Path]) {
			paths = append(paths, entry.Path)
		}
	}
	return paths, err
}
