package lane

import (
	"context"
	"sync"
	"time"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/plaintext"
)

const (
	// The board keeps this much of a log's beginning and end, so nothing else is worth holding for it.
	logHeadBytes = 256 << 10
	logTailBytes = 768 << 10
	// logPieceBytes keeps a request under 1 MiB even if JSON takes six bytes for each.
	logPieceBytes = 128 << 10

	logInterval = 500 * time.Millisecond
)

// spool holds the part of a log that the board would keep. Its offsets count bytes of valid UTF-8.
type spool struct {
	head []byte
	tail window
	// sent is the offset up to which the board has the log, or has been told to skip it.
	sent int64
}

// piece is a stretch of a log.
type piece struct {
	offset int64
	text   string
}

func (p piece) end() int64 { return p.offset + int64(len(p.text)) }

func newSpool() spool { return spool{tail: window{size: logTailBytes}} }

func (s *spool) add(text []byte) {
	s.head = append(s.head, text[:min(len(text), logHeadBytes-len(s.head))]...)
	s.tail.add(text)
}

// unsent returns what the board lacks, in order. The board marks a jump in the offsets as a cut.
func (s *spool) unsent() (pieces []piece) {
	next := s.sent
	take := func(text []byte, offset int64) {
		next = max(next, offset)
		for next < offset+int64(len(text)) {
			rest := text[next-offset:]
			p := piece{offset: next, text: string(plaintext.WholeRunes(rest[:min(len(rest), logPieceBytes)]))}
			pieces = append(pieces, p)
			next = p.end()
		}
	}
	tail, offset := s.tail.last()
	if offset > int64(len(s.head)) {
		take(plaintext.WholeRunes(s.head), 0)
		take(tail, offset)
	} else {
		take(append(s.head[:offset:offset], tail...), 0)
	}
	return pieces
}

// followLog uploads the output and the transcript as they come, until ctx ends.
func (r *run) followLog(ctx context.Context) {
	for client.Sleep(ctx, untilNext(logInterval)) == nil {
		if refused(r.uploadLog(ctx)) {
			return
		}
	}
}

func (r *run) uploadLog(ctx context.Context) error {
	if err := r.uploadSteps(ctx); err != nil {
		return err
	}
	out := r.output
	if !r.markedEstimate && out.totals().Estimated {
		if err := r.appendLog(ctx, client.RunLogAppendInput{Run: r.won.Run.Id, CostEstimated: new(true)}); err != nil {
			return err
		}
		r.markedEstimate = true
	}
	var pieces []piece
	out.mu.Lock()
	if out.log.sent < out.log.tail.total {
		pieces = out.log.unsent()
	}
	out.mu.Unlock()
	for _, p := range pieces {
		if err := r.appendLog(ctx, client.RunLogAppendInput{Run: r.won.Run.Id, Text: p.text, Offset: &p.offset}); err != nil {
			return err
		}
		out.log.sent = p.end() // Only the uploader uses it.
	}
	return nil
}

// finishLog uploads the rest of the output, and says that no more will follow. It carries the final
// totals, which a worker that reported for itself printed after its run had closed. So it waits for
// the board as long as a report does.
func (r *run) finishLog(ctx context.Context) {
	ctx, cancel := client.WithGrace(ctx, longestOutage, shutdownGrace)
	defer cancel()
	var once sync.Once
	r.uploadFailed = func(err error) { once.Do(func() { r.say("Retrying the end of the log: %v", err) }) }
	err := r.uploadLog(ctx)
	if err == nil {
		input := client.RunLogAppendInput{Run: r.won.Run.Id, Offset: &r.output.log.sent, Final: new(true)}
		used := r.output.totals()
		input.Tokens, input.Turns, input.CostUsd = used.Fields()
		if len(r.Prices) > 0 {
			input.CostEstimated = &used.Estimated
		}
		err = r.appendLog(ctx, input)
	}
	if err != nil {
		r.say("The end of the log could not be stored: %v", err)
	}
}
