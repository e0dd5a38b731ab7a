// Package usage counts what agents' programs report of tokens, turns and cost, and prices what they do not.
package usage

import (
	"bytes"
	"encoding/json"
	"math"
	"slices"

	"agentboard/cmd/internal/client"
)

// Format names a tool's stream of JSON lines.
type Format string

// The streams of `claude -p --output-format stream-json --verbose` and `codex exec --json`.
const (
	ClaudeCode Format = "claude-code"
	Codex      Format = "codex"
)

// Formats lists the valid formats.
var Formats = []Format{ClaudeCode, Codex}

const (
	// maxEventBytes is far more than a model writes in one message. A longer line is a tool's result.
	maxEventBytes = 4 << 20
	// remembered is how many messages are known again when they are repeated.
	remembered = 256
)

// Totals is what a run has used. Tokens are all that the model read and wrote, cached or not.
type Totals struct {
	Tokens int64
	Turns  int
	Cost   float64
	// Output and Cached are parts of Tokens, which have prices of their own.
	Output, Cached int64
	// Estimated says that Cost comes from Prices.
	Estimated bool
}

// Fields leaves out what was never reported, which the board tells from zero.
func (t Totals) Fields() (tokens *int64, turns *int, cost *float64) {
	return client.Optional(t.Tokens), client.Optional(t.Turns), client.Optional(t.Cost)
}

// notBelow undoes what a negative count, or a sum that overflows, has done. The board would refuse either.
func (t Totals) notBelow(before Totals) Totals {
	if math.IsNaN(t.Cost) || math.IsInf(t.Cost, 0) {
		t.Cost = before.Cost
	}
	t.Tokens, t.Turns, t.Cost = max(t.Tokens, before.Tokens), max(t.Turns, before.Turns), max(t.Cost, before.Cost)
	return t
}

// Meter adds up a stream's usage, and passes over every line that it does not understand.
type Meter struct {
	Totals
	// Message is the agent's closing message, or its last error.
	Message string
	// Failed says that the last result was marked as an error, and Understood that the stream had an event.
	Failed, Understood bool
	Model              string
	// earlier knows what each conversation had used before this run, for a tool that counts from its start.
	earlier Memory

	event    func(line []byte)
	line     []byte
	overlong bool
	counts   []count
	// settled is the totals at the end of Claude Code's last invocation.
	settled Totals
	// streaming is the reply that Claude Code is in the middle of.
	streaming ClaudeMessage
	// thread is Codex's present thread.
	thread string
}

// count is the most that was reported under one id.
type count struct {
	id             string
	tokens, output int64
}

// NewMeter reads a stream in a format, or with none, nothing.
func NewMeter(format Format, earlier Memory) *Meter {
	m := &Meter{earlier: earlier}
	m.event = map[Format]func([]byte){ClaudeCode: m.claudeCodeEvent, Codex: m.codexEvent}[format]
	return m
}

// Add takes the next bytes of the stream. With last, they end it.
func (m *Meter) Add(text []byte, last bool) {
	if m.event == nil {
		return
	}
	for more := true; more; {
		var part []byte
		part, text, more = bytes.Cut(text, []byte("\n"))
		m.overlong = m.overlong || len(m.line)+len(part) > maxEventBytes
		if !m.overlong {
			m.line = append(m.line, part...)
		}
		if more || last {
			if !m.overlong && bytes.HasPrefix(m.line, []byte("{")) {
				before := m.Totals
				m.event(m.line)
				m.Totals = m.notBelow(before)
			}
			m.line, m.overlong = m.line[:0], false
		}
	}
}

// raise counts tokens that are a running total under id, and reports whether the id is new.
func (m *Meter) raise(id string, tokens, output, cached int64) (isNew bool) {
	at := slices.IndexFunc(m.counts, func(c count) bool { return c.id == id })
	isNew = at < 0
	if isNew {
		m.counts = append(m.counts[max(0, len(m.counts)-remembered):], count{id: id})
		at, m.Cached = len(m.counts)-1, m.Cached+cached
	}
	if more := tokens - m.counts[at].tokens; more > 0 {
		m.Tokens, m.Output = m.Tokens+more, m.Output+output-m.counts[at].output
		m.counts[at] = count{id, tokens, output}
	}
	return isNew
}

// beyondEarlier takes a conversation's totals since its start, and returns what no earlier result has counted.
// Totals that have fallen show a tool that counts afresh.
func (m *Meter) beyondEarlier(conversation string, now spending) spending {
	if conversation == "" {
		return now
	}
	var was spending
	m.earlier.Recall(&was, "totals", conversation)
	m.earlier.Keep(now, "totals", conversation)
	if now.Tokens < was.Tokens || now.Cost < was.Cost {
		return now
	}
	return spending{Tokens: now.Tokens - was.Tokens, Output: now.Output - was.Output, Cached: now.Cached - was.Cached, Cost: now.Cost - was.Cost}
}

// spending is a tool's own totals.
type spending struct {
	Tokens, Output, Cached int64
	Cost                   float64
}

// decode fills what it can. A line that is not JSON gives an event of no type, and a field that has
// changed its type does not hide the others.
func decode[T any](line []byte) (event T) {
	_ = json.Unmarshal(line, &event)
	return event
}
