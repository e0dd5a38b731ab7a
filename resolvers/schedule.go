package resolvers

import (
	"cmp"
	"context"
	"time"

	"agentboard/graph"
	"agentboard/graph/model"
	"agentboard/store"
	"agentboard/store/fault"
	"agentboard/store/recur"
)

const mostTimes = 100

func (r query) Schedules(ctx context.Context) ([]*model.Schedule, error) {
	return r.store.Schedules(ctx)
}

func (query) CronTimes(_ context.Context, cron string, zone *string, first *int) ([]*time.Time, error) {
	return nextTimes(cron, zone, first, nil)
}

func nextTimes(cron string, zone *string, first *int, after *time.Time) (next []*time.Time, err error) {
	n := *cmp.Or(first, new(5))
	if n < 0 || n > mostTimes {
		return nil, fault.About("first", "is %d; it must be from 0 to %d", n, mostTimes)
	}
	times, err := recur.Parse(cron, *cmp.Or(zone, new("")))
	if err != nil {
		return nil, err
	}
	for _, at := range times.First(n, *cmp.Or(after, new(time.Now()))) {
		next = append(next, &at)
	}
	return next, nil
}

// writeSchedule first reads the times that the input gives, which SQL cannot.
func (r mutation) writeSchedule(ctx context.Context, function string, cron, zone *string, in any) (*model.SchedulePayload, error) {
	if _, err := nextTimes(*cmp.Or(cron, new("@daily")), zone, new(0), nil); err != nil {
		return nil, err
	}
	written, err := store.Call[model.Schedule](ctx, r.store, function, in)
	return &model.SchedulePayload{Schedule: written}, err
}

func (r mutation) ScheduleCreate(ctx context.Context, in model.ScheduleCreateInput) (*model.SchedulePayload, error) {
	return r.writeSchedule(ctx, "board_schedule_create", &in.Cron, in.TimeZone, in)
}

func (r mutation) ScheduleUpdate(ctx context.Context, in model.ScheduleUpdateInput) (*model.SchedulePayload, error) {
	return r.writeSchedule(ctx, "board_schedule_update", in.Cron, in.TimeZone, in)
}

func (r mutation) ScheduleDelete(ctx context.Context, in model.ScheduleDeleteInput) (*model.SchedulePayload, error) {
	return r.writeSchedule(ctx, "board_schedule_delete", nil, nil, in)
}

func (r mutation) ScheduleRun(ctx context.Context, in model.ScheduleRunInput) (*model.CardPayload, error) {
	return cardPayload(store.Call[model.Card](ctx, r.store, "board_schedule_run", in))
}

type schedule struct{ *root }

func (r *root) Schedule() graph.ScheduleResolver { return schedule{r} }

func (r schedule) LastCard(ctx context.Context, s *model.Schedule) (*model.Card, error) {
	return store.CardOf(ctx, r.store, s, func(s *model.Schedule) string { return s.LastCardID })
}

// NextTimes has none for an expression that came through SQL and cannot be read. The schedule's problem says so.
func (schedule) NextTimes(_ context.Context, s *model.Schedule, first *int, after *time.Time) ([]*time.Time, error) {
	if _, err := recur.Parse(s.Cron, s.TimeZone); err != nil {
		return nil, nil //nolint:nilerr // As above.
	}
	return nextTimes(s.Cron, &s.TimeZone, first, after)
}
