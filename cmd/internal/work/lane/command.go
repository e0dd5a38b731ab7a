package lane

import (
	"context"
	"fmt"
	"io"
	"sync"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/work/sandbox"
)

// The exit codes with a meaning, which are those of sysexits.h.
const (
	exitRateLimit = 75
	exitFatal     = 78
)

// runCommand gives a plain command the brief, and judges it by its exit.
func (l launch) runCommand(ctx context.Context) *verdict {
	w, err := l.start(l.prepare(ctx), l.Command, nil)
	if err != nil {
		return failure(fmt.Sprintf("The worker could not be started: %v", err))
	}
	defer l.finish(ctx, w)
	var copying sync.WaitGroup
	copying.Go(func() {
		_, _ = io.WriteString(w.Stdin, l.brief) // A worker need not read it.
		_ = w.Stdin.Close()
	})
	copying.Go(func() { l.output.read(w.Stdout, true) })
	copying.Go(func() { l.output.read(w.Stderr, false) })
	select {
	case <-w.Exited:
	case <-ctx.Done():
	}
	w.Stop(l.grace())
	copying.Wait()
	return l.judgeExit(w)
}

// judgeExit reads a worker's exit. Its prose never decides an outcome or a retry.
func (l launch) judgeExit(w *sandbox.Process) *verdict {
	headline := "The worker " + w.HowItEnded() + "."
	switch code := w.Status.ExitStatus(); {
	case code == 0 && l.output.markedAsError():
		headline = "The worker's result is marked as an error."
	case code == 0 && l.DoneOnExit:
		return &verdict{outcome: client.RunOutcomeDone, text: l.output.result()}
	case code == 0:
		headline = "The worker ended without reporting. It should call `board finish`, or its lane needs --done-on-exit."
	case code == exitRateLimit:
		v := failure("The worker met a rate limit.", l.output.ending())
		v.outcome, v.rateLimited = client.RunOutcomeReleased, true
		return v
	}
	v := failure(headline, l.output.ending())
	v.fatal = w.Status.ExitStatus() == exitFatal
	return v
}
