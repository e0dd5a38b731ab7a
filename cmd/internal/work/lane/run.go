package lane

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/cli/scalar"
	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/work/driver/usage"
)

const (
	// stopGrace is the time between asking a worker to stop and killing it.
	stopGrace = 5 * time.Second
	// longestOutage is how long a report or the end of a log is kept for a board that does not answer.
	longestOutage = 7 * 24 * time.Hour
)

// run is one claim, from the start of its worker to the end of its log.
type run struct {
	*lane
	won *claim
	// own sends the run's token, and repeats a request until its context ends.
	own    *client.Client
	output *output
	lease  *lease
	mail   *mail
	// reported is set once the worker has closed the run, whose lease then no longer matters.
	reported atomic.Bool
	// handedIn gets a value once the worker of a gated run has said done.
	handedIn chan struct{}
	// markedEstimate is set once the board has been told that the cost is an estimate. Only the uploader uses it.
	markedEstimate bool
	// uploadFailed reports an outage to the operator. It is set after the heartbeats, which did that, have ended.
	uploadFailed func(error)
	// outbox is the worker's, in a folder of its own.
	outbox string
	// finished is the verdict on a gated run's worker once it has done its part, so that only the checks are left.
	finished *verdict
}

// work does a claim's run, from start to end. When ctx ends, it stops the worker and releases the card.
func (l *lane) work(ctx context.Context, won *claim) {
	r := &run{lane: l, won: won, output: newOutput(l.Usage, l.memory), lease: newLease(won, l.Lease), mail: newMail(won.Run)}
	r.handedIn = make(chan struct{}, 1)
	r.own = l.board.WithToken(won.RunToken).WithRetry(client.RetryForever, nil)
	r.output.prices, r.output.askedModel = l.Prices, cmp.Or(client.Value(won.Card.Model), l.Model)
	r.say("%s started: %s", won.Run.Agent.Name, display.Line(won.Card.Title))

	if dir, err := os.MkdirTemp(l.state, "outbox-"); err == nil {
		r.outbox = filepath.Join(dir, "report.json")
		defer func() { _ = os.RemoveAll(dir) }() // Nothing in it is needed again.
	}

	// The log goes on while the worker is being stopped.
	background, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	var following sync.WaitGroup
	following.Go(func() { r.followLog(background) })
	longestSleep := watchForSleep()
	for r.underLease(ctx) {
		r.say("The board is back, so its work is checked now.")
		r.lease = r.lease.afterOutage()
	}
	stop()
	following.Wait()
	r.reportSleep(ctx, longestSleep())
	r.finishLog(ctx)
	r.sayOutcome(context.WithoutCancel(ctx))
}

// underLease works and reports for as long as one lease lasts. A lease that ended because the board was down leaves the
// run open. If the worker had finished by then, underLease returns true, and the checks must run under a new lease.
func (r *run) underLease(ctx context.Context) (checksRemain bool) {
	beating, stop := context.WithCancel(context.WithoutCancel(ctx))
	var keeping sync.WaitGroup
	keeping.Go(func() { r.lease.keep(beating, r.heartbeat, r.output.totals, r.say) })
	defer keeping.Wait()
	defer stop()

	v := r.supervise(ctx)
	last, cancel := client.WithGrace(ctx, longestOutage, shutdownGrace)
	defer cancel()
	r.deliver(last)
	if v == nil && r.lease.wentUnanswered() {
		if r.won.Run.Gated {
			now, err := client.RunGet(last, r.own.WithToken(r.Token), r.won.Run.Id)
			stillOpen := err == nil && now.Run.Outcome == nil
			if stillOpen && (now.Run.HandedIn || r.finished != nil) {
				r.finished = cmp.Or(r.finished, &verdict{})
				return true
			}
		}
		v = &verdict{outcome: client.RunOutcomeReleased, text: "The board was away for longer than the lease, so the worker was stopped."}
	}
	if v != nil {
		r.report(last, *v)
	}
	return false
}

// deliver sends the report that the worker could not.
func (r *run) deliver(ctx context.Context) {
	if err := r.own.Deliver(ctx, r.outbox); err != nil && ctx.Err() == nil {
		r.say("The report that the worker left was not taken: %v", err)
	}
}

