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
	// wakePatience is how long a machine that has woken may take to reach the board again.
	wakePatience = 10 * time.Minute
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

// excuseSleep tells the board that a run was lost to this machine's sleep, so that no failure stands against the
// card. Half a lease is about the shortest sleep that can cost one. The board refuses for a run that ended otherwise.
func (r *run) excuseSleep(ctx context.Context, slept time.Duration) {
	if slept < r.Lease/2 {
		return
	}
	ctx, cancel := outlast(ctx, wakePatience)
	defer cancel()
	note := fmt.Sprintf("The lane on %s was asleep for %s.", client.Value(r.Claim.Host), slept.Round(time.Second))
	if err := r.send(ctx, *troubled(client.TroubleAsleep, note)); err == nil {
		r.say("%s The card bears no failure for it.", note)
	} else if !fault.Is(err, fault.LeaseLost) {
		r.say("%s The board could not be told: %v", note, err)
	}
}
