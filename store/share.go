package store

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"agentboard/store/fault"
)

// Each member has a share of the connections, the memory and the requests, so that none can take the server from the
// others. Some connections are kept for heartbeats and finishes, which are called reports here.

const (
	// shareWait is how long a statement waits for one of its member's connections.
	shareWait = 5 * time.Second
	// burstSeconds is how many seconds of its rate a member may use at once.
	burstSeconds = 5
)

type share struct {
	ordinary, reports *semaphore.Weighted
	requests          *rate.Limiter
	readBytes         atomic.Int64
}

type shares struct {
	// perMember is how many connections a member may use. As many again are kept for reports.
	perMember int64
	// ordinary are the connections that are not kept for reports.
	ordinary *semaphore.Weighted
	rate     int
	members  sync.Map
}

func newShares(connections int32, perSecond int) *shares {
	fifth := int64(connections) / 5
	return &shares{perMember: max(1, fifth), ordinary: semaphore.NewWeighted(int64(connections) - fifth), rate: perSecond}
}

// of returns the caller's share. Callers whose credentials have not been checked yet all use the same one.
func (s *shares) of(ctx context.Context) *share {
	member := credentialOf(ctx).member
	if known, ok := s.members.Load(member); ok {
		return known.(*share)
	}
	fresh := &share{
		ordinary: semaphore.NewWeighted(s.perMember),
		reports:  semaphore.NewWeighted(s.perMember),
		requests: rate.NewLimiter(rate.Inf, 0),
	}
	if s.rate > 0 {
		fresh.requests = rate.NewLimiter(rate.Limit(s.rate), burstSeconds*s.rate)
	}
	known, _ := s.members.LoadOrStore(member, fresh)
	return known.(*share)
}

type reportKey struct{}

// AsReport marks the statements under ctx as those of a heartbeat or a finish, which must get through.
func AsReport(ctx context.Context) context.Context { return context.WithValue(ctx, reportKey{}, true) }

type requestKey struct{}

// AsOneRequest makes the statements under ctx queue among themselves before they queue for their member's connections.
// So a request with many statements is never refused for the wait that it caused itself.
func (s *Store) AsOneRequest(ctx context.Context) context.Context {
	return context.WithValue(ctx, requestKey{}, semaphore.NewWeighted(s.shares.perMember))
}

// take waits for a statement's turn at a connection.
func (s *shares) take(ctx context.Context) (release func(), err error) {
	request, ok := ctx.Value(requestKey{}).(*semaphore.Weighted)
	if !ok {
		return s.takeForMember(ctx)
	}
	if err := request.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	releaseMember, err := s.takeForMember(ctx)
	if err != nil {
		request.Release(1)
		return nil, err
	}
	return func() {
		releaseMember()
		request.Release(1)
	}, nil
}

func (s *shares) takeForMember(ctx context.Context) (release func(), err error) {
	isReport := ctx.Value(reportKey{}) != nil
	own := s.of(ctx).ordinary
	if isReport {
		own = s.of(ctx).reports
	}
	if err := s.acquire(ctx, own); err != nil {
		return nil, err
	}
	if isReport {
		return func() { own.Release(1) }, nil
	}
	if err := s.ordinary.Acquire(ctx, 1); err != nil {
		own.Release(1)
		return nil, err
	}
	return func() {
		s.ordinary.Release(1)
		own.Release(1)
	}, nil
}

// acquire takes one of a member's own connections, or says why none came free.
func (s *shares) acquire(ctx context.Context, own *semaphore.Weighted) error {
	if own.TryAcquire(1) {
		return nil
	}
	wait, cancel := context.WithTimeout(ctx, shareWait)
	defer cancel()
	switch {
	case own.Acquire(wait, 1) == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case credentialOf(ctx).member == 0:
		return fault.New(fault.RateLimited,
			"callers that the server does not know yet have filled their %d database connections for %s; try again", s.perMember, shareWait)
	}
	return fault.New(fault.RateLimited,
		"this member's other requests have filled its %d database connections for %s; send fewer at once", s.perMember, shareWait)
}

// CountRequest refuses a request that is past its member's rate.
func (s *Store) CountRequest(ctx context.Context) error {
	if s.shares.of(ctx).requests.Allow() {
		return nil
	}
	return fault.New(fault.RateLimited, "this member is past the limit of %d requests a second; slow down, or work on cards in sets", s.shares.rate)
}
