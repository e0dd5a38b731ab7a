package fleet

import (
	"context"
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

// runningLane is a lane, and a context that ends with it.
type runningLane struct {
	Lane
	life context.Context //nolint:containedctx // It stands for the lane's life.
}

// tendRepos does for each repo what needs no agent, once for the whole process, until all the lanes have ended. It
// uses one of the agents' tokens. Agents of different teams see different cards, so cards are tended once for each team.
func tendRepos(lanes []runningLane) {
	var tending sync.WaitGroup
	teams := map[string][]runningLane{}
	for _, l := range lanes {
		teams[l.team] = append(teams[l.team], l)
	}
	for _, g := range lanes[0].config.Repos {
		tending.Go(func() { withFailover(lanes, func(l runningLane) { g.KeepReady(l.life, l.board) }) })
		for _, team := range teams {
			tending.Go(func() { withFailover(team, func(l runningLane) { tendCards(l.life, g, l.board, l.config.Lease) }) })
		}
	}
	tending.Wait()
}

// withFailover runs a job with the first lane until that ends, and then with the next that is still running.
func withFailover(lanes []runningLane, job func(runningLane)) {
	for _, l := range lanes {
		if l.life.Err() == nil {
			job(l)
		}
	}
}

// tendCards lands changes, follows their branches and removes old workspaces, each when a card has changed.
func tendCards(ctx context.Context, g *gate.Gate, board *client.Client, lease time.Duration) {
	lander := &landing.Lander{Board: board, Gate: g, Lease: lease}
	follower := &gate.Follower{Gate: g, Board: board}
	sweeper := &gate.Sweeper{Gate: g, Board: board}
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
		func(bool) time.Duration {
			if sweeper.Sweep(ctx) {
				return g.SyncPeriod()
			}
			return 0
		},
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

// repeat runs a job while the repo is ready: when it is woken, and when the time that it asked for is up.
func repeat(ctx context.Context, g *gate.Gate, wake <-chan struct{}, job func(woken bool) time.Duration) {
	for woken := true; g.AwaitReady(ctx) == nil; {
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
