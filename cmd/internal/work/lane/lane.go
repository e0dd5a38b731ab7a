// Package lane turns a coding agent or any command into a worker. It claims cards, starts the worker for each, keeps
// the run's lease, uploads what happens, and reports for a worker that did not. docs/lanes.md is its manual.
package lane

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"time"

	"agentboard/cmd/internal/client"
	"agentboard/store/fault"
)

const (
	// claimWaitSeconds is under the 30 seconds after which impatient proxies drop a silent request.
	claimWaitSeconds = 25
	// claimPause spaces out claims that fail for a reason that the client does not retry.
	claimPause = 2 * time.Second
	// shutdownGrace is how long each final request to the board may delay a lane that is told to stop.
	shutdownGrace = 5 * time.Second
)

// ErrNothingToClaim is the answer of a lane that was to run once, when no card is ready.
var ErrNothingToClaim = errors.New("nothing to claim")

// Run works until ctx ends, and then stops its workers and releases their cards. If the board refuses
// a claim, or the lane is drained, it lets the open runs finish first.
func Run(ctx context.Context, board *client.Client, config Config) error {
	l, err := newLane(ctx, board, config)
	if err != nil {
		return err
	}
	l.Slots = cmp.Or(l.Slots, NewSlots())
	l.sayWarnings()
	cleanUp := l.openState()
	defer cleanUp()
	claiming, stopClaiming := context.WithCancel(ctx)
	defer stopClaiming()
	go func() {
		select {
		case <-l.Drain:
			stopClaiming()
		case <-claiming.Done():
		}
	}()
	if l.Once {
		return l.once(ctx, claiming)
	}

	// Runs are stopped only after claiming has ended. Otherwise the last claim could take a card that one had just released.
	working, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	var runs sync.WaitGroup
	err = l.dispatch(claiming, func(won *claim) {
		life := workContext(working, claiming)
		runs.Go(func() {
			defer l.Slots.free()
			l.work(life, won)
		})
	})
	defer context.AfterFunc(ctx, stop)()
	runs.Wait()
	l.sayStopped(ctx)
	if claiming.Err() != nil {
		return nil
	}
	return err
}

// sayStopped lets other agents go on with this one's cards for any agent.
func (l *lane) sayStopped(ctx context.Context) {
	if client.Value(l.Claim.AnyAgent) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_, _ = client.LaneStop(ctx, l.board.WithRetry(0, nil)) // If this fails, the board soon notices the silence.
	}
}

// workContext is the context for a claim's run. A claim that was answered after claiming ended is released unstarted.
func workContext(working, claiming context.Context) context.Context {
	if claiming.Err() != nil {
		return claiming
	}
	return working
}

func (l *lane) once(ctx, claiming context.Context) error {
	for _, g := range l.Repos {
		g.AwaitTried(claiming)
	}
	if !l.Slots.take(claiming, l.Concurrency) {
		return claiming.Err()
	}
	defer l.Slots.free()
	won, err := l.claim(claiming, l.board, 0)
	if err != nil {
		return err
	}
	if won == nil {
		return ErrNothingToClaim
	}
	l.work(workContext(ctx, claiming), won)
	return ctx.Err()
}

// dispatch claims a card for each free slot, until ctx ends or the board refuses. The run that start begins frees its slot.
func (l *lane) dispatch(ctx context.Context, start func(won *claim)) error {
	trouble := outage{say: l.Say}
	retrying := l.board.WithRetry(client.RetryForever, trouble.failed)
	l.pinNames(ctx, retrying)
	// The first claim does not wait, so that a wrong token or filter is reported at once.
	wait := 0
	for l.Slots.take(ctx, l.Concurrency) {
		won, err := l.claim(ctx, retrying, wait)
		if won == nil {
			l.Slots.free()
		}
		if err != nil {
			if wait == 0 || refused(err) || ctx.Err() != nil {
				return err
			}
			trouble.failed(err)
			_ = client.Sleep(ctx, claimPause) // If ctx has ended, so does the loop.
			continue
		}
		trouble.ended()
		if wait == 0 {
			l.Say("Taking cards from %s, %d at a time.", l.board.URL(), l.Concurrency)
			wait = claimWaitSeconds
		}
		if won != nil {
			start(won)
		}
	}
	return ctx.Err()
}

// pinNames replaces the filters' names with ids, so that the lane keeps working after a rename. A name that cannot be
// looked up stays as it is, and the first claim reports what is wrong with it.
func (l *lane) pinNames(ctx context.Context, board *client.Client) {
	if l.Claim.Agent != nil {
		if answer, err := client.MemberID(ctx, board, *l.Claim.Agent); err == nil {
			l.Claim.Agent = &answer.Member.Id
		}
	}
	if l.Claim.Board != nil {
		if answer, err := client.BoardID(ctx, board, *l.Claim.Board); err == nil {
			l.Claim.Board = &answer.Board.Id
		}
	}
}

// claim is a won claim, which the board granted between asked and answered on this machine's clock.
type claim struct {
	*client.Claim
	asked, answered time.Time
}

// claim returns nil if there is nothing to claim.
func (l *lane) claim(ctx context.Context, board *client.Client, waitSeconds int) (*claim, error) {
	input, asked := l.Claim, time.Now()
	input.IdempotencyKey, input.WaitSeconds = new(rand.Text()), &waitSeconds
	repos, current, release := l.readyRepos(ctx)
	defer release()
	input.Repos = repos
	answer, err := client.CardClaim(current, board, input)
	if err != nil && current.Err() != nil {
		// The board may have granted the claim just as it was abandoned. Its key finds that run, to release it.
		final, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
		defer cancel()
		input.WaitSeconds = nil
		if answer, err = client.CardClaim(final, board.WithRetry(0, nil), input); err != nil || answer.CardClaim == nil {
			return nil, ctx.Err()
		}
	}
	if err != nil || answer.CardClaim == nil {
		return nil, err
	}
	return &claim{Claim: answer.CardClaim, asked: asked, answered: time.Now()}, nil
}

// refused reports whether the board said no for a reason that asking again cannot change.
func refused(err error) bool {
	return fault.Is(err, fault.Unauthenticated) || fault.Is(err, fault.Forbidden) ||
		fault.Is(err, fault.NotFound) || fault.Is(err, fault.LeaseLost)
}

// outage tells the operator when requests begin to fail and when they work again, and nothing between.
type outage struct {
	say     func(format string, args ...any)
	ongoing bool
}

func (o *outage) failed(err error) {
	if !o.ongoing {
		o.say("Retrying: %v", err)
	}
	o.ongoing = true
}

func (o *outage) ended() {
	if o.ongoing {
		o.say("The board answers again.")
	}
	o.ongoing = false
}
