package lane

import (
	"bytes"
	"cmp"
	"io"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"agentboard/cmd/internal/plaintext"
	"agentboard/cmd/internal/work/driver/usage"
	"agentboard/cmd/internal/work/sandbox/environment"
	"agentboard/store/pgtext"
)

const (
	// resultBytes and endingBytes fit in what the board keeps of a result and of a release's note.
	resultBytes = 16 << 10
	endingBytes = 4 << 10
	cutMark     = "[… the beginning is cut; see the log …]\n"
)

// output takes in all that a worker prints or does, in bounded memory and without ever making it wait for the board.
// It masks the worker's secrets on the way in, so nothing that it holds has one.
type output struct {
	// askedModel finds the price of a worker that does not name its own.
	prices     usage.Prices
	askedModel string

	secrets environment.Secrets

	mu  sync.Mutex
	log spool
	// The windows keep the bytes as they came, so that a report can say that it was cleaned.
	stdout, stderr, both window
	meter                *usage.Meter
	transcript           transcript
	lastLife             time.Time
}

func newOutput(format usage.Format, earlier usage.Memory) *output {
	return &output{
		log: newSpool(), meter: usage.NewMeter(format, earlier),
		stdout: window{size: resultBytes}, stderr: window{size: endingBytes}, both: window{size: endingBytes},
	}
}

// read takes in one stream of a plain command, until it ends.
func (o *output) read(stream io.Reader, isStdout bool) {
	o.secrets.Copy(stream, func(text []byte, last bool) {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.lastLife = time.Now()
		o.addToLog(text)
		o.both.add(text)
		if isStdout {
			o.stdout.add(text)
			o.meter.Add(text, last)
		} else {
			o.stderr.add(text)
		}
	})
}

// readDiagnostics takes in the standard error of a driver's program, which is shown only if it dies.
func (o *output) readDiagnostics(stream io.Reader) {
	o.secrets.Copy(stream, func(text []byte, _ bool) {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.both.add(text)
	})
}

func (o *output) addToLog(text []byte) {
	o.log.add([]byte(pgtext.Clean(string(text))))
}

// Alive notes a sign of life.
func (o *output) Alive() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.lastLife = time.Now()
}

// stopSilenceTimer is called when the worker has exited, since the checks that follow have time limits of their own.
func (o *output) stopSilenceTimer() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.lastLife = time.Time{}
}

// quiet is the time since the last sign of life, and 0 before the worker has started.
func (o *output) quiet() time.Duration {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.lastLife.IsZero() {
		return 0
	}
	return time.Since(o.lastLife)
}

// markedAsError reports whether the tool's own last result says that it failed.
func (o *output) markedAsError() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.meter.Failed
}

func (o *output) totals() usage.Totals {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.prices.Priced(o.meter.Totals, cmp.Or(o.meter.Model, o.askedModel))
}

// result is the agent's closing message, or else the last line of standard output that is not blank.
func (o *output) result() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.meter.Message != "" {
		return o.meter.Message
	}
	text, offset := o.stdout.last()
	text = bytes.TrimRight(text, " \t\r\n")
	if start := bytes.LastIndexAny(text, "\r\n"); start >= 0 {
		return string(text[start+1:])
	}
	return marked(string(text), offset)
}

// ending is the end of both streams. Where standard output is a tool's JSON, its closing message stands for it.
func (o *output) ending() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	text, offset := o.both.last()
	if o.meter.Understood {
		text, offset = o.stderr.last()
	}
	return strings.TrimSpace(plaintext.CutMiddle(o.meter.Message, endingBytes/2) + "\n" + marked(string(text), offset))
}

func marked(text string, offset int64) string {
	if offset > 0 {
		return cutMark + text
	}
	return text
}

// window keeps the last size bytes of a stream.
type window struct {
	size  int
	total int64
	kept  []byte
}

func (w *window) add(text []byte) {
	w.total += int64(len(text))
	w.kept = append(w.kept, text[max(0, len(text)-w.size):]...)
	if len(w.kept) >= 2*w.size {
		w.kept = w.kept[:copy(w.kept, w.kept[len(w.kept)-w.size:])]
	}
}

// last returns what is kept, from the start of a character, and its offset in the stream.
func (w *window) last() (text []byte, offset int64) {
	text = w.kept[max(0, len(w.kept)-w.size):]
	if int64(len(text)) < w.total {
		for skipped := 1; skipped < utf8.UTFMax && !utf8.RuneStart(text[0]); skipped++ {
			text = text[1:]
		}
	}
	return text, w.total - int64(len(text))
}
