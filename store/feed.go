package store

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"

	"agentboard/graph/model"
	"agentboard/store/batch"
)

// The event table is the truth. One goroutine publishes what has committed and reads it, once for the whole replica,
// into a short window in memory. Followers take from the window at their own pace; one that has fallen out of it
// reads the table instead. So a slow follower delays no other, and misses no event.

const (
	feedPoll     = time.Second // catches what no notification announced
	feedRead     = 500
	windowSize   = 2000
	windowAge    = 5 * time.Second
	listenSilent = 10 * time.Second
	// The pause between rounds lets one publishing transaction serve many writes.
	pauseWithFollowers    = 5 * time.Millisecond
	pauseWithoutFollowers = 100 * time.Millisecond
)

// entry is a row of feed_after.
type entry struct {
	Event    *model.Event `json:"event"`
	Card     *model.Card  `json:"card"`
	Audience []int64      `json:"audience"` // the members who see it; nil for everyone
	readAt   time.Time
}

func (e *entry) place() int64 { return *e.Event.Place }

// rewritesHistory reports whether this event may have changed the text or the board of earlier ones. The window's
// copies of those are then stale.
func (e *entry) rewritesHistory() bool {
	return slices.Contains([]string{"purged", "comment_deleted", "board_deleted", "board_updated"}, e.Event.Kind)
}

type feed struct {
	woken chan struct{}
	// followers counts those who need the events read, and not only published.
	followers atomic.Int64

	mu      sync.Mutex
	window  []*entry // every event after start, up to head
	start   int64
	head    int64         // -1 until the first round
	changed chan struct{} // closed when head moves
}

func newFeed() *feed {
	return &feed{woken: make(chan struct{}, 1), start: -1, head: -1, changed: make(chan struct{})}
}

func (f *feed) wake() {
	select {
	case f.woken <- struct{}{}:
	default:
	}
}

// after returns what the window has after a cursor. If it does not reach back that far, covered is false.
func (f *feed) after(cursor int64) (entries []*entry, head int64, covered bool, changed <-chan struct{}) {
	f.mu.Lock()
	defer f.mu.Unlock()
	i, _ := slices.BinarySearchFunc(f.window, cursor+1, func(e *entry, place int64) int { return cmp.Compare(e.place(), place) })
	return f.window[i:], f.head, cursor >= f.start, f.changed
}

// advance moves the head past entries, which follow on from it. With no entries it skips to head.
func (f *feed) advance(entries []*entry, head int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(entries) == 0 && head != f.head {
		f.window, f.start = nil, head
	}
	f.window = append(f.window, entries...)
	stale := slices.ContainsFunc(entries, (*entry).rewritesHistory)
	for len(f.window) > 0 {
		oldest := f.window[0]
		if !stale && len(f.window) <= windowSize && time.Since(oldest.readAt) <= windowAge {
			break
		}
		f.start, f.window = oldest.place(), f.window[1:]
	}
	if len(f.window) == 0 {
		f.window = nil
	}
	if head != f.head {
		f.head = head
		close(f.changed)
		f.changed = make(chan struct{})
	}
}

func (s *Store) publish(ctx context.Context) {
	health := health{log: s.log, task: "publish events"}
	for ctx.Err() == nil {
		health.report(ctx, s.publishOnce(ctx))
		if s.feed.followers.Load() > 0 {
			sleep(ctx, pauseWithFollowers)
		} else {
			sleep(ctx, pauseWithoutFollowers)
		}
		select {
		case <-s.feed.woken:
		case <-time.After(feedPoll):
		case <-ctx.Done():
		}
	}
}

func (s *Store) publishOnce(ctx context.Context) error {
	heads, err := queryValue[[2]int64](ctx, s, asServer, `SELECT json_build_array(board_private.publish(), board_private.publish_org())`)
	if err != nil {
		return err
	}
	newest := heads[0]
	s.orgFeed.advance(nil, heads[1])
	_, head, _, _ := s.feed.after(newest)
	for head >= 0 && head < newest && s.feed.followers.Load() > 0 {
		entries, err := s.readFeed(ctx, head)
		if len(entries) == 0 {
			return err
		}
		head = entries[len(entries)-1].place()
		newest = max(newest, head)
		s.feed.advance(entries, head)
		s.waiters.offerFor(entries)
	}
	s.feed.advance(nil, newest)
	return nil
}

func (s *Store) readFeed(ctx context.Context, since int64) ([]*entry, error) {
	entries, err := query[entry](ctx, s, asServer, `SELECT to_json(e) FROM board_private.feed_after($1, $2) e`, since, feedRead)
	var events []*model.Event
	var cards []*model.Card
	for _, e := range entries {
		e.readAt, e.Event.Snapshot = time.Now(), e.Card
		events = append(events, e.Event)
		if e.Card != nil {
			cards = append(cards, e.Card)
		}
	}
	batch.Join(events)
	batch.Join(cards)
	return entries, err
}

// listen keeps one LISTEN connection. A notification only wakes the publisher, so a lost one costs a poll's delay.
func (s *Store) listen(ctx context.Context) {
	health := health{log: s.log, task: "listen for events"}
	for ctx.Err() == nil {
		health.report(ctx, s.listenOnce(ctx, func() { health.report(ctx, nil) }))
		sleep(ctx, time.Second)
	}
}

func (s *Store) listenOnce(ctx context.Context, connected func()) error {
	config := s.server.Config().ConnConfig
	if s.config.ListenURL != "" {
		var err error
		if config, err = ParseURL(s.config.ListenURL); err != nil {
			return err
		}
		config.ConnectTimeout = connectTimeout
	}
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)

	for {
		// LISTEN is repeated after each silence, since its answer shows that the connection is alive.
		if err := within(ctx, connectTimeout, func(ctx context.Context) error {
			_, err := conn.Exec(ctx, "LISTEN board")
			return err
		}); err != nil {
			return err
		}
		connected()
		for err = nil; err == nil; {
			s.feed.wake()
			err = within(ctx, listenSilent, func(ctx context.Context) error {
				_, err := conn.WaitForNotification(ctx)
				return err
			})
		}
		if !errors.Is(err, context.DeadlineExceeded) {
			return err
		}
	}
}

func within(ctx context.Context, limit time.Duration, do func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	return do(ctx)
}
