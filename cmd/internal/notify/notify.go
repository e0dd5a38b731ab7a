package notify

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"sync"
	"time"

	"agentboard/cmd/internal/client"
	"agentboard/store/fault"
)

const (
	// More new items than this become one message to a person.
	mostApart = 3
	// gathering is how long the inbox must stop growing before a person is told, and it may take so many rounds.
	gathering, gatheringRounds = 2 * time.Second, 10
	longestBackoff             = time.Minute
	// callIn is how often the board hears of a receiver that has nothing new.
	callIn = 4 * time.Minute
	// The most items that are followed at once, and the most lines in a section of a digest.
	mostItems, digestLines = 5000, 3
	pageSize, waitSeconds  = 200, 25
)

// Notifier sends as the person whose credential Board has.
type Notifier struct {
	Board     *client.Client
	Receivers []*Receiver
	// Site is where links lead. Default: the server's public URL, or else the one that Board uses.
	Site string
	// Say tells the operator one line, and may be called concurrently.
	Say func(format string, args ...any)
}

// Locate settles Site.
func (n *Notifier) Locate(ctx context.Context) error {
	answer, err := client.PublicURL(ctx, n.Board)
	n.Site = cmp.Or(n.Site, client.Value(answer.Server.PublicUrl), n.Board.URL())
	return err
}

// Test sends each receiver one message.
func (n *Notifier) Test(ctx context.Context) (failed error) {
	for _, r := range n.Receivers {
		if err := r.deliver(ctx, testMessage(n.Site)); err != nil {
			failed = errors.Join(failed, fault.New(fault.Unavailable, "%s: %v", r.Name, err))
		} else {
			n.Say("%s: sent.", r.Name)
		}
	}
	return failed
}

// Run sends until ctx ends, or the board turns its credential away. Each receiver goes at its own pace.
func (n *Notifier) Run(ctx context.Context) error {
	board := n.Board.WithRetry(client.RetryForever, nil)
	errs := make([]error, len(n.Receivers))
	var running sync.WaitGroup
	for i, r := range n.Receivers {
		running.Go(func() { errs[i] = (&courier{Notifier: n, Receiver: r, board: board}).run(ctx) })
	}
	running.Wait()
	if ctx.Err() != nil {
		return nil //nolint:nilerr // That is how it is stopped.
	}
	return cmp.Or(errs...)
}

// place is what a receiver has had. It is saved after a message is sent, so a crash in between repeats that one.
type place struct {
	// Items are the ids of those that are still in the inbox.
	Items  []string  `json:"items"`
	Cursor string    `json:"cursor"`
	Digest time.Time `json:"digest"`
}

type courier struct {
	*Notifier
	*Receiver
	board   *client.Client
	place   place
	problem string
	saved   string
	savedAt time.Time
	// head is how far the feed has been watched.
	head string
}

func (c *courier) run(ctx context.Context) error {
	if err := c.resume(ctx); err != nil {
		return err
	}
	c.Say("%s: sending what needs you.", c.Name)
	for backoff := time.Second; ; {
		err := errors.Join(c.sendItems(ctx), c.sendEvents(ctx), c.sendDigest(ctx))
		failure, failed := errors.AsType[sendError](err)
		switch {
		case err != nil && !failed:
			return err
		case failed && c.problem == "":
			c.Say("%s: a message did not get through, and is tried again: %v", c.Name, failure)
		case !failed && c.problem != "":
			c.Say("%s: nothing is waiting for it any more.", c.Name)
		}
		c.problem = string(failure)
		if err := c.save(ctx); err != nil {
			return err
		}
		if failed {
			err, backoff = client.Sleep(ctx, backoff), min(2*backoff, longestBackoff)
		} else {
			err, backoff = c.awaitNews(ctx), time.Second
		}
		if err != nil {
			return err
		}
	}
}

func (c *courier) resume(ctx context.Context) error {
	known, err := client.ReceiverList(ctx, c.board)
	if err != nil {
		return err
	}
	now, err := client.Cursor(ctx, c.board)
	if at := slices.IndexFunc(known.Receivers, func(r client.Receiver) bool { return r.Name == c.Name }); at >= 0 {
		_ = json.Unmarshal(known.Receivers[at].Place, &c.place) // What cannot be read begins afresh.
	}
	c.head = now.Cursor
	if len(c.events) == 0 {
		c.place.Cursor = ""
	} else if c.place.Cursor == "" {
		c.place.Cursor = c.head
	}
	if c.digests == nil {
		c.place.Digest = time.Time{}
	} else if c.place.Digest.IsZero() {
		c.place.Digest = time.Now()
	}
	return cmp.Or(err, c.save(ctx))
}

