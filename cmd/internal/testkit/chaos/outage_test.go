package chaos

import (
	"fmt"
	"time"

	"agentboard/store/storetest"
)

// outage takes the board away from workers that have runs open, and has them finish once it is back. Either every
// server is down, or they are up and cannot reach the database.
func (c *cluster) outage(l *load, serversDie bool, claimInput string, meanwhile func()) {
	var open []*claim
	for len(open) < 3 {
		l.create(0)
		if won := l.claimWith(0, claimInput); won != nil {
			open = append(open, won)
		}
	}
	c.point("")
	if serversDie {
		for _, r := range l.replicas {
			r.kill()
		}
	}
	meanwhile()
	c.point(c.primary.address)
	for _, r := range l.replicas {
		r.await()
	}
	time.Sleep(1500 * time.Millisecond) // for the servers to look for leases that have run out
	for client, won := range open {
		l.finish(client, won)
	}
}

// realOutage lasts longer than the leases of its own few runs.
func (c *cluster) realOutage(l *load, serversDie bool) {
	const lease = 15
	c.outage(l, serversDie, fmt.Sprint("leaseSeconds: ", lease), func() { time.Sleep((lease + 1) * time.Second) })
}

// backDatedOutage is a day long for every open run, however slow the machine.
func (c *cluster) backDatedOutage(l *load, serversDie bool) {
	c.outage(l, serversDie, "", func() {
		eventually(c.t, "the servers' last statements end", func() bool {
			return holds(c.t.Context(), c.primary, "NOT EXISTS (SELECT FROM pg_stat_activity WHERE usename = 'board')")
		})
		storetest.Exec(c.t, boardURL(c.primary.address), `
			UPDATE board_private.settings SET pulse_at = pulse_at - interval '1 day';
			UPDATE card_runs SET lease_until = lease_until - interval '1 day' WHERE finished_at IS NULL`)
		if !serversDie {
			time.Sleep(3 * time.Second) // their own clocks must show a gap too
		}
	})
}
