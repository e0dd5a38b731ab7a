package fleet

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/notify"
	"agentboard/cmd/internal/work/gate"
	"agentboard/cmd/internal/work/lane"
)

// Crew is a fleet at work. Settings never change under a lane or a gate: when the file changes, a new one takes over,
// and the old one's open runs finish. Only Run's goroutine uses its fields, but for Say and the atomic ones.
type Crew struct {
	// Fleet's File is as much of the file as applies.
	Fleet
	// last has each agent and repo as it last ran, also those that have left the file.
	last    Keys
	verdict atomic.Pointer[verdict]
	// reader can read the board even if the fleet itself has no credential.
	reader *client.Client

	// prepared are the lanes to begin with, and running those that have not ended, with the replaced ones.
	prepared []Lane
	running  []*runningLane
	ended    chan *runningLane
	draining bool
	slots    map[string]*lane.Slots
	// lanes is a copy of running, for other goroutines.
	lanes atomic.Pointer[[]Lane]

	machine gate.Machine
	// retired are the gates of the repos that have left the file. Lanes still keep workers out of those checkouts.
	gates, retired []*gate.Gate
	duties         map[duty]tending
	stopNotifying  func()
}

type runningLane struct {
	Lane
	// drain is nil once the lane has been told to claim no more.
	drain chan struct{}
	err   error
}

func (l *runningLane) claimNoMore() {
	if l.drain != nil {
		close(l.drain)
		l.drain = nil
	}
}

// FirstMember names an agent that can be given work.
func (c *Crew) FirstMember() string { return c.prepared[0].Member }

// Run runs the lanes and follows the file, until all the lanes have ended. Once drain is closed they claim no more, and
// end with their runs. The end of ctx releases those runs. A lane that the board turns away leaves the others at work.
func (c *Crew) Run(ctx context.Context, receivers []*notify.Receiver, drain <-chan struct{}) (err error) {
	c.notify(ctx, receivers)
	defer func() { c.stopNotifying() }()
	c.switchTo(ctx, c.File, c.prepared, c.gates)
	defer background(ctx, c.keepAwake)()
	ticks := time.NewTicker(readPeriod)
	defer ticks.Stop()
	var w watcher
	for stop := ctx.Done(); ; {
		select {
		case <-ticks.C:
			c.follow(ctx, &w)
			continue
		case <-stop:
			stop, c.draining = nil, true
		case <-drain:
			drain, c.draining = nil, true
			for _, l := range c.running {
				l.claimNoMore()
			}
		case l := <-c.ended:
			err = errors.Join(err, l.err)
			c.running = slices.DeleteFunc(c.running, func(other *runningLane) bool { return other == l })
			c.tend(ctx)
			if l.drain == nil && !c.draining && len(c.running) == 0 { // The file took it away, and may bring another.
				c.Say("No agent is at work now.")
				continue
			}
		}
		if len(c.running) == 0 {
			return err
		}
	}
}

// switchTo puts a file into effect, with its gates and with the lanes of the agents that are new or have changed.
func (c *Crew) switchTo(ctx context.Context, file File, lanes []Lane, gates []*gate.Gate) {
	allChange := !slices.Equal(gates, c.gates) || !same(file.Prices, c.File.Prices)
	for _, l := range c.running {
		_, stays := file.Agents[l.name]
		replaced := slices.ContainsFunc(lanes, func(next Lane) bool { return next.name == l.name })
		if l.drain != nil && stays && !replaced {
			if !allChange || l.config.Once { // Another in its place would run a second card.
				continue
			}
			lanes = append(lanes, l.Lane)
		}
		l.claimNoMore()
	}

	old := slices.Concat(c.gates, c.retired)
	for _, g := range gates {
		if at := slices.IndexFunc(old, func(was *gate.Gate) bool { return was.Name == g.Name }); at >= 0 && old[at] != g {
			g.Succeed(old[at])
		}
	}
	c.File, c.gates, c.retired = file, gates, nil
	c.remember()
	c.tend(ctx)
	for _, g := range old {
		if !slices.Contains(gates, g) {
			g.Retire()
		}
		if _, stays := file.Repos[g.Name]; !stays {
			c.retired = append(c.retired, g)
		}
	}
	for _, l := range lanes {
		if !c.draining {
			c.start(ctx, l)
		}
	}
	c.tend(ctx)
}

func (c *Crew) start(ctx context.Context, ready Lane) {
	if c.slots[ready.name] == nil {
		c.slots[ready.name] = lane.NewSlots()
	}
	l, config := &runningLane{Lane: ready, drain: make(chan struct{})}, ready.config
	config.Drain, config.Slots, config.Repos, config.Prices = l.drain, c.slots[l.name], slices.Concat(c.gates, c.retired), c.File.Prices
	c.running = append(c.running, l)
	go func() {
		err := lane.Run(ctx, l.board, config)
		if err != nil && !errors.Is(err, lane.ErrNothingToClaim) && !errors.Is(err, context.Canceled) {
			config.Say("Its lane has ended: %v", err)
			l.err = err
		}
		c.ended <- l
	}()
}

// notify sends to these receivers, in the place of any others. It goes on while the lanes are being stopped.
func (c *Crew) notify(ctx context.Context, receivers []*notify.Receiver) {
	c.stopNotifying()
	send := c.Notify
	c.stopNotifying = background(context.WithoutCancel(ctx), func(ctx context.Context) {
		if len(receivers) > 0 {
			send(ctx, receivers)
		}
	})
}

// background starts a job. stop ends it, and waits for it.
func background(ctx context.Context, job func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		job(ctx)
	}()
	return func() {
		cancel()
		<-done
	}
}
