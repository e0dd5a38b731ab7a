package lane

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/work/gate"
	"agentboard/cmd/internal/work/workspace"
)

// publishTime bounds the pushing of work that is not finished.
const publishTime = 30 * time.Second

// inItsFolder does a run in the folder that its card calls for.
func (l launch) inItsFolder(ctx context.Context) *verdict {
	own := l.repoNamed(l.won.Card.Repo)
	onlyLooks := slices.Contains([]client.CardKind{client.CardKindReview, client.CardKindVerify, client.CardKindGoal}, l.won.Card.Kind)
	if own != nil && (l.won.Run.Gated || onlyLooks && own.AwaitTried(ctx)) {
		return l.inRepo(ctx, own)
	}
	if checkout, needed := l.needsScratchFolder(ctx); needed {
		return l.inScratchFolder(ctx, checkout)
	}
	return l.doWork(ctx)
}

// inRepo does a run in its card's own checkout. If the run is gated and its worker says done, the checks follow.
func (l launch) inRepo(ctx context.Context, g *gate.Gate) *verdict {
	card, shown := l.won.Card, l.newSideLog()
	defer shown.flush()
	work, err := g.Begin(ctx, gate.Job{
		Card: workspace.Card{
			ID: card.Id, Title: display.Line(card.Title), Agent: l.won.Run.Agent.Name, Lock: l.cardLock, Unconfined: !l.sandboxed, Live: shown.write,
		},
		Claim: l.won.Claim, Board: l.own.WithToken(l.Token), Note: shown.note, Finished: l.finished != nil, Secrets: l.secretVariables,
	})
	shown.flush()
	if err != nil {
		return l.gateTrouble(ctx, g, err)
	}
	defer work.Close(ctx)
	if work.Finished {
		shown.note("Its work was done in an earlier run, so no worker is started.")
	} else {
		l.site, l.dir = new(work.Site()), work.Site().Dir
		l.brief += work.Brief(ctx)
		v := l.untilHandedIn(ctx)
		l.output.stopSilenceTimer()
		if !l.won.Run.Gated || !l.saidDone(ctx, work, v) {
			l.publish(ctx, work)
			return v
		}
	}
	l.markHandedIn(ctx, work.Result())
	var used gate.Usage
	used.Tokens, used.Turns, used.CostUSD = l.output.totals().Fields()
	if err := work.HandIn(ctx, used); err != nil {
		return l.gateTrouble(ctx, g, err)
	}
	return nil
}

// saidDone reports whether the worker has done its part, by its report or by its exit, and the run is still open. The
// workspace remembers that, even if the run is being stopped.
func (l launch) saidDone(ctx context.Context, work *gate.Work, v *verdict) bool {
	exited := v.outcome == client.RunOutcomeDone
	if exited {
		l.finished = v
	}
	last, cancel := client.WithGrace(ctx, longestOutage, shutdownGrace)
	defer cancel()
	l.deliver(last)
	now, err := client.RunGet(last, l.own.WithToken(l.Token), l.won.Run.Id)
	run := client.Value(now.Run)
	// A worker that has made some other report is not done, whatever its exit says.
	takenAway := run.Outcome == nil || *run.Outcome == client.RunOutcomeLost || run.Trouble != nil
	if done := run.HandedIn || exited && takenAway; !done {
		return false
	}
	var result string
	if !run.HandedIn {
		result = l.output.secrets.MaskText(v.text)
	}
	if err := work.Done(last, result); err != nil {
		l.say("If this run is cut off, its worker will run again: %v", err)
	}
	return err == nil && run.Outcome == nil && ctx.Err() == nil
}

// markHandedIn says done for a worker that has not said so itself. From then on the board lets no cap end the run.
func (l launch) markHandedIn(ctx context.Context, result string) {
	if now, err := client.RunGet(ctx, l.own, l.won.Run.Id); err == nil && !now.Run.HandedIn {
		input := client.CardFinishInput{Card: l.won.Card.Id, Run: &l.won.Run.Id, Outcome: client.RunOutcomeDone, Result: client.Optional(result)}
		_, _ = client.CardFinish(ctx, l.own, input) // If this fails, the submission that follows reports the same error.
	}
}

// publish pushes work that is not finished.
func (l launch) publish(ctx context.Context, work *gate.Work) {
	if !l.won.Run.Gated || ctx.Err() != nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, publishTime)
	defer cancel()
	if err := work.Publish(ctx); err != nil {
		l.say("Its work so far stays on this machine alone: %s", display.Line(err.Error()))
	}
}

// untilHandedIn does the work, and stops a worker that lingers after it has said done.
func (l launch) untilHandedIn(ctx context.Context) *verdict {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		select {
		case <-l.handedIn:
			if client.Sleep(ctx, l.Linger) == nil {
				l.say("Stopping the worker, which reported and did not exit.")
				stop()
			}
		case <-ctx.Done():
		}
	}()
	return l.doWork(ctx)
}

// gateTrouble blames an error on the worker, the repo or the card, whichever caused it. It never stops the agent.
func (r *run) gateTrouble(ctx context.Context, g *gate.Gate, err error) *verdict {
	where := fmt.Sprintf("In the repo %s on %s", g.Name, client.Value(r.Claim.Host))
	if ctx.Err() != nil {
		return interrupted()
	} else if errors.Is(err, gate.ErrStackUnready) {
		return troubled(client.TroubleRepo, fmt.Sprintf("No worker was started, since %v.", err))
	} else if mend, ok := errors.AsType[workspace.WorkError](err); ok {
		return failure("The work could not be taken.", string(mend))
	} else if errors.As(err, new(workspace.RepoError)) {
		g.Troubled(err)
		return troubled(client.TroubleRepo, fmt.Sprintf("%s, %v", where, err))
	}
	// No worker can mend it, so a person is asked at once.
	return &verdict{outcome: client.RunOutcomeBlocked, text: fmt.Sprintf("%s: %v\nWhen that is mended, unblock this card. Its work is kept.", where, err)}
}
