package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"agentboard/graph/model"
	"agentboard/store/fault"
)

const (
	// MaxWaitSeconds bounds how long a claim or a read of changes may wait.
	MaxWaitSeconds = 300
	// directPoll is how often a wait looks again when there is no server to tell it.
	directPoll = 250 * time.Millisecond
)

// Following says which events a reader of the feed wants.
type Following struct {
	Board, Card *string
	// Since is a cursor. Nil starts now.
	Since *string
}

// follower is one reader's place in the feed.
type follower struct {
	store       *Store
	caller      Caller
	board, card string
	cursor      int64
	began       int64 // the newest cursor when it began
	renamedBy   int64 // the id of the last event that renamed its board since then
}

// Cursor returns where the feed stands now.
func (s *Store) Cursor(ctx context.Context) (string, error) {
	head, err := s.head(ctx)
	return strconv.FormatInt(head, 10), err
}

func (s *Store) head(ctx context.Context) (int64, error) {
	return queryValue[int64](ctx, s, asNested, `SELECT to_json(board_cursor())`)
}

// newFollower also returns the newest cursor.
func (s *Store) newFollower(ctx context.Context, what Following) (f *follower, head int64, err error) {
	f = &follower{store: s}
	if f.caller, err = s.Authenticate(ctx); err != nil {
		return nil, 0, err
	}
	if what.Board != nil {
		board, err := s.Board(ctx, *what.Board)
		if err != nil {
			return nil, 0, err
		}
		f.board = board.Slug
	}
	if what.Card != nil {
		card, err := s.Card(ctx, *what.Card)
		if err != nil {
			return nil, 0, err
		}
		f.card = card.ID
	}
	if head, err = s.head(ctx); err != nil {
		return nil, 0, err
	}
	f.cursor, f.began = head, head
	if what.Since != nil {
		f.cursor, err = strconv.ParseInt(*what.Since, 10, 64)
		if err != nil || f.cursor < 0 || f.cursor > head {
			return nil, 0, fault.About("since",
				`is %.40q, which is no cursor of this feed; pass an event's cursor, or "0" for all history`, *what.Since)
		}
	}
	return f, head, nil
}

// readTable reads up to head through row security, and moves the cursor past what it looked at.
func (f *follower) readTable(ctx context.Context, head int64, most int) ([]*model.Event, error) {
	var args params
	where := fmt.Sprintf("e.cursor > %s AND e.cursor <= %s", args.add(f.cursor), args.add(head))
	if f.board != "" {
		where += " AND e.board_slug = " + args.add(f.board)
	}
	if f.card != "" {
		where += " AND e.card_id = " + args.add(f.card)
	}
	events, err := query[model.Event](ctx, f.store, asReader,
		fmt.Sprintf("SELECT to_json(e) FROM card_events e WHERE %s ORDER BY e.cursor LIMIT %d", where, most), args...)
	if err != nil {
		return nil, err
	}
	if renamed, err := f.followRename(ctx); err != nil {
		return nil, err
	} else if renamed {
		return f.readTable(ctx, head, most)
	}
	f.pass(events, head, most)
	return events, nil
}

// followRename switches to the new slug if the follower's board was renamed, since a rename rewrites all its events.
func (f *follower) followRename(ctx context.Context) (bool, error) {
	if f.board == "" {
		return false, nil
	}
	renamings, err := query[model.Event](ctx, f.store, asReader, `
		SELECT to_json(e) FROM card_events e
		WHERE (e.cursor > $1 OR e.cursor IS NULL) AND e.kind = 'board_updated' AND e.payload ->> 'previous_slug' = $2`,
		max(f.cursor, f.began), f.board)
	renamings = slices.DeleteFunc(renamings, func(e *model.Event) bool { return e.ID <= f.renamedBy })
	if err != nil || len(renamings) == 0 {
		return false, err
	}
	first := slices.MinFunc(renamings, func(a, b *model.Event) int { return cmp.Compare(a.ID, b.ID) })
	f.board, f.renamedBy = first.BoardSlug, first.ID
	return true, nil
}

func (f *follower) readWindow(entries []*entry, head int64, most int) []*model.Event {
	var events []*model.Event
	for _, e := range entries {
		if len(events) < most && f.wants(e) {
			events = append(events, e.Event)
		}
	}
	f.pass(events, head, most)
	return events
}

func (f *follower) wants(e *entry) bool {
	return (e.Audience == nil || slices.Contains(e.Audience, f.caller.MemberID)) &&
		(f.board == "" || e.Event.BoardSlug == f.board) &&
		(f.card == "" || eventCardID(e.Event) == f.card)
}