// supervise starts the worker, and returns when it and its children are gone. The verdict is nil if
// the run is no longer this lane's to report.
func (r *run) supervise(ctx context.Context) *verdict {
	select {
	case <-r.lease.held:
	case <-r.lease.lost:
		r.say("Not starting the worker: %v", r.lease.cause)
		return nil
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return interrupted()
	}

	life, end := context.WithCancel(context.WithoutCancel(ctx))
	var ownVerdict *verdict
	gone := make(chan struct{})
	go func() {
		defer close(gone)
		ownVerdict = r.perform(life)
	}()
	defer func() {
		end()
		<-gone
	}()

	select {
	case <-gone:
		return ownVerdict
	case <-ctx.Done():
		return interrupted()
	case <-r.silence(life):
		r.say("Stopping the worker, which has shown no life for %s.", *r.Silence)
		return failure(fmt.Sprintf("The worker showed no life for %s, and was stopped.", *r.Silence), r.output.ending())
	case <-r.lease.lost:
	}
	if errors.Is(r.lease.cause, errNoAnswer) || !r.reportedItself(ctx) {
		r.say("Stopping the worker: %v", r.lease.cause)
		return nil
	}
	r.reported.Store(true)
	select {
	case <-gone:
	case <-ctx.Done():
	case <-time.After(r.Linger):
		r.say("Stopping the worker, which reported and did not exit.")
	}
	return nil
}

// silence closes when the worker has shown no life for too long.
func (r *run) silence(ctx context.Context) <-chan struct{} {
	silent, limit := make(chan struct{}), client.Value(r.Silence)
	go func() {
		for limit > 0 && client.Sleep(ctx, limit-r.output.quiet()) == nil {
			if r.output.quiet() >= limit {
				close(silent)
				return
			}
		}
	}()
	return silent
}

// grace is how long the worker may take to stop.
func (r *run) grace() time.Duration {
	if r.reported.Load() {
		return stopGrace
	}
	return r.lease.grace()
}

// sayOutcome tells the operator how the run ended, and whether that has paused its agent.
func (r *run) sayOutcome(ctx context.Context) {
	closed, err := r.fetch(ctx, 0)
	if err != nil || closed.Outcome == nil {
		return
	}
	r.say("%s. %s", scalar.Spell(*closed.Outcome), display.Cut(display.Line(display.Report(closed)), 200))
	trouble := client.Value(closed.Trouble)
	if trouble == "" || trouble == client.TroubleAsleep || trouble == client.TroubleCap {
		return // None of these pauses the agent.
	}
	ctx, cancel := context.WithTimeout(ctx, shutdownGrace)
	defer cancel()
	roster, _ := client.MemberList(ctx, r.board) // Without it there is nothing to add.
	for _, m := range roster.Members {
		switch {
		case m.Name != closed.Agent.Name || m.PauseReason == nil:
		case m.PausedUntil != nil:
			r.Say("%s is paused until %s, and then goes on.", m.Name, display.Time(m.PausedUntil))
		default:
			r.Say("%s is stopped. When that is mended: board resume --agent %[1]s", m.Name)
		}
	}
}

// reportedItself tells a run that its worker closed from one that was taken away. It waits out a short outage, since a
// worker that is stopped in its last turn never says what that turn used.
func (r *run) reportedItself(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, r.lease.grace())
	defer cancel()
	closed, err := r.fetch(ctx, client.RetryForever)
	if err != nil || closed.Outcome == nil {
		return false
	}
	switch *closed.Outcome {
	case client.RunOutcomeLost, client.RunOutcomeCancelled:
		return false
	case client.RunOutcomeBudget:
		return closed.Error == nil // The board gives its reason as the error, and a worker as the summary.
	default:
		return client.Value(closed.Trouble) != client.TroubleCap
	}
}

// fetch reads the run with the lane's token, since a closed run's own can read nothing.
func (r *run) fetch(ctx context.Context, retry time.Duration) (client.Run, error) {
	ctx, cancel := context.WithTimeout(ctx, shutdownGrace)
	defer cancel()
	answer, err := client.RunGet(ctx, r.board.WithRetry(retry, nil), r.won.Run.Id)
	return client.Value(answer.Run), err
}

func (r *run) heartbeat(ctx context.Context, used usage.Totals) (answer client.BeatResult, err error) {
	input := client.CardHeartbeatInput{Card: r.won.Card.Id, Run: &r.won.Run.Id}
	if r.driver != nil {
		input.CommentsAfter = &r.mail.after
	}
	input.Tokens, input.Turns, input.CostUsd = used.Fields()
	err = r.withBatcher(func(c *batcher) (err error) {
		answer, err = c.heartbeat(ctx, input)
		return err
	})
	if client.Value(answer.Run).HandedIn && len(r.handedIn) == 0 {
		r.handedIn <- struct{}{}
	}
	if err == nil && r.driver != nil {
		r.mail.post(answer.Comments)
	}
	return answer, err
}

func (r *run) say(format string, args ...any) {
	r.Say("%s run %s: %s", r.won.Card.Id, r.won.Run.Id, fmt.Sprintf(format, args...))
}
