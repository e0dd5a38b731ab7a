package git

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
)

// The modes of a tree's entries, other than that of an ordinary file.
const (
	ModeExecutable = "100755"
	ModeAbsent     = "000000"
	ModeLink       = "120000"
	ModeSubmodule  = "160000"
)

// Entry is one path of a tree, an index or a diff.
type Entry struct {
	Path, Mode, ID string
	// OldMode and OldID are set in a diff.
	OldMode, OldID string
}

// IsFile reports whether it is a plain file, which may be executable.
func (e Entry) IsFile() bool { return strings.HasPrefix(e.Mode, "100") }

// Commit returns the commit that a name stands for, or "" if there is none.
func (g Git) Commit(ctx context.Context, name string) string {
	commit, _ := g.Run(ctx, "rev-parse", "--quiet", "--verify", "--end-of-options", name+"^{commit}") // It then prints nothing.
	return commit
}

// Tree names a commit's files.
func (g Git) Tree(ctx context.Context, commit string) (string, error) {
	return g.Run(ctx, "rev-parse", "--verify", "--end-of-options", commit+"^{tree}")
}

// Trees is Tree for many commits. One that is not here has none.
func (g Git) Trees(ctx context.Context, commits []string) (map[string]string, error) {
	var names []string
	for _, commit := range commits {
		names = append(names, commit+"^{tree} "+commit)
	}
	out, err := g.Lines("\n", names).Run(ctx, "cat-file", "--batch-check=%(objectname) %(rest)")
	trees := map[string]string{}
	for line := range strings.Lines(out) {
		if tree, commit, _ := strings.Cut(strings.TrimSpace(line), " "); commit != "missing" {
			trees[commit] = tree
		}
	}
	return trees, err
}

// Contains reports whether a commit is in another's history. One that is not here is in none.
func (g Git) Contains(ctx context.Context, later, earlier string) bool {
	return later != "" && later == earlier || g.Do(ctx, "merge-base", "--is-ancestor", "--end-of-options", earlier, later) == nil
}

// MergeBase returns the newest commit that two have in common, or "" if they have none.
func (g Git) MergeBase(ctx context.Context, a, b string) string {
	commit, _ := g.Run(ctx, "merge-base", "--end-of-options", a, b) // It then prints nothing.
	return commit
}

// NewCommit makes a commit with the files of a tree or of another commit, and moves no ref.
func (g Git) NewCommit(ctx context.Context, files, message string, parents ...string) (string, error) {
	args := []string{"commit-tree", files + "^{tree}"}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	return g.Input(strings.NewReader(message+"\n")).Run(ctx, args...)
}

// MergeTrees merges two commits without a checkout. With conflicts, the tree has git's markers in those files.
func (g Git) MergeTrees(ctx context.Context, ours, theirs string) (tree string, conflicts []string, err error) {
	fields, err := g.List(ctx, "merge-tree", "--write-tree", "--allow-unrelated-histories", "--name-only", "--no-messages", "-z", ours, theirs)
	switch {
	case len(fields) == 0 || err != nil && !ExitedWith(err, 1):
		return "", nil, fmt.Errorf("merge %.12s with %.12s: %w", ours, theirs, err)
	case err != nil && len(fields) == 1:
		return fields[0], []string{"."}, nil // Some conflicts, as of a folder that was renamed two ways, are in no one file.
	}
	return fields[0], fields[1:], nil
}

// Fork makes two commits with the files of ours and theirs, whose only common ancestor is base. Merging them applies
// exactly the difference from base to theirs, whatever the real history is.
func (g Git) Fork(ctx context.Context, base, ours, theirs string) (ourSide, theirSide string, err error) {
	if ourSide, err = g.NewCommit(ctx, ours, "Ours", base); err != nil {
		return "", "", err
	}
	theirSide, err = g.NewCommit(ctx, theirs, "Theirs", base)
	return ourSide, theirSide, err
}

// Diff lists the paths that differ. The arguments are diff-tree or diff-index, and what it compares.
func (g Git) Diff(ctx context.Context, command string, args ...string) (entries []Entry, err error) {
	fields, err := g.List(ctx, slices.Concat([]string{command, "-r", "-z", "--raw", "--no-renames", "--ignore-submodules=none"}, args)...)
	for pair := range slices.Chunk(fields, 2) {
		if parts := strings.Fields(strings.TrimPrefix(pair[0], ":")); len(pair) == 2 && len(parts) == 5 {
			entries = append(entries, Entry{Path: pair[1], OldMode: parts[0], Mode: parts[1], OldID: parts[2], ID: parts[3]})
		}
	}
	return entries, err
}

