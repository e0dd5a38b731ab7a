package repo

import (
	"context"
	"os"
	"path/filepath"

	"agentboard/cmd/internal/work/sandbox"
)

// Shell runs the setup, the checks, and git in a workspace.
type Shell = sandbox.Shell

// Site is a checkout with one of the repo's homes, "work" or "checks". They are apart, so that a worker cannot plant a
// result for a check to find.
func (r *Repo) Site(dir, home string) sandbox.Site {
	return sandbox.Site{
		Dir: dir, Checkout: r.Path, GitDir: r.gitDir, Home: filepath.Join(r.dir, "cache", home),
		Borrowed: []string{filepath.Join(r.store, "objects")}, Reach: r.Reach, Off: r.Unconfined,
	}
}

type script struct {
	dir, text, cache string
	args             []string
	locks            []*os.File
}

func (r *Repo) run(ctx context.Context, sh Shell, s script) (printed string, passed bool, err error) {
	result, err := sh.Run(ctx, r.Site(s.dir, s.cache), sandbox.Script{Text: s.text, Args: s.args, Timeout: r.Timeout, Locks: s.locks})
	return result.Output, result.Passed, err
}
