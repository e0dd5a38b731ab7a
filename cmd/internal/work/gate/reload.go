package gate

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"agentboard/cmd/internal/client"
)

// Succeed makes a new gate take over from one whose runs may still be open. It then leaves their folders alone, which it
// would otherwise tidy away as a dead process's, and judges the work that they hand in.
func (g *Gate) Succeed(old *Gate) {
	g.repo = old.Repo()
	old.successor.Store(g)
}

// finishUnderNewest judges the work by the newest of the repo's gates, and again if another takes over meanwhile.
func (w *Work) finishUnderNewest(ctx context.Context) (change client.ChangeSubmitInput, err error) {
	for {
		for next := w.gate.successor.Load(); next != nil; next = next.successor.Load() {
			w.gate = next
			if err := next.Open(ctx); err != nil { // Until then it has the old gate's setup and sandbox.
				return change, err
			}
		}
		if change, err = w.finish(ctx); err != nil || w.gate.successor.Load() == nil {
			return change, err
		}
	}
}

// awaitSuccessor reports whether another gate takes over soon. A reload tells the board of a repo's first check before that.
func (w *Work) awaitSuccessor(ctx context.Context) bool {
	w.job.Note("Waiting for the repo's new checks.")
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	for w.gate.successor.Load() == nil {
		if client.Sleep(ctx, 100*time.Millisecond) != nil {
			return false
		}
	}
	return true
}

// Retire takes no more of the repo's cards. Call it once KeepReady has returned. Open runs go on.
func (g *Gate) Retire() {
	g.setReadiness(outOfReach)
	g.markTried()
}

// ChangesFleetFile reports whether a change may touch the file that gives the repo's checks.
func (g *Gate) ChangesFleetFile(ctx context.Context, change client.ChangeRef) bool {
	repo := g.Repo()
	paths := slices.DeleteFunc(pathsWithin(repo.Path, g.FleetFile), func(path string) bool { return !filepath.IsLocal(path) })
	if len(paths) == 0 {
		return false
	}
	same, _ := repo.Store.Is(ctx, append([]string{"diff-tree", "-r", "--quiet", change.Base, change.Head, "--"}, paths...)...) // An error counts as a change.
	return !same
}
