package notify

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"time"

	"agentboard/cmd/internal/client"
	"agentboard/store/fault"
)

const (
	longestBackoff = time.Minute
	// renewPeriod is how often a courier renews its lease on a receiver, which lasts a minute.
	renewPeriod = 15 * time.Second
	// standbyPeriod is how often a courier tries to take a receiver that another notifier has.
	standbyPeriod = 5 * time.Second
	waitSeconds   = 25
)

// place records what a receiver has been sent. It is saved after each send, so a crash in between repeats a message.
type place struct {
	// Items are the ids of the items that were sent and are still in the inbox.
	Items  []string `json:"items"`
	Cursor string   `json:"cursor"`
	// Refused has the cursor before each event that the receiver would not take, though it took a later one.
	Refused []string  `json:"refused,omitempty"`
	Digest  time.Time `json:"digest"`
}

// courier sends to one receiver, for as long as no other has it.
type courier struct {
	*Notifier
	*Receiver
	board   *client.Client
	id      string
	place   place
	problem string
	saved   string
	savedAt time.Time
	// head is how far the feed has been watched.
	head string
	// stalls counts the rounds in a row that ended in a failure.
	stalls int
	// refusedItems has the inbox items that the receiver would not take.
	refusedItems map[string]bool
	// retriedAt is when the refused items and events were last tried, and refusal is the last error that one got.
	retriedAt time.Time
	refusal   sendError
	digest    unsentDigest
}

func (c *courier) run(ctx context.Context) error {
	for waiting := false; ; waiting = true {
		err := c.resume(ctx)
		if err == nil {
			c.Say("%s: sending what needs you.", c.Name)
			waiting = false
			err = c.serve(ctx)
		}
		if !fault.Is(err, fault.LeaseLost) {
			return err
		} else if !waiting {
			c.Say("%s: another notifier sends to it. This one takes over if that one stops.", c.Name)
		}
		if err := client.Sleep(ctx, standbyPeriod); err != nil {
			return err
		}
	}
}

func (c *courier) serve(ctx context.Context) error {
	defer c.leave(ctx)
	for backoff := time.Second; ; {
		err := errors.Join(c.sendItems(ctx), c.sendEvents(ctx), c.sendDigest(ctx), c.retryRefused(ctx))
		failure, stalled := errors.AsType[sendError](err)
		if err != nil && !stalled {
			return err
		}
		c.report(cmp.Or(failure, c.refusal, c.digest.failure))
		if err := c.save(ctx); err != nil {
			return err
		}
		if stalled {
			c.stalls++
			err = c.backOff(ctx, backoff)
			backoff = min(2*backoff, longestBackoff)
		} else {
			c.stalls, backoff = 0, time.Second
			err = c.awaitNews(ctx)
		}
		if err != nil {
			return err
		}
	}
}

// backOff waits, but not once the inbox has grown, since the receiver may take the new item.
func (c *courier) backOff(ctx context.Context, wait time.Duration) error {
	if !c.wantsInbox || wait <= standbyPeriod {
		return client.Sleep(ctx, wait)
	}
	before, err := c.newItems(ctx)
	for now := before; err == nil && wait > 0 && len(now) <= len(before); wait -= standbyPeriod {
		if err = client.Sleep(ctx, min(wait, standbyPeriod)); err == nil {
			now, err = c.newItems(ctx)
		}
	}
	return err
}

func (c *courier) report(failure sendError) {
	switch {
	case failure != "" && c.problem == "":
		c.Say("%s: a message did not get through, and is tried again: %v", c.Name, failure)
	case failure == "" && c.problem != "":
		c.Say("%s: nothing is waiting for it any more.", c.Name)
	}
	c.problem = string(failure)
}

// resume takes the receiver, and reads its place.
func (c *courier) resume(ctx context.Context) error {
	input := client.ReceiverSetInput{Name: c.Name, Place: json.RawMessage("{}"), Notifier: &c.id, Taking: new(true)}
	taken, err := client.ReceiverSet(ctx, c.board, input)
	if err != nil {
		return err
	}
	c.place, c.saved, c.refusedItems, c.digest = place{}, "", map[string]bool{}, unsentDigest{}
	_ = json.Unmarshal(taken.ReceiverSet.Place, &c.place) // A place that cannot be read is taken as empty.
	now, err := client.Cursor(ctx, c.board)
	c.head = now.Cursor
	if len(c.events) == 0 {
		c.place.Cursor, c.place.Refused = "", nil
	} else if c.place.Cursor == "" {
		c.place.Cursor = c.head
	}
	if c.digests == nil {
		c.place.Digest = time.Time{}
	} else if c.place.Digest.IsZero() {
		c.place.Digest = time.Now()
	}
	if err == nil {
		err = c.save(ctx)
	}
	if err != nil {
		c.leave(ctx)
	}
	return err
}

func (c *courier) placeInput() client.ReceiverSetInput {
	encoded, _ := json.Marshal(c.place) //nolint:errchkjson // It holds texts and the present time.
	return client.ReceiverSetInput{Name: c.Name, Place: encoded, Problem: client.Optional(c.problem), Notifier: &c.id}
}

// save also renews the courier's hold on the receiver, and fails with LeaseLost if another has it.
func (c *courier) save(ctx context.Context) error {
	began := time.Now().Round(0) // This leaves only the wall clock, which also runs while the machine sleeps.
	input := c.placeInput()
	state := string(input.Place) + c.problem
	if state == c.saved && began.Sub(c.savedAt) < renewPeriod {
		return nil
	}
	_, err := client.ReceiverSet(ctx, c.board, input)
	if err == nil {
		c.saved, c.savedAt = state, began
	}
	return err
}

// leave lets the next notifier start at once. If the board does not hear of it, that one waits a minute.
func (c *courier) leave(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
	defer cancel()
	input := c.placeInput()
	input.Leaving = new(true)
	_, _ = client.ReceiverSet(ctx, c.Board, input)
}

// post sends a message, once it is sure that no other notifier has taken over.
func (c *courier) post(ctx context.Context, m message) error {
	if time.Since(c.savedAt) >= renewPeriod {
		if err := c.save(ctx); err != nil {
			return err
		}
	}
	return c.deliver(ctx, m)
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
