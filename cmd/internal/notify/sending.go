package notify

import (
	"context"
	"errors"
	"slices"
	"time"

	"agentboard/cmd/internal/client"
)

const (
	// maxSeparate is the most new items that a person gets as separate messages. More become one summary.
	maxSeparate = 3
	// quietPeriod is how long the inbox must stop growing before a person is told. After maxQuietWaits, they are told anyway.
	quietPeriod   = 2 * time.Second
	maxQuietWaits = 10
	// mostItems is the most inbox items that are followed at once.
	mostItems = 5000
	// digestLines is the most lines in a section of a digest.
	digestLines = 3
	pageSize    = 200
	// mostRefused bounds the refused events that are kept for another try. With that many, later events wait.
	mostRefused = 10_000
)

// sendEach sends messages in order, and calls settle for each that is sent or refused. A message that fails counts as refused
// once the receiver takes or refuses a later one, since that shows that it is up. Each round that fails tries one message more.
func (c *courier) sendEach(ctx context.Context, messages []message, settle func(i int, refused bool)) (failure error) {
	next := 0
	for i, m := range messages {
		if i-next > 1+c.stalls {
			break
		}
		err := c.post(ctx, m)
		_, failed := errors.AsType[sendError](err)
		_, refused := errors.AsType[refusedError](err)
		if failed {
			failure = err
		} else if err != nil {
			return err
		}
		if failed && !refused {
			continue
		}
		if refusal, found := errors.AsType[sendError](failure); found {
			c.refusal = refusal
		}
		failure = nil
		for ; next <= i; next++ {
			settle(next, refused || next < i)
		}
	}
	return failure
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

func (c *courier) newItems(ctx context.Context) ([]client.InboxItem, error) {
	fresh, err := c.unsent(ctx)
	return slices.DeleteFunc(fresh, func(item client.InboxItem) bool { return c.refusedItems[item.Id] }), err
}

func (c *courier) sendItems(ctx context.Context) error {
	if !c.wantsInbox {
		return nil
	}
	fresh, err := c.newItems(ctx)
	if err == nil && !c.isProgram && len(fresh) > 0 {
		fresh, err = c.awaitQuiet(ctx, fresh)
	}
	if err != nil {
		return err
	}
	if !c.isProgram && len(fresh) > maxSeparate {
		return c.sendSummary(ctx, fresh)
	}
	var messages []message
	for _, item := range fresh {
		messages = append(messages, itemMessage(c.Site, item))
	}
	return c.sendEach(ctx, messages, func(i int, refused bool) {
		if refused {
			c.refusedItems[fresh[i].Id] = true
		} else {
			c.place.Items = append(c.place.Items, fresh[i].Id)
		}
	})
}

// awaitQuiet returns the new items once no more are coming.
func (c *courier) awaitQuiet(ctx context.Context, fresh []client.InboxItem) (_ []client.InboxItem, err error) {
	for range maxQuietWaits {
		if err := client.Sleep(ctx, quietPeriod); err != nil {
			return nil, err
		}
		before := len(fresh)
		fresh, err = c.newItems(ctx)
		if err != nil || len(fresh) <= before {
			break
		}
	}
	return fresh, err
}

// sendSummary sends one message for many items. If that fails it sends one that quotes no item, in case the receiver
// objects to an item's text.
func (c *courier) sendSummary(ctx context.Context, items []client.InboxItem) error {
	err := c.post(ctx, summaryMessage(c.Site, len(items), items[:maxSeparate]))
	if _, failed := errors.AsType[sendError](err); failed {
		err = c.post(ctx, summaryMessage(c.Site, len(items), nil))
	}
	if err == nil {
		for _, item := range items {
			c.place.Items = append(c.place.Items, item.Id)
		}
	}
	return err
}

func (c *courier) sendEvents(ctx context.Context) error {
	for len(c.events) > 0 && len(c.place.Refused) < mostRefused {
		var messages []message
		var before, after []string
		cursor, more := c.place.Cursor, true
		for more && len(messages) < pageSize+c.stalls {
			answer, err := client.Changes(ctx, c.board, &cursor, nil, pageSize, 0)
			if err != nil {
				return err
			}
			for _, event := range answer.Changes.Events {
				if c.wants(event.Kind) {
					messages = append(messages, eventMessage(c.Site, event))
					before, after = append(before, cursor), append(after, client.Value(event.Cursor))
				}
				cursor = client.Value(event.Cursor)
			}
			cursor, more = answer.Changes.Cursor, len(answer.Changes.Events) == pageSize
		}
		err := c.sendEach(ctx, messages, func(i int, refused bool) {
			c.place.Cursor = after[i]
			if refused {
				c.place.Refused = append(c.place.Refused, before[i])
			}
		})
		if err == nil {
			c.place.Cursor = cursor
		}
		if err != nil || !more {
			return err
		}
	}
	return nil
}

// retryRefused offers the receiver what it has refused again, once a minute. A refusal here holds nothing back.
func (c *courier) retryRefused(ctx context.Context) error {
	if len(c.refusedItems)+len(c.place.Refused) == 0 || time.Since(c.retriedAt) < longestBackoff {
		return nil
	}
	fresh, err := c.unsent(ctx)
	if err != nil {
		return err
	}
	c.retriedAt, c.refusal = time.Now(), ""
	takes := func(m message) bool {
		err = c.post(ctx, m)
		if refusal, failed := errors.AsType[sendError](err); failed {
			c.refusal, err = refusal, nil
			return false
		}
		return err == nil
	}
	again := c.refusedItems
	c.refusedItems = map[string]bool{}
	for _, item := range fresh {
		if !again[item.Id] {
			continue
		}
		if err == nil && takes(itemMessage(c.Site, item)) {
			c.place.Items = append(c.place.Items, item.Id)
		} else {
			c.refusedItems[item.Id] = true
		}
	}
	// Only a page of the events is tried, and those that fail again go to the back. So a round stays short.
	for range min(len(c.place.Refused), pageSize) {
		if err != nil {
			break
		}
		cursor := c.place.Refused[0]
		answer, unread := client.Changes(ctx, c.board, &cursor, nil, 1, 0)
		if unread != nil {
			return unread
		}
		if events := answer.Changes.Events; len(events) > 0 && !takes(eventMessage(c.Site, events[0])) {
			c.place.Refused = append(c.place.Refused, cursor)
		}
		c.place.Refused = c.place.Refused[1:]
	}
	return err
}

// unsentDigest is kept as it was made, so that another try goes on from the part that failed.
type unsentDigest struct {
	message         message
	madeAt, triedAt time.Time
	failure         sendError
}

// sendDigest sends one digest, however many days were missed. It covers the time since the last, and at least a day.
// One that fails is tried again twice a minute, and holds nothing back.
func (c *courier) sendDigest(ctx context.Context) error {
	if c.digests == nil {
		return nil
	}
	due, now := c.digests.Next(c.place.Digest), time.Now()
	if due.After(now) || now.Sub(c.digest.triedAt) < longestBackoff/2 {
		return nil
	}
	if c.digest.madeAt.IsZero() || c.digests.Next(c.digest.madeAt).Before(now) {
		since := slices.MinFunc([]time.Time{c.place.Digest, due.Add(-24 * time.Hour)}, time.Time.Compare)
		answer, err := client.DigestGet(ctx, c.board, &since, nil, new(digestLines))
		if err != nil {
			return err
		}
		c.digest = unsentDigest{message: digestMessage(c.Site, due, answer.Digest), madeAt: now}
	}
	err := c.post(ctx, c.digest.message)
	if failure, failed := errors.AsType[sendError](err); failed {
		c.digest.triedAt, c.digest.failure = now, failure
		return nil
	}
	if err == nil {
		c.place.Digest, c.digest = c.digest.madeAt, unsentDigest{}
	}
	return err
}
