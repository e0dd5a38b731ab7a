package store

import (
	"context"
	"sync/atomic"

	"agentboard/store/fault"
)

// These are the limits on rows in docs/api.md. Neither a query's cost nor a member's connections bound its memory: one
// row may be a megabyte, and rows stay in memory after their connection is free, until the answer is made.
const (
	// maxReadBytes is for one answer, and also for all of a member's answers in flight.
	maxReadBytes = 40 << 20
	// smallReadBytes is what an answer may read whatever the member's others hold.
	smallReadBytes = 1 << 20
)

type readCount struct {
	answer atomic.Int64
	member *atomic.Int64
}

type readCountKey struct{}

// CountReads counts the rows that are read under ctx against its member, until done is called.
func (s *Store) CountReads(ctx context.Context) (_ context.Context, done func()) {
	count := &readCount{member: &s.shares.of(ctx).readBytes}
	return context.WithValue(ctx, readCountKey{}, count), func() { count.member.Add(-count.answer.Swap(0)) }
}

func countRead(ctx context.Context, bytes int) error {
	count, ok := ctx.Value(readCountKey{}).(*readCount)
	if !ok {
		return nil
	}
	answer, member := count.answer.Add(int64(bytes)), count.member.Add(int64(bytes))
	switch {
	case answer > maxReadBytes:
		return fault.New(fault.TooLarge, "the answer needs more than the limit of %d MiB of rows; ask for smaller pages with first", maxReadBytes>>20)
	case member > maxReadBytes && answer > smallReadBytes:
		return fault.New(fault.RateLimited, "this member's requests are at the limit of %d MiB of rows; send large ones one at a time", maxReadBytes>>20)
	}
	return nil
}
