package workspace

import (
	"context"
	"maps"
	"slices"

	"agentboard/cmd/internal/work/git"
)

// leaveOut unstages the new files that are no work of the worker's: the person's included files, and what the setup made.
func (w *Workspace) leaveOut(ctx context.Context) error {
	added, err := w.git.Diff(ctx, "diff-index", "--cached", "--diff-filter=A", w.record.Base)
	if err != nil {
		return err
	}
	var dropped []git.Entry
	unchanged := w.unchangedSinceSetup()
	for _, entry := range added {
		if _, included := w.record.Included[entry.Path]; included || unchanged(entry.Path) {
			dropped = append(dropped, git.Entry{Path: entry.Path, Mode: git.ModeAbsent, ID: entry.ID})
		}
	}
	return w.git.Stage(ctx, dropped)
}

// LeavesOut reports whether a path is one of those that the person or the setup put in the workspace.
func (w *Workspace) LeavesOut(path string) bool {
	_, included := w.record.Included[path]
	return included || w.record.Setup.madeAt(path) != "" || w.record.Setup.ignoredAt(path)
}

// unchangedSinceSetup returns a test of whether a path is as the setup made it.
func (w *Workspace) unchangedSinceSetup() func(path string) bool {
	known := map[string]bool{"": false}
	return func(path string) bool {
		if w.record.Setup.ignoredAt(path) {
			info, err := w.root.Lstat(path)
			return err == nil && info.ModTime().Before(w.record.Setup.Ended)
		}
		entry := w.record.Setup.madeAt(path)
		if _, summed := known[entry]; !summed {
			known[entry] = sumOf(w.root, entry) == w.record.Setup.Made[entry]
		}
		return known[entry]
	}
}

// warnOfLeftOutEdits warns of edits to files that are no part of the change. It must come before those are written again.
func (w *Workspace) warnOfLeftOutEdits(ctx context.Context) error {
	edited := func(sums map[string]string) []string {
		return slices.DeleteFunc(slices.Sorted(maps.Keys(sums)), func(name string) bool {
			return w.record.Told[name] || slices.Contains([]string{"", sums[name]}, sumOf(w.root, name))
		})
	}
	w.warn("These are copies of the person's own files, and are never committed. Say in your report what they should change in theirs.", edited(w.record.Included))
	made := edited(w.record.Setup.Made)
	if len(made) == 0 {
		return nil
	}
	index, err := w.git.Index(ctx)
	tracked := pathsOf(index)
	w.warn("The setup made these, so they are left out of the change, but they were edited since. If any of that belongs to the card, "+
		"see that it is there, and add it with `git add -f`.", slices.DeleteFunc(made, func(name string) bool { return tracked[name] }))
	return err
}

// undoSetupEdits takes the setup's edits of tracked files out of the index. Where the worker has changed the same
// lines, the file stays as it is, and the worker is warned.
func (w *Workspace) undoSetupEdits(ctx context.Context) error {
	if w.record.Setup.After == "" {
		return nil
	}
	files, err := w.git.Run(ctx, "write-tree")
	if err != nil {
		return err
	}
	ours, theirs, err := w.git.Fork(ctx, w.record.Setup.After, files, w.record.Setup.Before)
	if err != nil {
		return err
	}
	undone, conflicts, err := w.git.MergeTrees(ctx, ours, theirs)
	if err != nil {
		return err
	}
	changes, err := w.git.Diff(ctx, "diff-tree", files, undone)
	if err != nil {
		return err
	}
	changes = slices.DeleteFunc(changes, func(e git.Entry) bool { return slices.Contains(conflicts, e.Path) })
	w.warn("The setup changed these files so near to your own edits that the two cannot be told apart. They are taken as you leave them, "+
		"so undo what should not be committed.", conflicts)
	return w.git.Stage(ctx, changes)
}

// dropSetupEdits puts the tracked files back as they were committed. The work must have been saved.
func (w *Workspace) dropSetupEdits(ctx context.Context) error {
	if w.record.Setup.After == "" {
		return nil
	}
	w.record.Setup.Before, w.record.Setup.After, w.record.Setup.Passed = "", "", ""
	return w.git.Do(ctx, "reset", "--quiet", "--hard", "--no-recurse-submodules")
}

// LeftOut lists what the setup has made or changed, and git would otherwise commit.
func (w *Workspace) LeftOut(ctx context.Context) []string {
	paths := slices.Collect(maps.Keys(w.record.Setup.Made))
	if s := w.record.Setup; s.After != "" {
		edits, _ := w.repo.Store.Diff(ctx, "diff-tree", s.Before, s.After) // It is only for the worker's information.
		paths = slices.AppendSeq(paths, maps.Keys(pathsOf(edits)))
	}
	slices.Sort(paths)
	return paths
}
