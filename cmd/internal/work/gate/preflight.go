package gate

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/work/workspace"
)

const (
	// firstPause and longestPause bound the time between tries of a repo that cannot be worked in.
	firstPause, longestPause = 2 * time.Second, 10 * time.Minute
	// progressPeriod spaces out the lines of a preflight's output that the operator is shown.
	progressPeriod = 5 * time.Second
	upstreamPeriod = time.Hour
)

// readiness is how much can be done in a repo.
type readiness int

const (
	outOfReach readiness = iota
	// onlyInReach is for a base whose setup fails. No agent can work on it, but a change that mends it, such as a revert, can land.
	onlyInReach
	readyForAgents
)

// Ready reports whether the repo's cards can be taken. The channel closes when that may have changed.
func (g *Gate) Ready() (ready bool, changed <-chan struct{}) { return g.isAtLeast(readyForAgents) }

func (g *Gate) isAtLeast(wanted readiness) (is bool, changed <-chan struct{}) {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.readiness >= wanted, g.changed
}

func (g *Gate) setReadiness(now readiness) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if now != g.readiness {
		close(g.changed)
		g.readiness, g.changed = now, make(chan struct{})
	}
}

// AwaitInReach returns when the work that needs no agent can be done, or with an error when ctx ends.
func (g *Gate) AwaitInReach(ctx context.Context) error {
	for {
		inReach, changed := g.isAtLeast(onlyInReach)
		if inReach || ctx.Err() != nil {
			return ctx.Err()
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// AwaitTried waits until the first preflight is over, and reports whether the repo is ready.
func (g *Gate) AwaitTried(ctx context.Context) bool {
	select {
	case <-g.tried:
	case <-ctx.Done():
	}
	ready, _ := g.Ready()
	return ready
}

// Troubled holds the repo's cards back until another preflight has passed. While the base's setup fails they are held
// already, and the next preflight may be minutes away, so the change that mends it must not wait for that.
func (g *Gate) Troubled(cause error) {
	g.mu.Lock()
	setupFails := g.readiness == onlyInReach
	g.mu.Unlock()
	if setupFails {
		return
	}
	g.setReadiness(outOfReach)
	select {
	case g.troubles <- cause:
	default:
	}
}

// KeepReady runs the preflight, and again whenever the repo is in trouble, until ctx ends. It tells the operator and
// the board each change of the repo's state.
func (g *Gate) KeepReady(ctx context.Context, board *client.Client) {
	reporter := &reporter{gate: g, board: board.WithRetry(client.RetryForever, nil)}
	var lastTrouble time.Time
	for pause := firstPause; ctx.Err() == nil; {
		base, results, err := g.tryBase(ctx, reporter)
		if ctx.Err() != nil {
			return
		}
		now, state, text := g.verdictOnBase(results, err)
		reporter.report(ctx, state, text)
		g.setReadiness(now)
		if g.markTried(); now == readyForAgents {
			cause := g.awaitTrouble(ctx)
			// Trouble that comes once may be a moment's outage, and the preflight will tell.
			if time.Since(lastTrouble) > 2*longestPause {
				pause = firstPause
			} else if client.Sleep(ctx, firstPause) == nil { // By then no claim that names the repo is on its way.
				reporter.report(ctx, client.RepoStateUnusable, cause.Error())
			}
			lastTrouble, base = time.Now(), ""
		}
		g.awaitNewBase(ctx, base, pause)
		pause = min(2*pause, longestPause)
	}
}

// awaitTrouble meanwhile tells the operator when workspaces lack what the base's upstream has. It is nil when ctx ends.
func (g *Gate) awaitTrouble(ctx context.Context) error {
	for said := false; ; {
		upstream, ahead := g.Repo().Upstream(ctx)
		if ahead && !said {
			g.Say("%s: %s is behind %s, so cards start without those commits. Pull them, or set `remote` to work from there.", g.Name, g.Base, upstream)
		}
		said = ahead
		select {
		case cause := <-g.troubles:
			return cause
		case <-ctx.Done():
			return nil
		case <-time.After(upstreamPeriod):
		}
	}
}

// SyncPeriod is how often the repo's home may be asked what is new.
func (g *Gate) SyncPeriod() time.Duration {
	if g.Remote != "" && strings.Contains(g.Repo().URL(), ":") {
		return 20 * time.Second
	}
	return 2 * time.Second
}

// awaitNewBase waits for at most a pause. A new commit on the base, which may be the mend, ends the wait.
// New means other than the one that was tried, or if that is empty, than the present one.
func (g *Gate) awaitNewBase(ctx context.Context, tried string, pause time.Duration) {
	repo := g.Repo()
	if repo == nil || g.Refusal != nil {
		_ = client.Sleep(ctx, min(pause, time.Minute)) // The caller sees the end of ctx.
		return
	}
	ctx, cancel := context.WithTimeout(ctx, pause)
	defer cancel()
	if tried == "" {
		tried, _ = repo.Sync(ctx) // After an error, any base that can be read is new.
	}
	for client.Sleep(ctx, g.SyncPeriod()) == nil {
		if base, err := repo.Sync(ctx); err == nil && base != tried {
			return
		}
	}
}

// verdictOnBase says what a preflight's outcome means for the lane, and for the board.
func (g *Gate) verdictOnBase(results Results, err error) (readiness, client.RepoState, string) {
	switch failed := results.Failed(); {
	case err != nil:
		return outOfReach, client.RepoStateUnusable, err.Error()
	case g.setupFailed(results):
		return onlyInReach, client.RepoStateUnusable, g.setupFailure(failed.Output)
	case failed != nil:
		return readyForAgents, client.RepoStateCheckFails, fmt.Sprintf("The check %q fails on %s. Its output ends:\n%s", failed.Name, g.Base, failed.Output)
	}
	return readyForAgents, client.RepoStateReady, ""
}

// setupFailure has a first line that stands by itself, since a card that waits shows only that.
func (g *Gate) setupFailure(output string) string {
	return fmt.Sprintf("its setup, `%s`, fails on %s.\n%s", g.Setup, g.Base, output)
}

// tryBase is the preflight. It finds out whether the repo can be worked in, before any agent is paid.
func (g *Gate) tryBase(ctx context.Context, r *reporter) (base string, results Results, err error) {
	if g.Refusal != nil {
		return "", nil, g.Refusal
	}
	first := g.Repo() == nil
	if err := g.Open(ctx); err != nil {
		return "", nil, err
	}
	repo := g.Repo()
	if first {
		repo.Tidy(ctx)
		g.forgetOldResults()
	}
	base, err = repo.Sync(ctx)
	if err == nil {
		err = repo.CanPush(ctx, base)
	}
	if err != nil {
		return "", nil, err
	}
	var p Progress
	if r.state == "" { // Later tries are silent, unless they find something new.
		p = g.shownProgress(func() { r.report(ctx, client.RepoStatePreparing, "") })
	}
	results, err = g.check(ctx, base, base, p, func(failure Results, _ time.Time) bool { return !g.setupFailed(failure) })
	return base, results, err
}

// shownProgress tells the operator each step, and now and then a line of its output. It calls begin before the first.
func (g *Gate) shownProgress(begin func()) Progress {
	var mu sync.Mutex
	var shown time.Time
	begin = sync.OnceFunc(begin)
	return Progress{
		Note: func(format string, args ...any) {
			begin()
			mu.Lock()
			defer mu.Unlock()
			shown = time.Now()
			g.Say("%s: %s", g.Name, fmt.Sprintf(format, args...))
		},
		Live: func(text []byte) {
			mu.Lock()
			defer mu.Unlock()
			if lines := strings.TrimSpace(string(text)); lines != "" && time.Since(shown) > progressPeriod {
				shown = time.Now()
				g.Say("%s: > %s", g.Name, display.Cut(display.Line(lines[strings.LastIndexAny(lines, "\r\n")+1:]), 120))
			}
		},
	}
}

// setupFailsOnBase tells, after the setup has failed in a workspace, whether the repo is at fault and not the card.
// If it is, the result of the last preflight no longer stands.
func (g *Gate) setupFailsOnBase(ctx context.Context, base string) error {
	checkout, err := g.Repo().CheckOut(ctx, base, base)
	if err != nil {
		return err
	}
	defer checkout.Close()
	result, err := checkout.Run(ctx, g.Setup, nil)
	if err != nil || result.Passed {
		return err
	}
	return errors.Join(workspace.RepoErrorf("%s", g.setupFailure(result.Output)), g.forget(ctx, base))
}

// reporter tells each state of a repo once.
type reporter struct {
	gate  *Gate
	board *client.Client
	state client.RepoState
	// headline is the first line of that state's text. The output after it differs from try to try.
	headline string
}

func (r *reporter) report(ctx context.Context, state client.RepoState, text string) {
	headline, _, _ := strings.Cut(text, "\n")
	if state == r.state && headline == r.headline {
		return
	}
	g := r.gate
	switch state {
	case client.RepoStatePreparing:
		g.Say("%s: trying its setup and checks on %s, before any agent works there.", g.Name, g.Base)
	case client.RepoStateUnusable:
		g.Say("The repo %s cannot be worked in, so its cards wait: %s", g.Name, lastLines(text))
	case client.RepoStateCheckFails:
		g.Say("%s: its cards go on, since one may be the mend. %s", g.Name, lastLines(text))
	case client.RepoStateReady:
		g.Say("The repo %s is ready.", g.Name)
	}
	r.state, r.headline = state, headline
	if _, err := client.RepoReport(ctx, r.board, client.RepoReportInput{Repo: g.Name, State: state, Text: client.Optional(text)}); err != nil && ctx.Err() == nil {
		g.Say("%s: the board was not told of that: %v", g.Name, err)
	}
}

// lastLines keeps a text's first line and its end, for a terminal.
func lastLines(text string) string {
	const kept = 20
	lines := strings.Split(text, "\n")
	if len(lines) > kept+1 {
		lines = append(lines[:1], lines[len(lines)-kept:]...)
	}
	return strings.Join(lines, "\n    ")
}
