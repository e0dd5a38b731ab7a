package lane

import (
	"context"
	"fmt"
	"time"

	"agentboard/cmd/internal/client"
	"agentboard/store/fault"
)

const (
	sleepTick = 250 * time.Millisecond
	// wakeTimeout is how long a machine that has woken may take to reach the board again.
	wakeTimeout = 10 * time.Minute
)

// watchForSleep returns a function that ends the watch, and gives the longest time for which this process stood
// still. It goes by the wall clock, since the monotonic one stands still too while the machine sleeps.
func watchForSleep() (longest func() time.Duration) {
	over, answer := make(chan struct{}), make(chan time.Duration)
	go func() {
		var most time.Duration
		for last, watching := time.Now().Round(0), true; watching; {
			select {
			case <-time.After(sleepTick):
			case <-over:
				watching = false
			}
			now := time.Now().Round(0)
			most, last = max(most, now.Sub(last)), now
		}
		answer <- most
	}()
	return func() time.Duration {
		close(over)
		return <-answer
	}
}

// reportSleep tells the board that a run was lost because this machine slept, so that it does not count as the card's
// failure. A sleep of less than half a lease cannot lose a run. The board refuses this for a run that ended otherwise.
func (r *run) reportSleep(ctx context.Context, slept time.Duration) {
	if slept < r.Lease/2 {
		return
	}
	ctx, cancel := client.WithGrace(ctx, wakeTimeout, shutdownGrace)
	defer cancel()
	note := fmt.Sprintf("The lane on %s was asleep for %s.", client.Value(r.Claim.Host), slept.Round(time.Second))
	if err := r.send(ctx, *troubled(client.TroubleAsleep, note)); err == nil {
		r.say("%s The card bears no failure for it.", note)
	} else if !fault.Is(err, fault.LeaseLost) {
		r.say("%s The board could not be told: %v", note, err)
	}
}
