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

// No member can take the server from the others. Each has a share of the connections, of the memory and of the requests, and
// runs' reports have connections that nothing else may use.

const (
	// A member's statement waits so long behind that member's others.
	shareWait = 5 * time.Second
	// burstSeconds is how many seconds of its rate a member may use at once.
	burstSeconds = 5
	// maxReadBytes bounds what a member's requests in flight have read. One that has read less than smallRead always passes.
	maxReadBytes, smallRead = 40 << 20, 1 << 20
)

type share struct {
	ordinary, reports *semaphore.Weighted
	requests          *rate.Limiter
	bytes             atomic.Int64
}

type shares struct {
	// each is a member's connections, and also how many are kept for reports. ordinary are the rest.
	each     int64
	ordinary *semaphore.Weighted
	rate     int
	members  sync.Map
}

func newShares(connections int32, perSecond int) *shares {
	each := int64(connections) / 5
	return &shares{each: max(1, each), ordinary: semaphore.NewWeighted(int64(connections) - each), rate: perSecond}
}

// of is the share of the caller. Those who are not known yet have one between them.
func (s *shares) of(ctx context.Context) *share {
	member := credentialOf(ctx).member
	if known, ok := s.members.Load(member); ok {
		return known.(*share)
	}
	fresh := &share{ordinary: semaphore.NewWeighted(s.each), reports: semaphore.NewWeighted(s.each), requests: rate.NewLimiter(rate.Inf, 0)}
	if s.rate > 0 {
		fresh.requests = rate.NewLimiter(rate.Limit(s.rate), burstSeconds*s.rate)
	}
	known, _ := s.members.LoadOrStore(member, fresh)
	return known.(*share)
}

type reportKey struct{}

// AsReport marks the statements under ctx as those of a heartbeat or a finish, which must get through.
func AsReport(ctx context.Context) context.Context { return context.WithValue(ctx, reportKey{}, true) }

// take waits for the caller's turn at a connection.
func (s *shares) take(ctx context.Context) (release func(), err error) {
	own, isReport := s.of(ctx).ordinary, ctx.Value(reportKey{}) != nil
	if isReport {
		own = s.of(ctx).reports
	}
	if !own.TryAcquire(1) && within(ctx, shareWait, func(ctx context.Context) error { return own.Acquire(ctx, 1) }) != nil {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if credentialOf(ctx).member == 0 {
			return nil, fault.New(fault.RateLimited, "callers that the server does not know yet have filled their %d database connections for %s; try again", s.each, shareWait)
		}
		return nil, fault.New(fault.RateLimited, "this member's other requests have filled its %d database connections for %s; send fewer at once", s.each, shareWait)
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

// CountRequest refuses a request that is past its member's rate.
func (s *Store) CountRequest(ctx context.Context) error {
	if s.shares.of(ctx).requests.Allow() {
		return nil
	}
	return fault.New(fault.RateLimited, "this member is past the limit of %d requests a second; slow down, or work on cards in sets", s.shares.rate)
}

// reading counts what one answer has read.
type reading struct {
	share *share
	bytes atomic.Int64
}

type readingKey struct{}

// CountReads holds the rows that are read under ctx against its member, until done is called.
func (s *Store) CountReads(ctx context.Context) (_ context.Context, done func()) {
	r := &reading{share: s.shares.of(ctx)}
	return context.WithValue(ctx, readingKey{}, r), func() { r.share.bytes.Add(-r.bytes.Swap(0)) }
}

func countRead(ctx context.Context, bytes int) error {
	r, ok := ctx.Value(readingKey{}).(*reading)
	if !ok {
		return nil
	}
	switch own, all := r.bytes.Add(int64(bytes)), r.share.bytes.Add(int64(bytes)); {
	case own > maxReadBytes:
		return fault.New(fault.TooLarge, "the answer needs more than the limit of %d MiB of rows; ask for smaller pages with first", maxReadBytes>>20)
	case all > maxReadBytes && own > smallRead:
		return fault.New(fault.RateLimited, "this member's requests are at the limit of %d MiB of rows; send large ones one at a time", maxReadBytes>>20)
	}
	return nil
}