func (f *follower) pass(events []*model.Event, head int64, most int) {
	if len(events) < most {
		f.cursor = max(f.cursor, head)
	} else if most > 0 {
		f.cursor = *events[most-1].Place
	}
}

// next waits for the follower's next events.
func (f *follower) next(ctx context.Context, most int) (events []*model.Event, err error) {
	for len(events) == 0 && err == nil {
		if f.store.config.Direct {
			events, err = f.poll(ctx, most)
			continue
		}
		entries, head, covered, changed := f.store.feed.after(f.cursor)
		switch {
		case head <= f.cursor:
			select {
			case <-changed:
			case <-ctx.Done():
				err = context.Cause(ctx)
			}
		// The window knows which members see an event, but a run token may see less than its member. After a rename,
		// the window may still have the old slug. Both cases read the table.
		case covered && f.caller.RunID == 0 && f.renamedBy == 0:
			events = f.readWindow(entries, head, most)
		default:
			events, err = f.readTable(ctx, head, most)
		}
	}
	return events, err
}

func (f *follower) poll(ctx context.Context, most int) ([]*model.Event, error) {
	head, err := f.store.head(ctx)
	if err != nil {
		return nil, err
	}
	if head > f.cursor {
		return f.readTable(ctx, head, most)
	}
	if !sleep(ctx, directPoll) {
		return nil, context.Cause(ctx)
	}
	return nil, nil
}

// follow counts the caller as a follower of the feed, and returns a context that ends with its credential.
func (s *Store) follow(ctx context.Context) (context.Context, func(), error) {
	ctx, unguard, err := s.Guard(ctx)
	if err != nil {
		return nil, nil, err
	}
	s.feed.followers.Add(1)
	return ctx, func() {
		s.feed.followers.Add(-1)
		unguard()
	}, nil
}

// Stream sends values until its context ends or it fails, and returns why it stopped. It is nil at a natural end.
type Stream[T any] func(send func(*T)) error

// Follow fixes where a subscription starts, and returns its stream. The stream retries while the database is down.
func (s *Store) Follow(ctx context.Context, what Following) (Stream[model.Event], error) {
	f, _, err := s.newFollower(ctx, what)
	if err != nil {
		return nil, err
	}
	return func(send func(*model.Event)) error {
		ctx, done, err := s.follow(ctx)
		if err != nil {
			return err
		}
		defer done()
		for ctx.Err() == nil {
			events, err := f.next(ctx, feedRead)
			if fault.Is(err, fault.Unavailable) {
				sleep(ctx, time.Second)
			} else if err != nil {
				return err
			}
			for _, event := range events {
				send(event)
			}
		}
		return context.Cause(ctx)
	}, nil
}

// Changes returns a page of the feed, and waits for its first event if there is none yet.
func (s *Store) Changes(ctx context.Context, what Following, first, waitSeconds *int) (*model.ChangePage, error) {
	most, err := pageSize(first)
	if err != nil {
		return nil, err
	}
	wait, err := waitTime(waitSeconds)
	if err != nil {
		return nil, err
	}
	f, head, err := s.newFollower(ctx, what)
	if err != nil {
		return nil, err
	}
	var events []*model.Event
	if f.cursor < head {
		events, err = f.readTable(ctx, head, most)
	}
	if err == nil && len(events) == 0 && wait > 0 && most > 0 {
		events, err = f.await(ctx, most, wait)
	}
	return &model.ChangePage{Events: events, Cursor: strconv.FormatInt(f.cursor, 10)}, err
}

func (f *follower) await(ctx context.Context, most int, wait time.Duration) ([]*model.Event, error) {
	ctx, done, err := f.store.follow(ctx)
	if err != nil {
		return nil, err
	}
	defer done()
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	events, err := f.next(ctx, most)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return []*model.Event{}, nil
	}
	return events, err
}

func waitTime(seconds *int) (time.Duration, error) {
	if seconds == nil {
		return 0, nil
	}
	if *seconds < 0 || *seconds > MaxWaitSeconds {
		return 0, fault.About("waitSeconds", "is %d; it must be from 0 to %d", *seconds, MaxWaitSeconds)
	}
	return time.Duration(*seconds) * time.Second, nil
}

func eventCardID(e *model.Event) string {
	if e.CardID == nil {
		return ""
	}
	return *e.CardID
}

// EventCard returns an event's card, or nil if it has none or the card is gone.
func (s *Store) EventCard(ctx context.Context, e *model.Event) (*model.Card, error) {
	if e.Snapshot != nil {
		return e.Snapshot, nil
	}
	return CardOf(ctx, s, e, eventCardID)
}
