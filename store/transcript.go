package store

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"time"

	"agentboard/graph/model"
	"agentboard/store/fault"
)

// stepsAtOnce bounds one update of a followed transcript.
const stepsAtOnce = 200

// RunTranscript returns a page of a run's steps.
func (s *Store) RunTranscript(ctx context.Context, r *model.Run, p Paging, newestFirst *bool) (*model.Page[model.Step], error) {
	byNumber := order{fmt.Sprint("step ", orZero(newestFirst)), []orderKey{{"r.number", "int"}}, orZero(newestFirst)}
	return loadPage[model.Step](ctx, s, r, func(r *model.Run) string { return strconv.FormatInt(r.ID, 10) },
		childListing("card_steps r", "r.run_id = parent.key::bigint", byNumber), p)
}

// FollowTranscript returns the stream of a run's steps after a number, which stops when its log has ended.
func (s *Store) FollowTranscript(ctx context.Context, run string, after *int) (Stream[model.TranscriptUpdate], error) {
	found, err := s.FindRun(ctx, run)
	if err != nil {
		return nil, err
	}
	last, shown := min(orZero(after), math.MaxInt32), ""
	return func(send func(*model.TranscriptUpdate)) error {
		for wait := time.Duration(0); sleep(ctx, wait); {
			wait = logPoll
			update, err := queryOne[model.TranscriptUpdate](ctx, s, asReader, `
				SELECT json_build_object('run', r, 'ended', (board_run_log(r.id, r.log_size)).ended, 'steps', ARRAY(
					SELECT t FROM card_steps t WHERE t.run_id = r.id AND t.number > $2 ORDER BY t.number LIMIT $3))
				FROM card_runs r WHERE r.id = $1`, found.ID, last, stepsAtOnce)
			if fault.Is(err, fault.Unavailable) {
				continue
			} else if err != nil {
				return err
			}
			if count := len(update.Steps); count > 0 {
				last = update.Steps[count-1].Number
				if count == stepsAtOnce {
					update.Ended, wait = false, 0
				}
			}
			r := update.Run
			now := fmt.Sprint(last, update.Ended, orZero(r.Tokens), orZero(r.Turns), orZero(r.CostUSD), orZero(r.Model), orZero(r.Outcome))
			if now != shown {
				shown = now
				send(update)
			}
			if update.Ended {
				return nil
			}
		}
		return context.Cause(ctx)
	}, nil
}
