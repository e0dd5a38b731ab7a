package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"agentboard/cmd/internal/work/sandbox"
)

// commitHooks are those that judge a commit.
var commitHooks = []string{"pre-commit", "commit-msg"}

// copyHooks gives a new workspace the commit hooks that are installed in the person's repository. The setup may replace them.
func (w *Workspace) copyHooks() (err error) {
	for _, name := range commitHooks {
		err = errors.Join(err, putCopy(w.root, ".git/hooks/"+name, filepath.Join(w.repo.gitDir, "hooks", name)))
	}
	return err
}

// hooksFolder is where in the workspace its commit hooks are, or "" if it has none.
func (w *Workspace) hooksFolder(ctx context.Context) string {
	persons := strings.TrimPrefix(w.repo.Person.Setting(ctx, "core.hooksPath", "--local"), w.repo.Path+"/")
	dir := cmp.Or(strings.TrimPrefix(w.record.Setup.Hooks, w.site.Path()+"/"), persons, ".git/hooks")
	if !slices.ContainsFunc(commitHooks, func(name string) bool { return existsIn(w.root, filepath.Join(dir, name)) }) {
		return ""
	}
	return dir
}

// RunHooks shows the repository's commit hooks the saved work as one staged commit on its base, in the sandbox. It
// reports whether there are any, since they may change files, which must then be saved. A refusal is a WorkError.
func (w *Workspace) RunHooks(ctx context.Context) (ran bool, err error) {
	dir := w.hooksFolder(ctx)
	if dir == "" {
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
		return errors.Join(w.configureWork(), w.pointAt(ctx, w.record.Head))
	})
	if err == nil && !result.Passed {
		err = WorkError(fmt.Sprintf("The repository's commit hooks refused the change, with the subject %q. To give it another subject, "+
			"make a commit that has it, even an empty one. Their output ends:\n%s", subject, result.Output))
	}
	return true, err
}
