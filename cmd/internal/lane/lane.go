// Package lane turns any command into a worker. It claims cards, starts the command for each, keeps the
// run's lease, uploads the output, and reports for a worker that did not. docs/lanes.md is its manual.
package lane

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"os/exec"
	"sync"
	"time"

	"agentboard/cmd/internal/client"
	"agentboard/store/fault"
)

const (
	// DefaultLease bounds both the outage that a worker survives and the time that a dead lane holds a card.
	DefaultLease = time.Minute
	// DefaultRateLimitWait is how long an agent rests after its worker exits with 75.
	DefaultRateLimitWait = time.Minute
	// DefaultLinger lets an agent write its closing message after it has reported.
	DefaultLinger = 30 * time.Second

	// claimWaitSeconds is under the 30 seconds after which impatient proxies drop a silent request.
	claimWaitSeconds = 25
	// claimPause spaces out claims that fail for a reason that the client does not retry.
	claimPause = 2 * time.Second
	// partingTime is how long each last word to the board may delay a lane that is told to stop.
	partingTime = 5 * time.Second
)

// ErrNothingToClaim is the answer of a lane that was to run once, when no card is ready.
var ErrNothingToClaim = errors.New("nothing to claim")

// Config is a lane's settings. All but Claim, EnvDir and Usage must be set.
type Config struct {
	// Command is the worker and its arguments.
	Command []string
	// Claim holds the filters of each claim.
	Claim client.CardClaimInput
	// Concurrency is the most workers at once.
	Concurrency int
	// Lease is in whole seconds.
	Lease time.Duration
	// RateLimitWait pauses the agent of a worker that exits with 75.
	RateLimitWait time.Duration
	// Linger is how long a worker may go on after it has reported.
	Linger time.Duration
	// Once runs one card, and does not wait for one.
	Once bool
	// DoneOnExit makes an exit with 0 a success.
	DoneOnExit bool
	// EnvDir holds a file AGENT.env for each agent.
	EnvDir string
	// Usage is the format in which the worker's output tells what it has used.
	Usage Format
	// Environ is the lane's own environment, and Token its credential, which no worker may see.
	Environ []string
	Token   string
	// Say tells the operator one line. Runs call it concurrently.
	Say func(format string, args ...any)
}

func (c Config) check(board *client.Client) error {
	switch {
	case board.URL() == "":
		return fault.New(fault.Invalid, "a lane needs a server, because its workers never get a database URL; set BOARD_URL and BOARD_TOKEN")
	case c.Concurrency < 1:
		return fault.New(fault.Invalid, "--concurrency must be at least 1")
	case c.Lease < time.Second:
		return fault.New(fault.Invalid, "--lease must be at least 1s")
	case c.RateLimitWait < time.Second || c.RateLimitWait > 24*time.Hour:
		return fault.New(fault.Invalid, "--rate-limit-wait must be from 1s to 24h")
	case c.Linger < 0:
		return fault.New(fault.Invalid, "--linger must not be negative")
	}
	if _, err := exec.LookPath(c.Command[0]); err != nil {
		return fault.New(fault.Invalid, "cannot run %q: %v", c.Command[0], errors.Unwrap(err))
	}
	if c.EnvDir != "" {
		if info, err := os.Stat(c.EnvDir); err != nil || !info.IsDir() {
			return fault.New(fault.Invalid, "--env-dir %s is not a folder; it should hold a file AGENT.env for each agent", c.EnvDir)
		}
	}
	return nil
}

type lane struct {
	Config
	board *client.Client
}

// Run works until ctx ends, and then stops its workers and releases their cards. If the board refuses
// a claim, it lets the open runs finish and returns the refusal.
func Run(ctx context.Context, board *client.Client, config Config) error {
	if err := config.check(board); err != nil {
		return err
	}
	l := &lane{Config: config, board: board}
	l.Claim.LeaseSeconds = new(int(l.Lease / time.Second))
	if host, err := os.Hostname(); err == nil {
		l.Claim.Host = &host
	}
	if l.Once {
		return l.once(ctx)
	}

	// Runs hear of the end only when claiming is over, or the last claim could take back a released card.
	working, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	var runs sync.WaitGroup
	err := l.dispatch(ctx, func(won *claim, free func()) {
		runs.Go(func() {
			defer free()
			l.work(working, won)
		})
	})
	defer context.AfterFunc(ctx, stop)()
	runs.Wait()
	if ctx.Err() != nil {
		return nil
	}
	return err
}

func (l *lane) once(ctx context.Context) error {
	won, err := l.claim(ctx, l.board, 0)
	if err != nil {
		return err
	}
	if won == nil {
		return ErrNothingToClaim
	}
	l.work(ctx, won)
	return ctx.Err()
}

// dispatch claims a card for each free slot, until ctx ends or the board refuses.
func (l *lane) dispatch(ctx context.Context, start func(won *claim, free func())) error {
	slots := make(chan struct{}, l.Concurrency)
	free := func() { <-slots }
	trouble := outage{say: l.Say}
	patient := l.board.WithRetry(client.RetryForever, trouble.failed)
	// The first claim does not wait, so that a wrong token or filter is told before all else.
	wait := 0
	for ctx.Err() == nil {
		select {
		case slots <- struct{}{}:
		case <-ctx.Done():
			continue
		}
		won, err := l.claim(ctx, patient, wait)
		if err != nil {
			if wait == 0 || refused(err) || ctx.Err() != nil {
				return err
			}
			trouble.failed(err)
			_ = client.Sleep(ctx, claimPause) // The loop's condition sees an end.
			free()
			continue
		}
		trouble.ended()
		if wait == 0 {
			l.Say("Taking cards from %s, %d at a time.", l.board.URL(), l.Concurrency)
			wait = claimWaitSeconds
		}
		if won == nil {
			free()
		} else {
			start(won, free)
		}
	}
	return ctx.Err()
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
	answer, err := client.CardClaim(ctx, board, input)
	if err != nil && ctx.Err() != nil {
		// The board may have granted the claim just as it was abandoned. Its key finds that run, to release it.
		parting, cancel := context.WithTimeout(context.WithoutCancel(ctx), partingTime)
		defer cancel()
		input.WaitSeconds = nil
		if answer, err = client.CardClaim(parting, board.WithRetry(0, nil), input); err != nil || answer.CardClaim == nil {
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
