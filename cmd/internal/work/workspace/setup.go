package workspace

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"agentboard/cmd/internal/work/git"
	"agentboard/cmd/internal/work/sandbox"
)

// mostMadeFiles is how many files a folder that the setup made may have, and still be noted file by file.
const mostMadeFiles = 200

// setupRecord is what the setup did to a workspace. None of that is part of the card's change.
type setupRecord struct {
	// Passed sums up the command and the path that it last passed with. It is empty while the setup is due.
	Passed string
	// Before and After are commits of the tracked files, if it changed any.
	Before, After string
	// Made has a sum of the content of each untracked file that it left. A path that ends in a slash is a whole folder.
	Made map[string]string
	// Hooks is the folder that it told git to take hooks from.
	Hooks string
}

// madeAt is the entry of Made that covers a path, or "".
func (s setupRecord) madeAt(name string) string {
	for entry := name; entry != "./"; entry = path.Dir(strings.TrimSuffix(entry, "/")) + "/" {
		if _, made := s.Made[entry]; made {
			return entry
		}
	}
	return ""
}

// setUp runs the setup, unless it has passed on these files. The work must have been saved.
func (w *Workspace) setUp(ctx context.Context) error {
	key := shortHash(w.repo.Setup + "\x00" + w.site.Path())
	if w.repo.Setup == "" || w.record.Setup.Passed == key {
		return nil
	}
	var result sandbox.Result
	err := w.busy(ctx, func() error {
		if err := errors.Join(w.dropSetupEdits(ctx), w.configureWith(w.record.Included)); err != nil {
			return err
		}
		before, err := w.snapshot(ctx)
		if err != nil {
			return err
		}
		merging := existsIn(w.root, ".git/MERGE_HEAD")
		if result, err = w.run(ctx, sandbox.Script{Text: w.repo.Setup, Live: w.card.Live}); err != nil {
			return err
		}
		if w.record.Setup.Hooks = w.git.Setting(ctx, "core.hooksPath", "--local"); result.Passed {
			w.record.Setup.Passed = key
		}
		return w.noteSetup(ctx, before, merging)
	})
	if err == nil && !result.Passed {
		w.SetupFailure = result.Output
	}
	return err
}

// noteSetup records what the setup has just done.
func (w *Workspace) noteSetup(ctx context.Context, before string, merging bool) error {
	removeGitLocks(w.root, ".git")
	if err := w.configureWith(w.record.Included); err != nil {
		return err
	}
	if !merging { // It may have staged or committed something.
		if err := errors.Join(w.pointAt(ctx, w.record.Head), w.git.Do(ctx, "reset", "--quiet")); err != nil {
			return err
		}
	}
	after, err := w.snapshot(ctx)
	if err != nil {
		return err
	}
	if after != before {
		s := &w.record.Setup
		if s.Before, err = w.keepTree(ctx, before); err != nil {
			return err
		}
		if s.After, err = w.keepTree(ctx, after); err != nil {
			return err
		}
	}
	for dir, m := range w.record.Modules {
		m.Edits = w.edits(ctx, dir)
		w.record.Modules[dir] = m
	}
	w.record.Setup.Made, err = w.listMade(ctx)
	return err
}

// snapshot returns a tree of the tracked files as they are, and leaves the index alone.
func (w *Workspace) snapshot(ctx context.Context) (string, error) {
	const scratch = ".git/board-index"
	if err := errors.Join(w.root.RemoveAll(scratch), w.root.Link(".git/index", scratch)); err != nil { // Git replaces an index, and never writes in one.
		return "", err
	}
	defer w.root.Remove(scratch) //nolint:errcheck // The next snapshot removes it.
	g := w.git.With("GIT_INDEX_FILE=" + filepath.Join(w.git.Dir, scratch))
	if err := g.Do(ctx, "add", "--update"); err != nil {
		return "", err
	}
	return g.Run(ctx, "write-tree")
}

