package github

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"agentboard/cmd/internal/client"
)

const (
	// GitHub asks for a second between writes. At a secondary limit that names no time, it asks for a minute's wait,
	// and then for longer and longer ones.
	writeGap                 = time.Second
	firstPause, longestPause = time.Minute, time.Hour
	// pollShare is the part of the hourly limit that one kind of polling may use: a twentieth.
	pollShare = 20
)

// LimitError says that a rate limit is reached. Nothing is sent to the host until it has passed.
type LimitError struct {
	Host  string
	Until time.Time
}

func (e *LimitError) Error() string {
	return fmt.Sprintf("the rate limit of %s is reached until %s UTC", e.Host, e.Until.UTC().Format("15:04"))
}

// limits is what a process knows of one host's rate limits.
type limits struct {
	host string
	// turn is held for the length of a request, and guards the fields from here to mu.
	turn      chan struct{}
	lastWrite time.Time
	// stopped is when each API can be used again. GraphQL and REST have a primary limit each.
	stopped map[string]time.Time
	pause   time.Duration

	mu sync.Mutex
	// hourly is GraphQL's limit in points, and 0 if the host has none.
	hourly int
	polled map[string]bool
}

var hosts sync.Map

func limitsOf(host string) *limits {
	l, _ := hosts.LoadOrStore(host, &limits{host: host, turn: make(chan struct{}, 1), stopped: map[string]time.Time{}, polled: map[string]bool{}})
	return l.(*limits)
}

// Period is how often a poll of the repo may spend one point. At that pace, such polls of all the host's repos together
// use a twentieth of the hourly limit. It is 0 if the host has named no limit.
func (r Repo) Period() time.Duration {
	l := limitsOf(r.Host)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.polled[r.String()] = true; l.hourly == 0 {
		return 0
	}
	return time.Hour * time.Duration(pollShare*len(l.polled)) / time.Duration(l.hourly)
}

func (q request) api() string {
	if q.path == "graphql" {
		return "graphql"
	}
	return "rest"
}

// begin waits for a request's turn. Unless it fails, end must follow.
func (l *limits) begin(ctx context.Context, q request) (err error) {
	select {
	case l.turn <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	if until := l.stopped[q.api()]; time.Now().Before(until) {
		err = &LimitError{l.host, until}
	} else if q.writes {
		err = client.Sleep(ctx, time.Until(l.lastWrite.Add(writeGap)))
	}
	if err != nil {
		<-l.turn
	}
	return err
}

// end notes what an answer says of the limits, and returns an error if it was refused for one.
func (l *limits) end(q request, answer response) error {
	defer func() { <-l.turn }()
	if q.writes {
		l.lastWrite = time.Now()
	}
	number := func(name string) int {
		n, _ := strconv.Atoi(answer.header.Get(name)) // A header that is missing counts as 0.
		return n
	}
	if hourly := number("X-Ratelimit-Limit"); hourly > 0 && q.api() == "graphql" {
		l.mu.Lock()
		l.hourly = hourly
		l.mu.Unlock()
	}
	spent := answer.header.Get("X-Ratelimit-Remaining") == "0"
	if spent {
		// The time of the reset is by the host's clock.
		now, err := http.ParseTime(answer.header.Get("Date"))
		if err != nil {
			now = time.Now()
		}
		l.stopped[q.api()] = time.Now().Add(time.Unix(int64(number("X-Ratelimit-Reset")), 0).Sub(now))
	}
	if !answer.isLimited() {
		l.pause = 0
		return nil
	}
	if asked := time.Duration(number("Retry-After")) * time.Second; asked > 0 || !spent {
		if l.pause = min(max(firstPause, 2*l.pause), longestPause); asked == 0 {
			asked = l.pause
		}
		for _, api := range []string{"graphql", "rest"} {
			if until := time.Now().Add(asked); until.After(l.stopped[api]) {
				l.stopped[api] = until
			}
		}
	}
	return &LimitError{l.host, l.stopped[q.api()]}
}

// isLimited goes by the message too, since nothing else marks some of the secondary limits.
func (a response) isLimited() bool {
	complaint := a.complaint()
	return a.status == http.StatusTooManyRequests || a.header.Get("Retry-After") != "" || strings.HasPrefix(complaint.Type, "RATE_LIMIT") ||
		strings.Contains(complaint.Message, "rate limit") || strings.Contains(complaint.Message, "submitted too quickly")
}
