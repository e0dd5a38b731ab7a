package lane

import (
	"context"
	"errors"
	"sync"
	"time"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/work/driver/usage"
)

const (
	// maxBeatInterval bounds how long a cancelled worker goes on, however long its lease.
	maxBeatInterval = 5 * time.Second
	// hurriedBeatInterval applies after a failed heartbeat, and while the worker's totals are rising.
	hurriedBeatInterval = time.Second
)

var errNoAnswer = errors.New("the lease is ending, and the board has not renewed it")

// lease follows a run's lease on this machine's monotonic clock. The board starts a lease no earlier
// than the request for it was sent, so counting from then errs on the safe side whatever either wall
// clock says.
type lease struct {
	length time.Duration
	// held closes when the lease is known to have most of its time left.
	held chan struct{}
	// lost closes when the worker must stop, for the reason in cause.
	lost  chan struct{}
	cause error

	mu sync.Mutex
	// The last renewal was asked for and answered at these times, and the board's clock then read boardTime.
	asked, answered, boardTime time.Time
}

func newLease(won *claim, length time.Duration) *lease {
	return &lease{
		length: length, held: make(chan struct{}), lost: make(chan struct{}),
		asked: won.asked, answered: won.answered, boardTime: won.Run.ClaimedAt,
	}
}

// age is the time since the last renewal.
func (l *lease) age() time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	return time.Since(l.asked)
}

// isDue goes by periods that all runs share, so that their heartbeats go out together.
func (l *lease) isDue(interval time.Duration) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return periodOf(time.Now(), interval) > periodOf(l.asked, interval)
}

func (l *lease) left() time.Duration { return l.length - l.age() }

// margin is how long before the lease's end a cut-off worker is asked to stop.
func (l *lease) margin() time.Duration { return min(stopGrace, l.length/5) }

// grace is how long a worker may take to stop without outliving the lease.
func (l *lease) grace() time.Duration { return max(0, min(stopGrace, l.left())) }

// boardNow is the time on the board's clock, or a little before.
func (l *lease) boardNow() time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.boardTime.Add(time.Since(l.answered))
}

type beatFunc func(context.Context, usage.Totals) (client.BeatResult, error)

// keep heartbeats until ctx ends or the lease is lost.
func (l *lease) keep(ctx context.Context, beat beatFunc, used func() usage.Totals, say func(string, ...any)) {
	interval := min(maxBeatInterval, l.length/4)
	trouble := outage{say: say}
	hold := sync.OnceFunc(func() { close(l.held) })
	// A claim that waited began its lease at an unknown time. No worker starts until a heartbeat has
	// fixed that, and until then the lease is taken to have begun when the claim was answered.
	giveUp := l.answered.Add(l.length)
	for reported := (usage.Totals{}); ; {
		if now := used(); l.isDue(interval) || now != reported {
			err := l.renew(ctx, beat, now, giveUp)
			if _, stop := errors.AsType[stopError](err); stop || refused(err) {
				l.lose(err)
				return
			}
			if err == nil {
				reported = now
				trouble.ended()
			} else if ctx.Err() == nil {
				trouble.failed(err)
			}
		}
		if left := l.left() - l.margin(); !trouble.ongoing && left > 0 {
			giveUp = time.Now().Add(left)
			hold()
		}
		if client.Sleep(ctx, min(untilNext(min(hurriedBeatInterval, interval/2)), time.Until(giveUp))) != nil {
			return
		}
		if !time.Now().Before(giveUp) {
			l.lose(errNoAnswer)
			return
		}
	}
}

// stopError is the board's reason for closing a run in answer to its heartbeat.
type stopError string

func (e stopError) Error() string { return string(e) }

func (l *lease) renew(ctx context.Context, beat beatFunc, used usage.Totals, giveUp time.Time) error {
	// A request that hangs must leave time for another.
	ctx, cancel := context.WithTimeout(ctx, min(l.length/3, time.Until(giveUp)))
	defer cancel()
	asked := time.Now()
	answer, err := beat(ctx, used)
	if err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.asked, l.answered, l.boardTime = asked, time.Now(), client.Value(answer.Run.HeartbeatAt)
	if answer.Stop {
		return stopError(client.Value(answer.Reason))
	}
	return nil
}

func (l *lease) lose(cause error) {
	l.cause = cause
	close(l.lost)
}

func (l *lease) wentUnanswered() bool {
	select {
	case <-l.lost:
		return errors.Is(l.cause, errNoAnswer)
	default:
		return false
	}
}

// afterOutage is a new lease for a run that is still open. Like that of a claim that waited, it is held only once a
// heartbeat has succeeded.
func (l *lease) afterOutage() *lease {
	return &lease{
		length: l.length, held: make(chan struct{}), lost: make(chan struct{}),
		asked: l.asked, answered: time.Now(), boardTime: l.boardNow(),
	}
}
