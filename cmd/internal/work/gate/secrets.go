package gate

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agentboard/cmd/internal/work/gate/secretscan"
	"agentboard/cmd/internal/work/git"
	"agentboard/cmd/internal/work/sandbox"
	"agentboard/cmd/internal/work/sandbox/environment"
	"agentboard/cmd/internal/work/workspace"
)

// mostEnvFileBytes spares the reading of an included file that is too large to be a list of variables.
const mostEnvFileBytes = 1 << 20

// IncludedSecrets are the values whose names mark them as secret in the files that .worktreeinclude names.
func (g *Gate) IncludedSecrets(ctx context.Context) (map[string]string, error) {
	secrets, repo := map[string]string{}, g.Repo()
	if repo == nil {
		return secrets, nil
	}
	paths, err := repo.Included(ctx)
	for _, path := range paths {
		if info, err := os.Stat(filepath.Join(repo.Path, path)); err != nil || !info.Mode().IsRegular() || info.Size() > mostEnvFileBytes {
			continue
		}
		content, _ := os.ReadFile(filepath.Join(repo.Path, path)) // Then no workspace has a copy of it either.
		for name, value := range secretscan.MarkedIn(content) {
			secrets[name+" in "+path] = value
		}
	}
	return secrets, err
}

// maskingShell also masks the included files' secrets, as they are when each script starts.
func (g *Gate) maskingShell(ctx context.Context) sandbox.Shell {
	shell, ctx := g.Shell, context.WithoutCancel(ctx)
	shell.Copy = func(stream io.Reader, take func(text []byte, last bool)) {
		included, _ := g.IncludedSecrets(ctx) // Then no checkout has those files either.
		environment.Secrets{}.WithAll(g.Shell.Secrets).WithAll(included).Copy(stream, take)
	}
	return shell
}

// scanner knows the secrets of the lane, of the run and of the person's included files.
func (g *Gate) scanner(ctx context.Context, ofRun map[string]string) (secretscan.Scanner, error) {
	known, err := g.IncludedSecrets(ctx)
	maps.Copy(known, g.Shell.Secrets)
	for name, value := range ofRun {
		if !slices.Contains(slices.Collect(maps.Values(known)), value) {
			known[name+" of this run"] = value
		}
	}
	return secretscan.New(known), err
}

func (g *Gate) holdsSecret(ctx context.Context, text string) (bool, error) {
	scanner, err := g.scanner(ctx, nil)
	if err != nil {
		return false, err
	}
	found, err := scanner.Scan(strings.NewReader(text))
	return len(found) > 0, err
}

// leak is a secret, and a place in words.
type leak struct{ place, secret string }

const leakAdvice = "The change holds secrets, so it has not left this machine. Take each out, and have the program read it from its " +
	"environment. To replace a commit's subject, make another commit, even an empty one. Board drops the earlier commits. " +
	"If one is made up, or is meant to be public, report again, and a person will be asked:"

// findLeaks searches the files, their names and the commits' text for secrets that no known commit has.
func (s screening) findLeaks(ctx context.Context) (leaks []leak, err error) {
	scan := func(content io.Reader, place func(line int) string) error {
		found, err := s.scanner.Scan(content)
		for _, f := range found {
			leaks = append(leaks, leak{place(f.Line) + ": " + f.Kind, f.Secret})
		}
		return err
	}
	added := slices.DeleteFunc(slices.Clone(s.files), func(e git.Entry) bool { return e.OldMode != "" && e.OldMode != git.ModeAbsent })
	var names []string
	for _, file := range added {
		names = append(names, strings.ReplaceAll(file.Path, "\n", " "))
	}
	// Reading a string cannot fail.
	_ = scan(strings.NewReader(strings.Join(names, "\n")), func(line int) string { return "the name of " + names[line-1] })
	_ = scan(strings.NewReader(s.message), func(int) string { return "the commit's subject" })
	err = s.eachFile(ctx, func(path string, content io.Reader) error {
		return scan(content, func(line int) string { return fmt.Sprintf("%s, line %d", path, line) })
	})
	if err != nil || len(leaks) == 0 {
		return nil, err
	}
	return s.withoutKnown(ctx, leaks)
}

// eachFile reads each file as it would be pushed: for one in Git LFS, that is its object.
func (s screening) eachFile(ctx context.Context, read func(path string, content io.Reader) error) error {
	if len(s.files) == 0 {
		return nil
	}
	filters, err := s.repo.Filters(ctx, s.head, s.paths())
	if err != nil {
		return err
	}
	var ids []string
	for _, file := range s.files {
		ids = append(ids, file.ID)
	}
	next := 0
	return s.repo.Store.Blobs(ctx, ids, func(_ string, size int64, content io.Reader) error {
		file := s.files[next]
		if next++; filters[file.Path] != workspace.LFS || !file.IsFile() || size == 0 {
			return read(file.Path, content)
		}
		lfs := s.repo.Store.With("GIT_LFS_SKIP_SMUDGE=0").Set("lfs.fetchinclude", "").Set("lfs.fetchexclude", "")
		return lfs.Input(content).Read(ctx, func(object io.Reader) error { return read(file.Path, object) }, "lfs", "smudge")
	})
}

// withoutKnown drops each secret whose every line is in the files of a commit that has left the machine already.
func (s screening) withoutKnown(ctx context.Context, leaks []leak) ([]leak, error) {
	linesOf := func(l leak) (lines []string) {
		for line := range strings.FieldsFuncSeq(l.secret, func(r rune) bool { return r == '\n' || r == '\r' || r == 0 }) {
			if line = strings.TrimSpace(line); line != "" {
				lines = append(lines, line)
			}
		}
		return lines
	}
	var patterns []string
	for _, l := range leaks {
		patterns = append(patterns, linesOf(l)...)
	}
	// The secrets go by standard input, since other users can read a command line.
	grep := s.repo.Store.With("LC_ALL=C").Lines("\n", slices.Compact(slices.Sorted(slices.Values(patterns))))
	var there bytes.Buffer
	err := grep.Write(ctx, &there, slices.Concat([]string{"grep", "--text", "--only-matching", "-h", "--fixed-strings", "-f", "-"}, s.known, []string{"--"})...)
	if err != nil && !git.ExitedWith(err, 1) {
		return nil, err
	}
	return slices.DeleteFunc(leaks, func(l leak) bool {
		return !slices.ContainsFunc(linesOf(l), func(line string) bool { return !bytes.Contains(there.Bytes(), []byte(line)) })
	}), nil
}

// salt goes into the key of an objection to secrets. The board shows that key, and without a salt that stays on this
// machine a weak password could be guessed from it. It is kept as a link's target, which is written whole or not at all.
func (s screening) salt() (string, error) {
	path := filepath.Join(s.repo.Dir, "salt")
	_ = os.Symlink(rand.Text(), path) // It is there already, or else the reading fails.
	return os.Readlink(path)
}
