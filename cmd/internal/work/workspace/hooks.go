package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agentboard/cmd/internal/work/sandbox"
)

// commitHooks are those that judge a commit.
var commitHooks = []string{"pre-commit", "commit-msg"}

// personsHooks is the folder of the hooks that are installed in the person's repository, and where a workspace has them.
func (w *Workspace) personsHooks(ctx context.Context) (theirs, ours string) {
	theirs = cmp.Or(w.repo.Person.Setting(ctx, "core.hooksPath", "--local", "--type=path"), filepath.Join(w.repo.gitDir, "hooks"))
	if !filepath.IsAbs(theirs) {
		theirs = filepath.Join(w.repo.Path, theirs)
	}
	if inside, err := filepath.Rel(w.repo.Path, theirs); err == nil && filepath.IsLocal(inside) && !strings.HasPrefix(inside, ".git/") {
		return theirs, inside // Hooks such as husky's find their scripts by their own path.
	}
	return theirs, ".git/hooks"
}

// copyHooks gives the workspace the person's folder of hooks, unless it has commit hooks of its own there.
func (w *Workspace) copyHooks(ctx context.Context) (err error) {
	theirs, ours := w.personsHooks(ctx)
	if w.hasHooks(ours) || !slices.ContainsFunc(commitHooks, func(name string) bool { return exists(filepath.Join(theirs, name)) }) {
		return nil
	}
	entries, _ := os.ReadDir(theirs) // Then there is nothing to copy.
	for _, entry := range entries {
		if name := filepath.Join(ours, entry.Name()); !existsIn(w.root, name) && filepath.Ext(name) != ".sample" {
			err = errors.Join(err, putCopy(w.root, name, filepath.Join(theirs, entry.Name())))
			if ours != ".git/hooks" {
				w.record.Included[name] = sumOf(w.root, name)
			}
		}
	}
	return err
}

func (w *Workspace) hasHooks(dir string) bool {
	return slices.ContainsFunc(commitHooks, func(name string) bool { return existsIn(w.root, filepath.Join(dir, name)) })
}

// RunHooks shows the repository's commit hooks the saved work as one staged commit on its base, in the sandbox. It
// reports whether there are any, since they may change files, which must then be saved. A refusal is a WorkError.
func (w *Workspace) RunHooks(ctx context.Context) (ran bool, err error) {
	if err := w.copyHooks(ctx); err != nil { // They may have been installed since the run began.
		return false, err
	}
	_, dir := w.personsHooks(ctx)
	if dir = cmp.Or(strings.TrimPrefix(w.record.Setup.Hooks, w.site.Path()+"/"), dir); !w.hasHooks(dir) {
		return false, nil
	}
	subject := cmp.Or(w.repo.Subject(ctx, w.record.Base, w.record.Head), w.card.Title)
	var result sandbox.Result
	err = w.busy(ctx, func() error {
		err := errors.Join(putText(w.root, ".git/COMMIT_EDITMSG", fmt.Sprintf("%s\n\n%s: %s\n", subject, CardTrailer, w.card.ID)), w.pointAt(ctx, w.record.Base))
		if err != nil {
			return err
		}
		const script = `hook() { git -c core.hooksPath="$dir" hook run --ignore-missing "$@"; }
			dir=$1
			hook pre-commit && hook commit-msg -- .git/COMMIT_EDITMSG`
		if result, err = w.run(ctx, sandbox.Script{Text: script, Args: []string{dir}, Live: w.card.Live}); err != nil {
			return err
		}
		removeGitLocks(w.root, ".git")
		// Git would not commit a new file that they left unstaged.
		return errors.Join(w.configureWork(), w.pointAt(ctx, w.record.Head), w.git.Do(ctx, "clean", "--quiet", "--force", "-d"))
	})
	if err == nil && !result.Passed {
		err = WorkError(fmt.Sprintf("The repository's commit hooks refused the change, with the subject %q. To give it another subject, "+
			"make a commit that has it, even an empty one. Their output ends:\n%s", subject, result.Output))
	}
	return true, err
}
