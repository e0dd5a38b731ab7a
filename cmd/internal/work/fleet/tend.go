package fleet

import (
	"context"
	"slices"
	"sync"
	"time"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/work/gate"
	"agentboard/cmd/internal/work/landing"
)

const (
	// landingPeriod is the longest that a repo goes without asking whether anything waits to land. Not all that frees
	// a change is an event: a lease runs out, a board is resumed, a person stashes an edit.
	landingPeriod = 5 * time.Second
	// wakePause spaces out the work that a stream of events causes.
	wakePause = 100 * time.Millisecond
)

// duty is work for a repo that needs no agent. Agents of different teams see different cards, so its cards are tended
// once for each team. It is kept ready, and its issues are watched, once for all.
type duty struct {
	gate          *gate.Gate
	cards, issues bool
	team          string
}

// tending is a duty that is being done with a lane's token.
type tending struct {
	token string
	stop  func()
}

// tend makes sure that each duty is being done with the token of a lane that is running, and ends all others.
func (c *Crew) tend(ctx context.Context) {
	var lanes []Lane
	for _, l := range c.running {
		lanes = append(lanes, l.Lane)
	}
	c.lanes.Store(&lanes)
	for d, t := range c.duties {
		if !slices.Contains(c.gates, d.gate) || !slices.ContainsFunc(lanes, func(l Lane) bool { return l.config.Token == t.token }) {
			t.stop()
			delete(c.duties, d)
		}
	}
	assign := func(d duty, l Lane, job func(context.Context)) {
		if _, isDone := c.duties[d]; !isDone {
			c.duties[d] = tending{l.config.Token, background(ctx, job)}
		}
	}
	for _, g := range c.gates {
		for _, l := range lanes {
			assign(duty{gate: g}, l, func(ctx context.Context) { g.KeepReady(ctx, l.board) })
			assign(duty{gate: g, cards: true, team: l.team}, l, func(ctx context.Context) { c.tendCards(ctx, g, l.board, l.config.Lease) })
			if person, label := c.Board, c.File.Repos[g.Name].Issues; label != "" {
				assign(duty{gate: g, issues: true}, l, func(ctx context.Context) { watchIssues(ctx, g, person, label) })
			}
		}
	}
}

// tendCards lands changes, follows their branches and removes old workspaces, each when a card has changed.
func (c *Crew) tendCards(ctx context.Context, g *gate.Gate, board *client.Client, lease time.Duration) {
	lander := &landing.Lander{Board: board, Gate: g, Lease: lease}
	lander.AwaitCurrent = func(ctx context.Context) error { return c.awaitCurrent(ctx, g.FleetFile, g.Name) }
	follower := &gate.Follower{Gate: g, Board: board}
	sweeper := &gate.Sweeper{Gate: g, Board: board}
	assistant := &gate.Assistant{Gate: g, Board: board}
	whilePending := func(job func(context.Context) bool) func(bool) time.Duration {
		return func(bool) time.Duration {
			if job(ctx) {
				return g.SyncPeriod()
			}
			return 0
		}
	}
	var open []client.ChangeRef
	var followed time.Time
	var lastTrouble string
	// Each job returns how soon it must run again if no card changes, and 0 if it need not.
	jobs := []func(woken bool) time.Duration{
		func(bool) time.Duration {
			if progress, _ := lander.Once(ctx); progress { // The lander reports its own errors.
				return time.Nanosecond
			}
			return min(landingPeriod, lease/4)
		},
		func(woken bool) time.Duration {
			if woken {
				answer, err := client.RepoOpen(ctx, board.WithRetry(client.RetryForever, nil), g.Name)
				open = nil
				if err == nil && answer.Repo != nil {
					open = answer.Repo.Open
				}
			}
			if len(open) == 0 {
				return 0
			} else if wait := g.SyncPeriod() - time.Since(followed); wait > 0 {
				return wait
			}
			if err := follower.Follow(ctx, open); err != nil && ctx.Err() == nil && err.Error() != lastTrouble {
				lastTrouble = err.Error()
				g.Say("%s: %s", g.Name, display.Line(lastTrouble))
			}
			followed = time.Now()
			return g.SyncPeriod()
		},
		whilePending(sweeper.Sweep), whilePending(assistant.MoveFiles), whilePending(assistant.Check),
	}
	var working sync.WaitGroup
	var wakes []chan struct{}
	for _, job := range jobs {
		wake := make(chan struct{}, 1)
		wakes = append(wakes, wake)
		working.Go(func() { repeat(ctx, g, wake, job) })
	}
	wakeOnEvents(ctx, board, wakes)
	working.Wait()
}

// repeat runs a job while the repo is in reach: when it is woken, and when the time that it asked for is up.
func repeat(ctx context.Context, g *gate.Gate, wake <-chan struct{}, job func(woken bool) time.Duration) {
	for woken := true; g.AwaitInReach(ctx) == nil; {
		var due <-chan time.Time
		if after := job(woken); after > 0 {
			due = time.After(after)
		}
		_ = client.Sleep(ctx, wakePause) // If ctx has ended, so does the loop.
		select {
		case <-wake:
			woken = true
		case <-due:
			woken = false
		case <-ctx.Done():
		}
	}
}

func wakeOnEvents(ctx context.Context, board *client.Client, wakes []chan struct{}) {
	for ctx.Err() == nil {
		first := true
		_ = client.Follow(ctx, board, client.Feed{}, func(page client.ChangePage) error { // After an error, the loop follows again.
			for _, wake := range wakes {
				if (first || len(page.Events) > 0) && len(wake) == 0 {
					wake <- struct{}{}
				}
			}
			first = false
			return nil
		})
		_ = client.Sleep(ctx, time.Second) // If ctx has ended, so does the loop.
	}
}
