package lane

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	"agentboard/cmd/internal/client"
	"agentboard/store/fault"
)

const (
	// gatherTime is how long a heartbeat or a piece of output waits for those of the lane's other runs.
	gatherTime = 20 * time.Millisecond
	// One request stays within the board's limits on a set and on its own size.
	maxBatchItems, maxBatchBytes = 500, 900 << 10
)

// batcher sends the heartbeats and output of all a lane's runs together, as the lane.
type batcher struct {
	board *client.Client

	mu      sync.Mutex
	filling *batch
}

// batch is one request.
type batch struct {
	beats []client.CardHeartbeatInput
	logs  []client.RunLogAppendInput
	bytes int
	// waiting counts those who still want its answer. The last to give up ends the request.
	waiting int
	cancel  context.CancelFunc

	done   chan struct{}
	answer *client.RunsReportResponse
	err    error
}

// hasRoom is false once a request is full, or all its senders have given up.
func (d *batch) hasRoom(bytes int) bool {
	return d.waiting > 0 && len(d.beats)+len(d.logs) < maxBatchItems && d.bytes+bytes <= maxBatchBytes
}

func (c *batcher) heartbeat(ctx context.Context, input client.CardHeartbeatInput) (client.BeatResult, error) {
	var at int
	answer, err := c.send(ctx, input, func(d *batch) {
		at = len(d.beats)
		d.beats = append(d.beats, input)
	})
	if err != nil {
		return client.BeatResult{}, err
	}
	return answer.CardsHeartbeat[at], errorOf(answer.CardsHeartbeat[at].Error)
}

func (c *batcher) appendLog(ctx context.Context, input client.RunLogAppendInput) error {
	var at int
	answer, err := c.send(ctx, input, func(d *batch) {
		at = len(d.logs)
		d.logs = append(d.logs, input)
	})
	if err != nil {
		return err
	}
	return errorOf(answer.RunLogsAppend[at].Error)
}

func errorOf(refusal *client.Refusal) error {
	if refusal == nil {
		return nil
	}
	return fault.New(fault.Code(refusal.Code), "%s", refusal.Message)
}

func (c *batcher) send(ctx context.Context, item any, add func(*batch)) (*client.RunsReportResponse, error) {
	encoded, err := json.Marshal(item)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	if c.filling == nil || !c.filling.hasRoom(len(encoded)) {
		c.filling = c.start(ctx)
	}
	d := c.filling
	add(d)
	d.bytes += len(encoded)
	d.waiting++
	c.mu.Unlock()

	select {
	case <-d.done:
		return d.answer, d.err
	case <-ctx.Done():
		c.mu.Lock()
		defer c.mu.Unlock()
		if d.waiting--; d.waiting == 0 {
			d.cancel()
		}
		return nil, ctx.Err()
	}
}

func (c *batcher) start(ctx context.Context) *batch {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	d := &batch{cancel: cancel, done: make(chan struct{}), beats: []client.CardHeartbeatInput{}, logs: []client.RunLogAppendInput{}}
	time.AfterFunc(gatherTime, func() {
		defer cancel()
		defer close(d.done)
		c.mu.Lock()
		if c.filling == d {
			c.filling = nil
		}
		c.mu.Unlock()
		d.answer, d.err = client.RunsReport(ctx, c.board,
			client.CardsHeartbeatInput{Runs: d.beats}, client.RunLogsAppendInput{Runs: d.logs}, len(d.beats) > 0, len(d.logs) > 0)
	})
	return d
}

// started is the time from which every run in this process counts its periods.
var started = time.Now()

// untilNext is the time to the next multiple of a period, so that runs which wait for it act together.
func untilNext(period time.Duration) time.Duration { return period - time.Since(started)%period }

// periodOf counts the periods up to a time.
func periodOf(at time.Time, period time.Duration) int64 { return int64(at.Sub(started) / period) }

// withBatcher sends through the lane's batcher. If the lane's token has expired, it sends with the run's own.
func (r *run) withBatcher(do func(*batcher) error) error {
	err := do(r.batcher)
	if fault.Is(err, fault.Unauthenticated) {
		err = do(&batcher{board: r.own.WithRetry(0, nil)})
	}
	return err
}

// appendLog repeats until the board answers, or ctx ends.
func (r *run) appendLog(ctx context.Context, input client.RunLogAppendInput) error {
	for {
		err := r.withBatcher(func(c *batcher) error { return c.appendLog(ctx, input) })
		if !client.Temporary(err) {
			return err
		}
		if r.uploadFailed != nil {
			r.uploadFailed(err)
		}
		if client.Sleep(ctx, untilNext(logInterval)) != nil {
			return err
		}
	}
}
