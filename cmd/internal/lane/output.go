package lane

import (
	"bytes"
	"io"
	"strings"
	"sync"
	"unicode/utf8"

	"agentboard/cmd/internal/client"
)

const (
	// resultBytes and endingBytes fit in what the board keeps of a result and of a release's note.
	resultBytes = 16 << 10
	endingBytes = 4 << 10
	cutMark     = "[… the beginning is cut; see the log …]\n"
)

// output takes in all that a worker prints, in bounded memory and without ever making it wait for the board.
type output struct {
	mu  sync.Mutex
	log spool
	// stdout and both keep the bytes as they came, so that a report can say that it was cleaned.
	stdout, both window
	meter        *meter
}

func newOutput(format Format) *output {
	return &output{log: newSpool(), stdout: window{size: resultBytes}, both: window{size: endingBytes}, meter: newMeter(format)}
}

// read takes in one stream until it ends.
func (o *output) read(stream io.Reader, isStdout bool) {
	buffer, held := make([]byte, 64<<10), 0
	for {
		n, err := stream.Read(buffer[held:])
		n += held
		whole := n
		if err == nil {
			whole = len(wholeRunes(buffer[:n]))
		}
		o.add(buffer[:whole], isStdout, err != nil)
		if err != nil {
			return
		}
		held = copy(buffer, buffer[whole:n])
	}
}

func (o *output) add(text []byte, isStdout, last bool) {
	clean := text
	if !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
		clean = []byte(client.CleanText(string(text)))
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.log.add(clean)
	o.both.add(text)
	if isStdout {
		o.stdout.add(text)
		o.meter.add(text, last)
	}
}

func (o *output) totals() totals {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.meter.totals
}

// result is the agent's closing message, or else the last line of standard output that is not blank.
func (o *output) result() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.meter.message != "" {
		return o.meter.message
	}
	text, offset := o.stdout.last()
	text = bytes.TrimRight(text, " \t\r\n")
	if start := bytes.LastIndexAny(text, "\r\n"); start >= 0 {
		return string(text[start+1:])
	}
	return marked(string(text), offset)
}

// ending is the end of both streams, after the agent's closing message if there is one.
func (o *output) ending() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	text, offset := o.both.last()
	return strings.TrimSpace(client.CutMiddle(o.meter.message, endingBytes/2) + "\n" + marked(string(text), offset))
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

// wholeRunes drops a character whose last bytes are missing from the end of text.
func wholeRunes(text []byte) []byte {
	for start := len(text) - 1; start >= max(0, len(text)-utf8.UTFMax); start-- {
		if utf8.RuneStart(text[start]) {
			if !utf8.FullRune(text[start:]) {
				return text[:start]
			}
			break
		}
	}
	return text
}
