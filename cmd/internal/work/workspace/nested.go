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
		if tips, _ := at(w.git, path.Join(w.git.Dir, dir)).Run(ctx, "rev-list", "--max-count=1", "--ignore-missing", "--all", "--not", "HEAD", "--remotes"); tips != "" {
			return false, WorkError(fmt.Sprintf("The folder %s is a repository of its own, with commits that are not in its files. "+
				"Merge what belongs to the card there, and delete %[1]s/.git.", dir))
		}
		aside := ".git/absorbed/" + shortHash(dir)
		if err := errors.Join(w.root.MkdirAll(".git/absorbed", 0o700), w.root.RemoveAll(aside), w.root.Rename(dir+"/.git", aside)); err != nil {
			return false, err
		}
		absorbed = true
	}
	return absorbed, err
}