// Files lists all that a commit holds, or what it holds at some paths.
func (g Git) Files(ctx context.Context, commit string, paths ...string) ([]Entry, error) {
	return g.With("GIT_LITERAL_PATHSPECS=1").entries(ctx, 2, append([]string{"ls-tree", "-r", "-z", "--full-tree", commit, "--"}, paths...)...)
}

// Index lists all that the index holds.
func (g Git) Index(ctx context.Context) ([]Entry, error) {
	return g.entries(ctx, 1, "ls-files", "--stage", "-z")
}

func (g Git) entries(ctx context.Context, idColumn int, args ...string) (entries []Entry, err error) {
	lines, err := g.List(ctx, args...)
	for _, line := range lines {
		about, path, _ := strings.Cut(line, "\t")
		if columns := strings.Fields(about); len(columns) == 3 {
			entries = append(entries, Entry{Path: path, Mode: columns[0], ID: columns[idColumn]})
		}
	}
	return entries, err
}

// Stage sets entries of the index, and leaves the files alone. An entry with ModeAbsent is removed.
func (g Git) Stage(ctx context.Context, entries []Entry) error {
	if len(entries) == 0 {
		return nil
	}
	var lines []string
	for _, entry := range entries {
		lines = append(lines, fmt.Sprintf("%s %s\t%s", entry.Mode, entry.ID, entry.Path))
	}
	return g.Lines("\x00", lines).Do(ctx, "update-index", "-z", "--index-info")
}

// Blobs hands over the content of each object in turn, as a reader that need not be read to its end.
func (g Git) Blobs(ctx context.Context, ids []string, take func(id string, size int64, content io.Reader) error) error {
	if len(ids) == 0 {
		return nil
	}
	return g.Lines("\n", ids).Read(ctx, func(output io.Reader) error {
		stream := bufio.NewReader(output)
		for _, id := range ids {
			var size int64
			if _, err := fmt.Fscanf(stream, "%d\n", &size); err != nil {
				return fmt.Errorf("the object %s cannot be read: %w", id, err)
			}
			content := &io.LimitedReader{R: stream, N: size}
			if err := take(id, size, content); err != nil {
				return err
			}
			if _, err := io.CopyN(io.Discard, stream, content.N+1); err != nil {
				return err
			}
		}
		return nil
	}, "cat-file", "--batch=%(objectsize)")
}

// Sizes gives the size of each object.
func (g Git) Sizes(ctx context.Context, ids []string) ([]int64, error) {
	sizes := make([]int64, len(ids))
	return sizes, g.Lines("\n", ids).Read(ctx, func(output io.Reader) error {
		stream := bufio.NewReader(output)
		for i, id := range ids {
			if _, err := fmt.Fscanln(stream, &sizes[i]); err != nil {
				return fmt.Errorf("the object %s cannot be read: %w", id, err)
			}
		}
		return nil
	}, "cat-file", "--batch-check=%(objectsize)")
}

// Config returns the settings whose keys match a pattern, in the order that git reads them. The options say where from.
func (g Git) Config(ctx context.Context, pattern string, options ...string) (settings [][2]string) {
	g.Settings = nil
	entries, _ := g.List(ctx, slices.Concat([]string{"config", "--null"}, options, []string{"--get-regexp", pattern})...) // There may be none.
	for _, entry := range entries {
		key, value, hasValue := strings.Cut(entry, "\n")
		if !hasValue {
			value = "true"
		}
		settings = append(settings, [2]string{key, value})
	}
	return settings
}

// Setting returns one setting as the repository's own files give it, or "" if they do not.
func (g Git) Setting(ctx context.Context, key string, options ...string) string {
	g.Settings = nil
	value, _ := g.Run(ctx, slices.Concat([]string{"config"}, options, []string{"--get", key})...) // It then prints nothing.
	return value
}

// As makes someone the author and the committer.
func (g Git) As(name, email string) Git {
	return g.With("GIT_AUTHOR_NAME="+name, "GIT_AUTHOR_EMAIL="+email, "GIT_COMMITTER_NAME="+name, "GIT_COMMITTER_EMAIL="+email)
}
