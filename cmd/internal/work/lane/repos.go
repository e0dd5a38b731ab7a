package lane

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/client/datadir"
	"agentboard/cmd/internal/work/gate"
	"agentboard/cmd/internal/work/git"
	"agentboard/cmd/internal/work/sandbox"
	"agentboard/cmd/internal/work/workspace"
)

// Machine is what the repos of a lane with these settings run their setup and checks with.
func (c Config) Machine() (gate.Machine, error) {
	state, err := datadir.StateDir()
	if err == nil {
		err = os.MkdirAll(state, 0o700)
	}
	l := &lane{Config: c, state: state}
	return gate.Machine{State: state, Environ: c.Environ, Shell: l.shell()}, err
}

func (l *lane) repoNamed(name *string) *gate.Gate {
	if at := slices.IndexFunc(l.Repos, func(g *gate.Gate) bool { return name != nil && g.Name == *name }); at >= 0 {
		return l.Repos[at]
	}
	return nil
}

// readyRepos names the repos whose cards can be taken now. The context ends when that changes.
func (l *lane) readyRepos(ctx context.Context) (names []string, current context.Context, release func()) {
	current, release = context.WithCancel(ctx)
	for _, g := range l.Repos {
		ready, changed := g.Ready()
		if ready {
			names = append(names, g.Name)
		}
		go func() {
			select {
			case <-changed:
				release()
			case <-current.Done():
			}
		}()
	}
	return names, current, release
}

// checkoutAround is the registered checkout that the lane's folder is in, or "". Only `board up` has any.
func (l *lane) checkoutAround(ctx context.Context) string {
	if !l.InFleet {
		return ""
	}
	here := git.In(l.Dir, l.Environ)
	top, err := here.Run(ctx, "rev-parse", "--show-toplevel")
	if err != nil {
		return ""
	}
	for _, g := range l.Repos {
		theirs, _ := git.In(g.Path, l.Environ).Run(ctx, "rev-parse", "--show-toplevel")
		if theirs != "" && strings.HasPrefix(top+"/", theirs+"/") {
			return theirs
		}
	}
	if mark := here.Setting(ctx, git.Mark, "--local"); mark != "" && l.board != nil { // The doctor asks no board.
		answer, err := client.RepoList(ctx, l.board)
		if err != nil || slices.ContainsFunc(answer.Repos, func(r client.Repo) bool { return r.Name == mark }) {
			return top
		}
	}
	return ""
}

// needsScratchFolder reports whether a card with no repo must be kept out of the lane's folder, and the checkout that is why.
func (l *lane) needsScratchFolder(ctx context.Context) (checkout string, needed bool) {
	checkout = l.checkoutAround(ctx)
	return checkout, checkout != "" || l.InFleet && l.sandboxed && l.holdsHome()
}

// holdsHome reports whether the lane's folder is the person's home, or one above it.
func (l *lane) holdsHome() bool {
	home, err := os.UserHomeDir()
	below, relErr := filepath.Rel(l.Dir, home)
	return err == nil && relErr == nil && filepath.IsLocal(below)
}

// inScratchFolder does the run of a card with no repo in a folder of its own, since the lane's is a person's checkout,
// or with none given their whole home.
func (l launch) inScratchFolder(ctx context.Context, checkout string) *verdict {
	site := sandbox.Site{
		Dir: filepath.Join(l.state, "scratch", filepath.Base(l.won.Card.Id)), Checkout: checkout,
		Home: filepath.Join(l.state, "homes", filepath.Base(l.won.Run.Agent.Name)), Off: !l.sandboxed,
	}
	if checkout != "" {
		site.GitDir = filepath.Join(checkout, ".git")
	}
	if !site.Mounts() && !exists(site.Dir) {
		home, _ := os.UserHomeDir() // Ordinary chooses another place if there is no home.
		site.Dir = workspace.Ordinary(site.Dir, home)
	}
	if err := os.MkdirAll(site.Dir, 0o700); err != nil {
		return l.cannotStart(err)
	}
	l.newSideLog().note("This card has no repo, so it works in a folder of its own, which is kept: %s", site.Dir)
	l.site, l.dir = &site, site.Dir
	l.brief += fmt.Sprintf("\n## Your folder\n\nThis card names no repo, so you are in a folder of its own, and not in any project. "+
		"What you leave is kept, and people find it at %s. If the card is about some code, say that it needs a repo, and block it.\n", site.Dir)
	return l.doWork(ctx)
}
