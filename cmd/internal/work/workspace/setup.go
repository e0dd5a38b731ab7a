package workspace

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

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
	// Ignored are the ignored paths that it left, and Ended is when it did. They stay out even if the ignore lists change.
	Ignored []string
	Ended   time.Time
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

// ignoredAt reports whether a path is among the ignored ones that the setup left, or under one.
func (s setupRecord) ignoredAt(name string) bool {
	return slices.ContainsFunc(s.Ignored, func(entry string) bool {
		return name == entry || strings.HasSuffix(entry, "/") && strings.HasPrefix(name, entry)
	})
}

// setUp runs the setup, unless it has passed on these files. The work must have been saved.
func (w *Workspace) setUp(ctx context.Context) error {
	key := shortHash(w.repo.Setup + "\x00" + w.site.Path())
	if w.repo.Setup == "" || w.record.Setup.Passed == key {
		return nil
	} else if existsIn(w.root, ".git/MERGE_HEAD") { // It would read the markers, or write over them.
		w.News = append(w.News, fmt.Sprintf("The setup, `%s`, has not run on the merged files. Run it if you need it, once they are resolved.", w.repo.Setup))
		return nil
	}
	var result sandbox.Result
	err := w.busy(ctx, func() error {
		if err := errors.Join(w.dropSetupEdits(ctx), w.configureWith(nil)); err != nil {
			return err
		}
		workers, err := w.listIgnored(ctx)
		if err != nil {
			return err
		}
		workers = slices.DeleteFunc(workers, w.record.Setup.ignoredAt)
		if result, err = w.run(ctx, sandbox.Script{Text: w.repo.Setup, Live: w.card.Live}); err != nil {
			return err
		}
		if w.record.Setup.Hooks = w.git.Setting(ctx, "core.hooksPath", "--local"); result.Passed {
			w.record.Setup.Passed = key
		}
		return w.noteSetup(ctx, workers)
	})
	if err == nil && !result.Passed {
		w.SetupFailure = result.Output
	}
	return err
}

// noteSetup records what the setup has just done. The ignored paths in others were there before, and are not its work.
func (w *Workspace) noteSetup(ctx context.Context, others []string) (err error) {
	s := &w.record.Setup
	s.Ended = time.Now()
	removeGitLocks(w.root, ".git")
	// It may have staged or committed something.
	if err = w.configureWith(nil); err == nil && !w.isAtSavedWork() {
		err = w.pointAt(ctx, w.record.Head)
	}
	if err := errors.Join(err, w.git.Do(ctx, "reset", "--quiet")); err != nil {
		return err
	}
	if err := w.noteSetupEdits(ctx); err != nil {
		return err
	}
	for dir, m := range w.record.Modules {
		m.Edits = w.edits(ctx, dir)
		w.record.Modules[dir] = m
	}
	if s.Ignored, err = w.listIgnored(ctx); err != nil {
		return err
	}
	s.Ignored = slices.DeleteFunc(s.Ignored, func(entry string) bool { return slices.Contains(others, entry) })
	s.Made, err = w.listMade(ctx)
	return err
}

// noteSetupEdits keeps a commit of the tracked files as the setup has left them, if it has changed any.
func (w *Workspace) noteSetupEdits(ctx context.Context) error {
	if same, err := w.git.Is(ctx, "diff-files", "--quiet", "--ignore-submodules=dirty"); same || err != nil {
		return err
	}
	if err := w.git.Do(ctx, "add", "--update"); err != nil {
		return err
	}
	tree, err := w.git.Run(ctx, "write-tree")
	if err != nil {
		return err
	}
	after, err := w.git.NewCommit(ctx, tree, "Setup", w.record.Head)
	if err != nil {
		return err
	}
	w.record.Setup.Before, w.record.Setup.After = w.record.Head, after
	return errors.Join(w.keep(ctx, after), w.git.Do(ctx, "reset", "--quiet"))
}

func (w *Workspace) listIgnored(ctx context.Context) ([]string, error) {
	return w.git.List(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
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
			if made[name] = "edited"; !w.record.Told[name] { // What a worker has edited may not be the setup's alone.
				made[name] = sumOf(w.root, name)
			}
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

// madeByVersion2 reads the list of ignore patterns in which version 2 kept what the setup had made. It has no sums, so
// the worker is asked once whether any of it is work.
func madeByVersion2(root *os.Root) map[string]string {
	made := map[string]string{}
	for line := range strings.Lines(readPlain(root, ".git/board-setup")) {
		made[regexp.MustCompile(`\\(.)`).ReplaceAllString(strings.TrimSuffix(line[1:], "\n"), "$1")] = ""
	}
	return made
}
