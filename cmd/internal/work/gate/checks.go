package gate

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/work/workspace"
)

const (
	// setupName is the setup's among the results.
	setupName = "setup"
	// failureAge is how long a failure stands for its tree. Its cause may have been outside the tree, such as a service that was down.
	failureAge = time.Hour
	// resultAge is how long any result is kept.
	resultAge = 30 * 24 * time.Hour
)

// Results are those of the setup and then of each check that ran.
type Results []client.CheckInput

// Failed returns the first that failed, or nil.
func (r Results) Failed() *client.CheckInput {
	if at := slices.IndexFunc(r, func(c client.CheckInput) bool { return !c.Passed }); at >= 0 {
		return &r[at]
	}
	return nil
}

// FailsOnBase reports whether they failed only as the base does.
func (r Results) FailsOnBase() bool { return client.Value(client.Value(r.Failed()).FailsOnBase) }

// Judge checks a commit against its base. If it fails, the base is checked too, to tell whose fault that is.
// With again, a failure that is remembered for the commit does not count.
func (g *Gate) Judge(ctx context.Context, commit, base string, again bool, p Progress) (Results, error) {
	if len(g.Checks) == 0 {
		return nil, nil
	}
	results, err := g.check(ctx, commit, base, p, func(r Results, at time.Time) bool { return !again && g.isRecent(r, at) })
	failed := results.Failed()
	if err != nil || failed == nil {
		return results, err
	}
	own, err := g.check(ctx, base, base, p.headed("On the base: "), g.isRecent)
	failedOnBase := results.FailsOnBase()
	failed.FailsOnBase = new(slices.ContainsFunc(own, func(c client.CheckInput) bool { return c.Name == failed.Name && !c.Passed }))
	switch {
	case err != nil || failedOnBase == results.FailsOnBase():
		return results, err
	case failedOnBase: // The same base now passes, so the cause was outside both trees, and may have gone.
		return g.Judge(ctx, commit, base, true, p)
	}
	return results, g.rememberBlame(ctx, commit, base, *failed)
}

// rememberBlame notes on a commit's failure whether the base has it too, unless another run has had another result since.
func (g *Gate) rememberBlame(ctx context.Context, commit, base string, failed client.CheckInput) error {
	path, unlock, err := g.lockResult(ctx, commit, base)
	if err != nil {
		return err
	}
	defer unlock()
	known, _ := readResults(path)
	if stored := known.Failed(); stored != nil && stored.Name == failed.Name {
		stored.FailsOnBase = failed.FailsOnBase
		return writeResults(path, known)
	}
	return nil
}

func (g *Gate) isRecent(_ Results, at time.Time) bool {
	return at.After(g.started) && time.Since(at) < failureAge
}

// check returns the results for a commit's tree on a base. A pass is taken from memory, and so is a failure that stands.
func (g *Gate) check(ctx context.Context, commit, base string, p Progress, stands func(failure Results, at time.Time) bool) (Results, error) {
	path, unlock, err := g.lockResult(ctx, commit, base)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if known, at := readResults(path); known != nil && (known.Failed() == nil || stands(known, at)) {
		return known, nil
	}
	results, err := g.runUntilSure(ctx, commit, base, p)
	if err != nil {
		return nil, err
	}
	return results, writeResults(path, results)
}

func writeResults(path string, results Results) error {
	text, err := json.Marshal(results)
	if err != nil {
		return err
	}
	return workspace.WriteFile(path, text)
}

func readResults(path string) (results Results, at time.Time) {
	text, _ := os.ReadFile(path) // Most have not been worked out.
	info, err := os.Stat(path)
	if err != nil || json.Unmarshal(text, &results) != nil {
		return nil, at
	}
	return results, info.ModTime()
}

// lockResult locks the file for the results of a commit's tree on a base, since another card may be working out the same.
func (g *Gate) lockResult(ctx context.Context, commit, base string) (path string, unlock func(), err error) {
	repo := g.Repo()
	tree, err := repo.Store.Tree(ctx, commit)
	if err != nil {
		return "", nil, err
	}
	inputs, err := repo.Inputs(ctx)
	if err != nil {
		return "", nil, err
	}
	key := sha256.Sum256(fmt.Appendf(nil, "%s %s %s %q %s", tree, base, inputs, g.Checks, g.Timeout))
	path = filepath.Join(repo.Dir, "results", fmt.Sprintf("%x", key[:16]))
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", nil, err
	}
	lock, err := workspace.Lock(ctx, path+".lock")
	return path, func() { workspace.Unlock(lock) }, err
}

func (g *Gate) forgetOldResults() {
	dir := filepath.Join(g.Repo().Dir, "results")
	entries, _ := os.ReadDir(dir) // Then there are none.
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > resultAge {
			_ = os.Remove(filepath.Join(dir, entry.Name())) // The next start tries again.
		}
	}
}

// runUntilSure believes a failure only when the same check has failed twice. One that then passes is flaky, and keeps
// the output of its failure.
func (g *Gate) runUntilSure(ctx context.Context, commit, base string, p Progress) (Results, error) {
	failures := map[string]string{}
	for {
		results, err := g.runOnce(ctx, commit, base, p)
		if err != nil {
			return nil, err
		}
		sure := true
		for i, result := range results {
			switch earlier, failedBefore := failures[result.Name]; {
			case result.Passed && failedBefore:
				results[i].Flaky, results[i].Output = new(true), earlier
			case !result.Passed && !failedBefore:
				failures[result.Name], sure = result.Output, false
			}
		}
		if sure {
			return results, nil
		}
		p.note("Running it once more, in a new checkout.")
	}
}

// runOnce runs the setup and then each check in a clean checkout. It stops at the first failure, except that the base
// runs every check, since any of them may be asked about.
func (g *Gate) runOnce(ctx context.Context, commit, base string, p Progress) (results Results, err error) {
	checkout, err := g.Repo().CheckOut(ctx, commit, base)
	if err != nil {
		return nil, err
	}
	defer checkout.Close()
	steps := g.Checks
	if g.Setup != "" {
		steps = append([]Check{{setupName, g.Setup}}, steps...)
	}
	results = Results{}
	for i, step := range steps {
		what := fmt.Sprintf("The check %q", step.Name)
		isSetup := i == 0 && g.Setup != ""
		if isSetup {
			what = "The setup"
		}
		p.note("%s is running.", what)
		began := time.Now()
		result, err := checkout.Run(ctx, step.Command, p.Live)
		if err != nil {
			return nil, err
		}
		results = append(results, client.CheckInput{Name: step.Name, Passed: result.Passed, Seconds: time.Since(began).Seconds(), Output: result.Output})
		if result.Passed {
			p.note("%s passed in %.0f s.", what, time.Since(began).Seconds())
			continue
		}
		if p.note("%s failed in %.0f s.", what, time.Since(began).Seconds()); isSetup || commit != base {
			break
		}
	}
	return results, nil
}

// setupFailed reports whether the results end with a setup that failed.
func (g *Gate) setupFailed(results Results) bool {
	return g.Setup != "" && len(results) > 0 && !results[0].Passed
}

// forget drops the result for the base itself.
func (g *Gate) forget(ctx context.Context, base string) error {
	path, unlock, err := g.lockResult(ctx, base, base)
	if err != nil {
		return err
	}
	defer unlock()
	return os.RemoveAll(path)
}
