package imports

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agentboard/cmd/internal/imports/trackers"
	"agentboard/cmd/internal/plaintext"
)

// folderReaders find the sources of a format in a folder. The first that finds any is used.
var folderReaders = []struct {
	format Format
	find   func(r *reader, dir string) ([]string, error)
}{
	{HermesDB, func(_ *reader, dir string) ([]string, error) { return databasesIn(dir), nil }},
	{"beads", (*reader).beadsIn},
	{"task-master", func(_ *reader, dir string) ([]string, error) {
		return firstIn(dir, ".taskmaster/tasks/tasks.json", "tasks/tasks.json"), nil
	}},
	{trackers.BacklogMD, (*reader).backlogTasksIn},
}

// readFolder reads the boards of a Hermes home, or the files that a tracker keeps there, or else the JSON files in it.
func (r *reader) readFolder(ctx context.Context, dir string) (err error) {
	var paths []string
	for _, folder := range folderReaders {
		if len(paths) == 0 && cmp.Or(r.From, folder.format) == folder.format {
			if paths, err = folder.find(r, dir); err != nil {
				return refusal(dir, err)
			}
		}
	}
	if len(paths) == 0 && r.From != HermesDB {
		if paths, err = filesIn(dir, ".json", ".jsonl"); err != nil {
			return refusal(dir, err)
		}
	}
	if len(paths) == 0 {
		return refusal(dir, errors.New("this folder has no .beads, no .taskmaster, no Backlog.md tasks, no kanban.db, no kanban/boards and no .json files"))
	}
	for _, path := range paths {
		if err := r.readPath(ctx, path); err != nil {
			return err
		}
	}
	return nil
}

// firstIn returns the first of some paths that exists in a folder, as a list of one or none.
func firstIn(dir string, paths ...string) []string {
	for _, path := range paths {
		if _, err := os.Stat(filepath.Join(dir, path)); err == nil {
			return []string{filepath.Join(dir, path)}
		}
	}
	return nil
}

// filesIn lists the files in a folder that have one of some extensions, and are not hidden.
func filesIn(dir string, extensions ...string) (paths []string, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") && slices.Contains(extensions, strings.ToLower(filepath.Ext(entry.Name()))) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths, err
}

func (*reader) beadsIn(dir string) ([]string, error) {
	home := filepath.Join(dir, ".beads")
	if filepath.Base(dir) == ".beads" {
		home = dir
	}
	// A server may hold the database, and then only the settings tell of it.
	settings, _ := os.ReadFile(filepath.Join(home, "metadata.json")) // Most folders have none.
	if firstIn(home, "dolt", "embeddeddolt") != nil || strings.Contains(string(settings), `"dolt_mode"`) {
		return nil, errors.New("beads keeps these issues in a database, and its issues.jsonl may be stale; in the project, run `bd export | board import -`")
	}
	return firstIn(dir, ".beads/issues.jsonl", "issues.jsonl"), nil
}

// backlogTasksIn finds the tasks in a project, in its backlog folder, or in a folder of tasks.
func (r *reader) backlogTasksIn(dir string) (tasks []string, err error) {
	folders := []string{dir}
	if found := firstIn(dir, "backlog/tasks", ".backlog/tasks", "tasks"); found != nil {
		// The archive comes last, since its ids are used again.
		for _, name := range []string{"tasks", "completed", "drafts", "archive/tasks", "archive/drafts"} {
			folders = append(folders, firstIn(filepath.Dir(found[0]), name)...)
		}
		folders = folders[1:]
	}
	var others []string
	for _, folder := range folders {
		paths, err := filesIn(folder, ".md")
		if err != nil {
			return nil, err
		}
		for _, path := range paths {
			if isTask, err := isBacklogTask(path); err != nil {
				return nil, err
			} else if isTask {
				tasks = append(tasks, path)
			} else if !strings.EqualFold(filepath.Base(path), "readme.md") {
				others = append(others, path)
			}
		}
	}
	for i := 0; len(tasks) > 0 && i < len(others); i++ {
		r.Warn("%s: passed over, since it has no front matter with an id and a status", others[i])
	}
	return tasks, nil
}

func isBacklogTask(path string) (bool, error) {
	file, err := os.Open(path)
	if err != nil {
		return false, err
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(plaintext.Decode(file), sniffed))
	return trackers.Open(start, trackers.Options{}).Format() == trackers.BacklogMD, err
}

// databasesIn finds the boards in a Hermes home, in its kanban folder, or in one board's folder.
func databasesIn(dir string) (paths []string) {
	folders := []string{dir}
	for _, parent := range []string{filepath.Join(dir, "kanban", "boards"), filepath.Join(dir, "boards")} {
		entries, _ := os.ReadDir(parent) // Most folders have neither.
		for _, entry := range entries {
			folders = append(folders, filepath.Join(parent, entry.Name()))
		}
	}
	for _, folder := range folders {
		// Hermes leaves an empty file for a board that was never opened.
		if info, err := os.Stat(filepath.Join(folder, databaseName)); err == nil && info.Size() > 0 {
			paths = append(paths, filepath.Join(folder, databaseName))
		}
	}
	return paths
}
