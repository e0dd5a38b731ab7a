package server

import (
	"context"
	"sync"
	"time"

	"agentboard/store"
	"agentboard/store/fault"
)

// writeTimeout is how long a stream's client may leave a message unread before
// it is disconnected, to resume from its cursor.
const writeTimeout = 15 * time.Second

// streams keeps count of the open websockets and event streams, and ends them
// at shutdown.
type streams struct {
	store        *store.Store
	maxPerMember int
	closing      context.Context
	beginClosing context.CancelFunc
	running      sync.WaitGroup

	mu        sync.Mutex
	perMember map[string]int
}

func newStreams(db *store.Store, maxPerMember int) *streams {
	closing, beginClosing := context.WithCancel(context.Background())
	return &streams{store: db, maxPerMember: maxPerMember, closing: closing, beginClosing: beginClosing, perMember: map[string]int{}}
}

// open admits a stream. Its context ends, with a cause for the client, when the
// credential is revoked or the server shuts down.
func (s *streams) open(ctx context.Context, member string) (_ context.Context, release func(), _ error) {
	if err := s.enter(member); err != nil {
		return nil, nil, err
	}
	guarded, unguard, err := s.store.Guard(ctx)
	if err != nil {
		s.leave(member)
		return nil, nil, err
	}
	noteOf(ctx).stream = true
	stream, end := context.WithCancelCause(guarded)
	unwatch := context.AfterFunc(s.closing, func() { end(errShuttingDown) })
	return stream, func() {
		unwatch()
		end(nil)
		unguard()
		s.leave(member)
	}, nil
}

func (s *streams) enter(member string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closing.Err() != nil {
		return errShuttingDown
	}
	if s.perMember[member] >= s.maxPerMember {
		return fault.New(fault.RateLimited, "%s already has %d streams open; close one, or put several subscriptions on one websocket", member, s.maxPerMember)
	}
	s.perMember[member]++
	s.running.Add(1)
	return nil
}

func (s *streams) leave(member string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.perMember[member]--; s.perMember[member] == 0 {
		delete(s.perMember, member)
	}
	s.running.Done()
}

func (s *streams) count() (total int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, n := range s.perMember {
		total += n
	}
	return total
}

// close ends every stream and waits for them, which net/http does not do for
// websockets.
func (s *streams) close() error {
	s.mu.Lock()
	s.beginClosing()
	s.mu.Unlock()
	s.running.Wait()
	return nil
}