func (w *Workspace) keepTree(ctx context.Context, tree string) (string, error) {
	commit, err := w.git.NewCommit(ctx, tree, "Setup", w.record.Head)
	if err != nil {
		return "", err
	}
	return commit, w.keep(ctx, commit)
}

func (w *Workspace) listMade(ctx context.Context) (map[string]string, error) {
	files, err := w.git.List(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil || len(files) == 0 {
		return nil, err
	}
	tops, err := w.git.List(ctx, "ls-files", "-z", "--others", "--exclude-standard", "--directory", "--no-empty-directory")
	made := map[string]string{}
	for _, top := range tops {
		first, _ := slices.BinarySearch(files, top)
		last := first
		for last < len(files) && (files[last] == top || strings.HasSuffix(top, "/") && strings.HasPrefix(files[last], top)) {
			last++
		}
		names := files[first:last]
		if len(names) > mostMadeFiles {
			names = []string{top}
		}
		for _, name := range names {
			made[name] = sumOf(w.root, name)
		}
	}
	return made, err
}

// sumOf sums up the content of a file, or of all the files in a folder. It is empty if there is none.
func sumOf(root *os.Root, name string) string {
	name, sum := strings.TrimSuffix(name, "/"), sha256.New()
	add := func(name string) {
		target, _ := root.Readlink(name) // Most files are no link.
		fmt.Fprintf(sum, "%q %q\n", name, target)
		if file, err := openPlain(root, name); err == nil {
			_, _ = io.Copy(sum, file) // A file that cannot be read counts as changed.
			_ = file.Close()
		}
	}
	switch {
	case !existsIn(root, name):
		return ""
	case !isFolderIn(root, name):
		add(name)
	default:
		_ = fs.WalkDir(root.FS(), name, func(name string, entry fs.DirEntry, err error) error { // So does a folder.
			if err == nil && !entry.IsDir() {
				add(name)
			}
			return nil
		})
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// unchangedSinceSetup returns a test of whether a path is as the setup made it.
func (w *Workspace) unchangedSinceSetup() func(path string) bool {
	known := map[string]bool{"": false}
	return func(path string) bool {
		entry := w.record.Setup.madeAt(path)
		if _, summed := known[entry]; !summed {
			known[entry] = sumOf(w.root, entry) == w.record.Setup.Made[entry]
		}
		return known[entry]
	}
}

// changedSinceSetup lists what the setup made, the worker has changed, and git does not track. Each is listed only once.
func (w *Workspace) changedSinceSetup(ctx context.Context) (changed []string, err error) {
	if len(w.record.Setup.Made) == 0 {
		return nil, nil
	}
	index, err := w.git.Index(ctx)
	if err != nil {
		return nil, err
	}
	tracked := pathsOf(index)
	for _, name := range slices.Sorted(maps.Keys(w.record.Setup.Made)) {
		then := w.record.Setup.Made[name]
		if now := sumOf(w.root, name); then != told && now != "" && now != then && !tracked[name] {
			changed, w.record.Setup.Made[name] = append(changed, name), told
		}
	}
	return changed, w.remember(ctx)
}

// told stands for the sum of something whose change the worker has been told of.
const told = "told"

// undoSetupEdits takes the setup's edits of tracked files out of the index. Where the worker has changed the same
// lines, the file stays as the worker left it.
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
	return w.git.Stage(ctx, slices.DeleteFunc(changes, func(e git.Entry) bool { return slices.Contains(conflicts, e.Path) }))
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

// madeByVersion2 reads the list of ignore patterns in which version 2 kept what the setup had made. It has no sums, so
// the worker is asked once whether any of it is work.
func madeByVersion2(root *os.Root) map[string]string {
	made := map[string]string{}
	for line := range strings.Lines(readPlain(root, ".git/board-setup")) {
		made[regexp.MustCompile(`\\(.)`).ReplaceAllString(strings.TrimSuffix(line[1:], "\n"), "$1")] = ""
	}
	return made
}
