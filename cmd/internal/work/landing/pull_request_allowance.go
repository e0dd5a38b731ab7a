package landing

import (
	"time"

	"agentboard/cmd/internal/work/github"
)

// An allowance keeps all that a lander asks of the host within a tenth of each API's hourly limit, whatever happens there.
//
// One request in each of the host's Periods is a twentieth. A request here takes five eighths of a Period to pay off,
// which is 8% in an hour, and the lander may run 12 minutes ahead, which is 1.6% more.
type allowance struct {
	// paidOff is when each API's requests will have been paid off.
	paidOff map[string]time.Time
}

const mostAhead = 12 * time.Minute

func (a *allowance) charge(api string, now time.Time, period time.Duration) {
	if a.paidOff == nil {
		a.paidOff = map[string]time.Time{}
	}
	if a.paidOff[api].Before(now) {
		a.paidOff[api] = now
	}
	a.paidOff[api] = a.paidOff[api].Add(period * 5 / 8)
}

func (a *allowance) allows(now time.Time) bool {
	for _, paidOff := range a.paidOff {
		if paidOff.Sub(now) > mostAhead {
			return false
		}
	}
	return true
}

// pollPeriod leaves about two thirds of the allowance for what the polls find.
func pollPeriod(host github.Repo) time.Duration { return 2 * host.Period() }
