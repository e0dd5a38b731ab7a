package lane

import (
	"context"
	"fmt"
	"os"
	"strings"
	"syscall"
	"time"

	"agentboard/cmd/internal/client"
	"agentboard/store/fault"
)

// The exit codes with a meaning, which are those of sysexits.h.
const (
	exitRateLimit = 75
	exitFatal     = 78
)

// verdict is what the lane reports for a worker that did not report.
type verdict struct {
	outcome            client.RunOutcome
	text               string
	fatal, rateLimited bool
}

var interrupted = verdict{outcome: client.RunOutcomeReleased, text: "The lane was stopped."}

// judge reads a worker's exit. What the worker printed never decides a retry.
func judge(state *os.ProcessState, out *output, doneOnExit bool) verdict {
	v := verdict{outcome: client.RunOutcomeFailed, text: fmt.Sprintf("The worker exited with status %d.", state.ExitCode())}
	switch state.ExitCode() {
	case 0:
		if doneOnExit {
			return verdict{outcome: client.RunOutcomeDone, text: out.result()}
		}
		v.text = "The worker ended without reporting. It should call `board finish`, or its lane needs --done-on-exit."
	case exitRateLimit:
		v = verdict{outcome: client.RunOutcomeReleased, text: "The worker met a rate limit.", rateLimited: true}
	case exitFatal:
		v.fatal = true
	}
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		v.text = fmt.Sprintf("The worker was ended by signal %d (%s).", status.Signal(), status.Signal())
	}
	v.text = strings.TrimSpace(v.text + "\n" + out.ending())
	return v
}

// report closes the run, trying for as long as the lease could last. If the worker has reported, the
// board answers that the run is over and changes nothing.
func (r *run) report(ctx context.Context, v verdict) {
	ctx, cancel := outlast(ctx, max(r.Lease, partingTime))
	defer cancel()
	var retryAt *time.Time
	if v.rateLimited {
		retryAt = new(r.lease.boardNow().Add(r.RateLimitWait))
	}
	err := r.send(ctx, v, retryAt)
	if retryAt != nil && fault.Is(err, fault.Invalid) {
		err = r.send(ctx, v, nil) // The wait went by while the board was away.
	}
	if err != nil && !fault.Is(err, fault.LeaseLost) {
		r.say("The run could not be reported, and ends with its lease: %v", err)
	}
}

func (r *run) send(ctx context.Context, v verdict, retryAt *time.Time) (err error) {
	card, id := r.won.Card.Id, &r.won.Run.Id
	tokens, turns, cost := r.output.totals().fields()
	if v.outcome == client.RunOutcomeReleased {
		_, err = client.CardRelease(ctx, r.own, client.CardReleaseInput{
			Card: card, Run: id, Note: &v.text, RetryAt: retryAt, Tokens: tokens, Turns: turns, CostUsd: cost,
		})
		return err
	}
	_, err = client.CardFinish(ctx, r.own, client.CardFinishInput{
		Card: card, Run: id, Outcome: v.outcome, Result: client.Optional(v.text), Fatal: client.Optional(v.fatal),
		Tokens: tokens, Turns: turns, CostUsd: cost,
	})
	return err
}
