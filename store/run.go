package store

import (
	"context"
	"strconv"
	"time"

	"agentboard/graph/model"
	"agentboard/store/batch"
	"agentboard/store/fault"
)

// logPoll is how often a followed log is read. Output is no event, so nothing announces it.
const logPoll = 300 * time.Millisecond

// FindRun returns one run.
func (s *Store) FindRun(ctx context.Context, id string) (*model.Run, error) {
	number, _ := strconv.ParseInt(id, 10, 64) // what is no number matches no run
	run, err := queryOne[model.Run](ctx, s, asReader, `SELECT to_json(r) FROM card_runs r WHERE r.id = $1`, number)
	if fault.Is(err, fault.NotFound) {
		err = fault.New(fault.NotFound, "there is no run %.40s", id)
	}
	return run, err
}

// CurrentRun returns the run of the caller's run token, or nil for any other credential.
func (s *Store) CurrentRun(ctx context.Context) (*model.Run, error) {
	runs, err := query[model.Run](ctx, s, asReader, `SELECT to_json(r) FROM board_authenticate() who JOIN card_runs r ON r.id = who.run_id`)
	if len(runs) == 0 {
		return nil, err
	}
	return runs[0], nil
}

// CardHeartbeat calls board_card_heartbeat.
func (s *Store) CardHeartbeat(ctx context.Context, in model.CardHeartbeatInput) (*model.HeartbeatPayload, error) {
	answer, err := Call[model.HeartbeatPayload](ctx, s, "board_card_heartbeat", in)
	if err == nil {
		batch.Join(answer.Comments)
	}
	return answer, err
}

// CardFinish calls board_card_finish. Without withRows, the card may have only its id and its status.
func (s *Store) CardFinish(ctx context.Context, in model.CardFinishInput, withRows bool) (*model.Card, error) {
	inGroup := struct {
		model.CardFinishInput
		WithRows bool `json:"with_rows"`
	}{in, withRows}
	return onlyRow(callGroupable[model.Card](ctx, s, groupable{s.finishes, inGroup}, "board_card_finish", encoder{clean: true}, in))
}

// CardConclude calls board_card_conclude.
func (s *Store) CardConclude(ctx context.Context, in model.CardFinishInput) (*model.Card, error) {
	return callCleaned[model.Card](ctx, s, "board_card_conclude", in)
}

// CardsHeartbeat calls board_cards_heartbeat.
func (s *Store) CardsHeartbeat(ctx context.Context, in model.CardsHeartbeatInput) ([]*model.CardsHeartbeatResult, error) {
	results, err := callRows[model.CardsHeartbeatResult](ctx, s, "board_cards_heartbeat", encoder{clean: true}, in)
	joinParts(results, func(r *model.CardsHeartbeatResult) *model.Run { return r.Run })
	var comments []*model.Comment
	for _, result := range results {
		comments = append(comments, result.Comments...)
	}
	batch.Join(comments)
	return results, err
}

// CardsFinish calls board_cards_finish. Without withRows, each card has only its id and its status.
func (s *Store) CardsFinish(ctx context.Context, in model.CardsFinishInput, withRows bool) ([]*model.CardsFinishResult, error) {
	results, err := callRows[model.CardsFinishResult](ctx, s, "board_cards_finish", encoder{clean: true}, struct {
		model.CardsFinishInput
		WithRows bool `json:"with_rows"`
	}{in, withRows})
	for _, r := range results {
		if r.Card == nil && r.Code == nil {
			r.Card = &model.Card{ID: r.CardID, Status: r.Status}
		}
	}
	joinParts(results, func(r *model.CardsFinishResult) *model.Card { return r.Card })
	return results, err
}

// RunLogsAppend calls board_run_logs_append.
func (s *Store) RunLogsAppend(ctx context.Context, in model.RunLogsAppendInput) ([]*model.RunLogsAppendResult, error) {
	return callRows[model.RunLogsAppendResult](ctx, s, "board_run_logs_append", encoder{clean: true}, in)
}

// CardRelease calls board_card_release.
func (s *Store) CardRelease(ctx context.Context, in model.CardReleaseInput) (*model.Card, error) {
	return callCleaned[model.Card](ctx, s, "board_card_release", in)
}

// RunLogAppend calls board_run_log_append, and returns where the log now ends.
func (s *Store) RunLogAppend(ctx context.Context, in model.RunLogAppendInput) (int64, error) {
	next, err := callCleaned[int64](ctx, s, "board_run_log_append", in)
	return orZero(next), err
}

// RunLog returns a run's log from an offset.
func (s *Store) RunLog(ctx context.Context, r *model.Run, after *int64) (*model.Log, error) {
	n := selecting("run", "log", "unnest($1::bigint[]) run, board_run_log(run, $2) log")
	n.args = params{orZero(after)}
	return loadOne[model.Log](ctx, s, r, "", func(r *model.Run) int64 { return r.ID }, n)
}

// FollowLog returns the stream of a run's log from an offset, which stops when the log has ended.
func (s *Store) FollowLog(ctx context.Context, run string, after *int64) (Stream[model.Log], error) {
	found, err := s.FindRun(ctx, run)
	if err != nil {
		return nil, err
	}
	return func(send func(*model.Log)) error {
		for wait := time.Duration(0); sleep(ctx, wait); wait = logPoll {
			log, err := s.RunLog(ctx, &model.Run{ID: found.ID}, after)
			if fault.Is(err, fault.Unavailable) {
				continue
			} else if err != nil {
				return err
			}
			if after = &log.Next; log.Text != "" || log.Ended {
				send(log)
			}
			if log.Ended {
				return nil
			}
		}
		return context.Cause(ctx)
	}, nil
}