func (c *courier) save(ctx context.Context) error {
	encoded, err := json.Marshal(c.place)
	if err != nil || string(encoded)+c.problem == c.saved && time.Since(c.savedAt) < callIn {
		return err
	}
	c.saved, c.savedAt = string(encoded)+c.problem, time.Now()
	_, err = client.ReceiverSet(ctx, c.board, client.ReceiverSetInput{Name: c.Name, Place: encoded, Problem: client.Optional(c.problem)})
	return err
}

// awaitNews returns after the next event, or a while. A busy board wakes it once a second.
func (c *courier) awaitNews(ctx context.Context) error {
	if _, err := client.Changes(ctx, c.board, &c.head, nil, 1, waitSeconds); err != nil {
		return err
	} else if err := client.Sleep(ctx, time.Second); err != nil {
		return err
	}
	now, err := client.Cursor(ctx, c.board)
	c.head = now.Cursor
	return err
}

// unsent reads the inbox as it is now, so that an item that was dealt with meanwhile is never sent.
func (c *courier) unsent(ctx context.Context) (fresh []client.InboxItem, err error) {
	items, _, err := client.Pages(mostItems, "", func(first int, after *string) ([]client.InboxItem, client.PageInfo, error) {
		answer, err := client.Inbox(ctx, c.board, nil, first, after)
		return answer.Inbox.Nodes, answer.Inbox.PageInfo, err
	})
	if err != nil {
		return nil, err
	}
	had := c.place.Items
	c.place.Items = nil
	for _, item := range items {
		if slices.Contains(had, item.Id) {
			c.place.Items = append(c.place.Items, item.Id)
		} else {
			fresh = append(fresh, item)
		}
	}
	return fresh, nil
}

func (c *courier) sendItems(ctx context.Context) error {
	if !c.wantsInbox {
		return nil
	}
	fresh, err := c.unsent(ctx)
	for before, round := 0, 0; err == nil && !c.isProgram && len(fresh) > before && round < gatheringRounds; round++ {
		if before, err = len(fresh), client.Sleep(ctx, gathering); err == nil {
			fresh, err = c.unsent(ctx)
		}
	}
	if err != nil {
		return err
	}
	each := 1
	if !c.isProgram && len(fresh) > mostApart {
		each = math.MaxInt
	}
	for items := range slices.Chunk(fresh, each) {
		m := itemMessage(c.Site, items[0])
		if len(items) > 1 {
			m = crowdMessage(c.Site, items)
		}
		if err := c.deliver(ctx, m); err != nil {
			return err
		}
		for _, item := range items {
			c.place.Items = append(c.place.Items, item.Id)
		}
	}
	return nil
}

func (c *courier) sendEvents(ctx context.Context) error {
	for more := len(c.events) > 0; more; {
		answer, err := client.Changes(ctx, c.board, &c.place.Cursor, nil, pageSize, 0)
		if err != nil {
			return err
		}
		for _, event := range answer.Changes.Events {
			if c.wants(event.Kind) {
				if err := c.deliver(ctx, eventMessage(c.Site, event)); err != nil {
					return err
				}
			}
			c.place.Cursor = client.Value(event.Cursor)
		}
		c.place.Cursor, more = answer.Changes.Cursor, len(answer.Changes.Events) == pageSize
		if err := c.save(ctx); err != nil {
			return err
		}
	}
	return nil
}

// sendDigest sends one, however many days were missed. It covers the time since the last, and at least a day.
func (c *courier) sendDigest(ctx context.Context) error {
	if c.digests == nil {
		return nil
	}
	due := c.digests.Next(c.place.Digest)
	if due.After(time.Now()) {
		return nil
	}
	since := slices.MinFunc([]time.Time{c.place.Digest, due.Add(-24 * time.Hour)}, time.Time.Compare)
	answer, err := client.DigestGet(ctx, c.board, &since, nil, new(digestLines))
	if err == nil {
		err = c.deliver(ctx, digestMessage(c.Site, due, answer.Digest))
	}
	if err == nil {
		c.place.Digest = time.Now()
	}
	return err
}
