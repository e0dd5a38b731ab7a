package lane

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/parse"
	"agentboard/cmd/internal/render"
)

// stopGrace is the time between asking a worker to stop and killing it.
const stopGrace = 5 * time.Second

// run is one claim, from the start of its worker to the end of its log.
type run struct {
	*lane
	won *claim
	// own speaks with the run's token, and repeats a request until its context ends.
	own    *client.Client
	output *output
	lease  *lease
}

// work sees a claim through. When ctx ends, it stops the worker and releases the card.
func (l *lane) work(ctx context.Context, won *claim) {
	r := &run{lane: l, won: won, output: newOutput(l.Usage)}
	r.own = l.board.WithToken(won.RunToken).WithRetry(client.RetryForever, nil)
	r.lease = newLease(won, l.Lease)
	r.say("%s started: %s", won.Run.Agent.Name, render.Line(won.Card.Title))

	// Heartbeats and the log go on while the worker is being stopped.
	background, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	var helpers sync.WaitGroup
	helpers.Go(func() { r.lease.keep(background, r.heartbeat, r.output.totals, r.say) })
	helpers.Go(func() { r.followLog(background) })

	if verdict := r.supervise(ctx); verdict != nil {
		r.report(ctx, *verdict)
	}
	stop()
	helpers.Wait()
	r.finishLog(ctx)
	if closed, err := r.look(context.WithoutCancel(ctx)); err == nil && closed.Outcome != nil {
		r.say("%s. %s", parse.Spell(*closed.Outcome), render.Cut(render.Line(render.Report(closed)), 200))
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
		return &interrupted
	}
	env, err := r.environment()
	if err != nil {
		return &verdict{outcome: client.RunOutcomeFailed, text: err.Error(), fatal: true}
	}
	worker, err := startWorker(r.Command, env, r.won.Context, r.output)
	if err != nil {
		return &verdict{outcome: client.RunOutcomeFailed, text: fmt.Sprintf("The worker could not be started: %v", err)}
	}

	select {
	case <-worker.exited:
		worker.stop(r.lease.grace())
		return new(judge(worker.state, r.output, r.DoneOnExit))
	case <-ctx.Done():
		worker.stop(r.lease.grace())
		return &interrupted
	case <-r.lease.lost:
	}
	if !errors.Is(r.lease.cause, errNoAnswer) && r.reportedItself(ctx) {
		select {
		case <-worker.exited:
		case <-ctx.Done():
		case <-time.After(r.Linger):
			r.say("Stopping the worker, which reported and did not exit.")
		}
		worker.stop(stopGrace)
		return nil
	}
	r.say("Stopping the worker: %v", r.lease.cause)
	worker.stop(r.lease.grace())
	return nil
}

// reportedItself tells a run that its worker closed from one that was taken away.
func (r *run) reportedItself(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, r.lease.grace())
	defer cancel()
	closed, err := r.look(ctx)
	if err != nil || closed.Outcome == nil {
		return false
	}
	switch *closed.Outcome {
	case client.RunOutcomeLost, client.RunOutcomeCancelled:
		return false
	case client.RunOutcomeBudget:
		return closed.Error == nil // The board gives its reason as the error, and a worker as the summary.
	default:
		return true
	}
}

// look reads the run with the lane's token, since a closed run's own can read nothing.
func (r *run) look(ctx context.Context) (client.Run, error) {
	ctx, cancel := context.WithTimeout(ctx, partingTime)
	defer cancel()
	answer, err := client.RunGet(ctx, r.board.WithRetry(0, nil), r.won.Run.Id)
	return client.Value(answer.Run), err
}

func (r *run) heartbeat(ctx context.Context, used totals) (client.Heartbeat, error) {
	input := client.CardHeartbeatInput{Card: r.won.Card.Id, Run: &r.won.Run.Id}
	input.Tokens, input.Turns, input.CostUsd = used.fields()
	answer, err := client.CardHeartbeat(ctx, r.own.WithRetry(0, nil), input)
	return answer.CardHeartbeat, err
}

func (r *run) say(format string, args ...any) {
	r.Say("%s run %s: %s", r.won.Card.Id, r.won.Run.Id, fmt.Sprintf(format, args...))
}

// outlast returns a context for a last word to the board. It ends after limit, or partingTime after ctx.
func outlast(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), limit)
	forget := context.AfterFunc(ctx, func() {
		_ = client.Sleep(last, partingTime) // Either way it is over.
		cancel()
	})
	return last, func() {
		forget()
		cancel()
	}
}
