package store

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"agentboard/store/fault"
)

// pulseGap is a little under the gap that pulse() takes for an outage.
const pulseGap = 2500 * time.Millisecond

// pulse records in the database that a server is running. The rules use it to tell an outage of the board from a
// worker that has gone silent.
type pulse struct {
	last    atomic.Pointer[time.Time] // nil where there is no server
	beating singleflight.Group
}

// errWritesHeld is the pulse's answer while a rename has the cards locked. Reads go on meanwhile.
var errWritesHeld = fault.New(fault.Unavailable, "a rename is under way, and writes wait for it; try again shortly")

func ignoreWritesHeld(err error) error {
	if errors.Is(err, errWritesHeld) {
		return nil
	}
	return err
}

// beat answers everyone who waits for it, so it takes no deadline and no limit from the request that started it.
func (s *Store) beat(context.Context) error {
	_, err, _ := s.pulse.beating.Do("", func() (any, error) {
		ctx, cancel := context.WithTimeout(context.Background(), connectTimeout)
		defer cancel()
		// Round(0) leaves only the wall clock, which also runs while the machine sleeps.
		began := time.Now().Round(0)
		renewed, err := queryValue[*int](ctx, s, asServer, `SELECT to_json(board_private.pulse())`)
		if err != nil {
			return nil, err
		} else if renewed == nil {
			return nil, errWritesHeld
		}
		s.pulse.last.Store(&began)
		if *renewed > 0 {
			s.log.InfoContext(ctx, "the board was away, so its open runs get a new lease", "runs", *renewed)
		}
		return nil, nil
	})
	return err
}

// catchUp must be called before any statement that could expire a lease, so that an outage is recorded first.
func (s *Store) catchUp(ctx context.Context) error {
	if last := s.pulse.last.Load(); last == nil || time.Since(*last) < pulseGap {
		return nil
	}
	if err := s.beat(ctx); !errors.Is(err, errWritesHeld) {
		return err
	}
	return s.beat(ctx) // A beat that was already under way may have met a rename that has since ended.
}
