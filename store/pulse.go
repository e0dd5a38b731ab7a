package store

import (
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"
)

// pulseGap is a little under the gap that pulse() takes for an outage.
const pulseGap = 2500 * time.Millisecond

// pulse records in the database that a server is running. The rules use it to tell an outage of the board from a
// worker that has gone silent.
type pulse struct {
	last    atomic.Pointer[time.Time] // nil where there is no server
	beating singleflight.Group
}

func (s *Store) beat(ctx context.Context) error {
	_, err, _ := s.pulse.beating.Do("", func() (any, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), connectTimeout)
		defer cancel()
		// Round(0) leaves only the wall clock, which also runs while the machine sleeps.
		began := time.Now().Round(0)
		excused, err := queryValue[int](ctx, s, asServer, `SELECT to_json(board_private.pulse())`)
		if err == nil {
			s.pulse.last.Store(&began)
		}
		if excused > 0 {
			s.log.InfoContext(ctx, "the board was away, so its open runs get a new lease", "runs", excused)
		}
		return nil, err
	})
	return err
}

// catchUp must be called before any statement that could expire a lease, so that an outage is recorded first.
func (s *Store) catchUp(ctx context.Context) error {
	if last := s.pulse.last.Load(); last == nil || time.Since(*last) < pulseGap {
		return nil
	}
	return s.beat(ctx)
}
