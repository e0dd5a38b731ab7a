package store

import (
	"context"
	"errors"
	"time"

	"agentboard/graph/model"
	"agentboard/store/fault"
	"agentboard/store/recur"
)

// Schedules returns the recurring cards.
func (s *Store) Schedules(ctx context.Context) ([]*model.Schedule, error) {
	return query[model.Schedule](ctx, s, asReader, `SELECT to_json(r) FROM schedules r ORDER BY r.id`)
}

type dueSchedule struct {
	ID        int64     `json:"id"`
	Cron      string    `json:"cron"`
	TimeZone  string    `json:"time_zone"`
	UsedUntil time.Time `json:"used_until"`
	After     time.Time `json:"after"`
}

// advanceSchedules gives each schedule that is due its next time. Every replica does this, and only the first counts.
func (s *Store) advanceSchedules(ctx context.Context) error {
	due, err := query[dueSchedule](ctx, s, asServer, `SELECT to_json(r) FROM board_private.due_schedules() r`)
	for _, d := range due {
		var next *time.Time
		var trouble *string
		if times, err := recur.Parse(d.Cron, d.TimeZone); err != nil {
			trouble = &fault.From(err).Message
		} else {
			next = new(times.Next(d.After))
		}
		_, failed := queryValue[bool](ctx, s, asServer, `SELECT to_json(board_private.advance_schedule($1, $2, $3, $4, $5))`,
			d.ID, d.UsedUntil, d.After, next, trouble)
		err = errors.Join(err, failed)
		s.feed.wake()
	}
	return err
}
