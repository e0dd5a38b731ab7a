package lane

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"testing/iotest"
	"time"
	"unicode/utf8"

	"agentboard/cmd/internal/client"
)

func TestACharacterThatArrivesInPiecesStaysWhole(t *testing.T) {
	out := newOutput("", memory{})
	out.read(iotest.OneByteReader(strings.NewReader("é🎉\x00\xffz\xf0\x9f")), true)
	if got := out.log.unsent(); len(got) != 1 || got[0].text != "é🎉\uFFFD\uFFFDz\uFFFD" {
		t.Errorf("the log is %+v", got)
	}
}

func TestEachPieceOfALogLiesAtItsOffset(t *testing.T) {
	const kept = logHeadBytes + logTailBytes
	for _, size := range []int{10, logHeadBytes + 1, kept - 3, kept, kept + 3, 3 * kept} {
		text, log := "a"+strings.Repeat("日", size/3), newSpool()
		log.add([]byte(text))
		sent, end := 0, int64(0)
		for _, p := range log.unsent() {
			if p.offset < end || text[p.offset:p.end()] != p.text || !utf8.ValidString(p.text) || len(p.text) > logPieceBytes {
				t.Fatalf("of %d bytes, the piece at %d is wrong", len(text), p.offset)
			}
			sent, end = sent+len(p.text), p.end()
		}
		if end != int64(len(text)) || sent > kept || sent < min(len(text), kept-2*utf8.UTFMax) {
			t.Errorf("of %d bytes, %d are sent, up to %d", len(text), sent, end)
		}
	}
}

func TestUsageIsCountedOnce(t *testing.T) {
	reply := func(id, output string) string {
		return `{"type":"assistant","message":{"id":"` + id + `","usage":{"input_tokens":1,"cache_read_input_tokens":20,` +
			`"cache_creation_input_tokens":300,"output_tokens":` + output + "}}}\n"
	}
	const result = `{"type":"result","result":"All done","num_turns":7,"total_cost_usd":0.5,"usage":{"input_tokens":5000},` +
		`"modelUsage":{"large":{"inputTokens":5000,"cacheReadInputTokens":900},"small":{"outputTokens":100}}}` + "\n"
	const turn = `{"type":"turn.completed","usage":{"input_tokens":100,"cached_input_tokens":80,"output_tokens":10,"reasoning_output_tokens":4}}` + "\n"
	thread := func(id string) string { return `{"type":"thread.started","thread_id":"` + id + "\"}\n" }
	type used struct {
		tokens int64
		turns  int
		cost   float64
	}
	for name, c := range map[string]struct {
		format  Format
		stream  string
		want    used
		message string
	}{
		"blocks of one reply": {ClaudeCode, reply("a", "4") + reply("b", "4") + reply("a", "9") + reply("a", "4"), used{655, 2, 0}, ""},
		"the result's totals": {ClaudeCode, reply("a", "4") + result, used{6000, 1, 0.5}, "All done"},
		"only a result":       {ClaudeCode, strings.TrimSpace(result), used{6000, 7, 0.5}, "All done"},
		"two invocations":     {ClaudeCode, reply("a", "4") + result + reply("b", "4") + result, used{12000, 2, 1}, "All done"},
		"other lines": {
			ClaudeCode, "warning\n{broken\n" + `{"type":"user","message":"hi"}` + "\n{" + strings.Repeat("x", maxEventBytes) + "\n" + reply("a", "4"),
			used{325, 1, 0}, "",
		},
		"tool calls": {Codex, thread("a") + `{"type":"item.started","item":{"type":"command_execution"}}
{"type":"item.completed","item":{"type":"command_execution"}}
{"type":"item.completed","item":{"type":"agent_message","text":"Fixed"}}
` + turn, used{110, 2, 0}, "Fixed"},
		"a thread's running total": {Codex, thread("a") + turn + thread("a") + strings.Replace(turn, "100", "250", 1), used{260, 2, 0}, ""},
		"two threads":              {Codex, thread("a") + turn + thread("b") + turn, used{220, 2, 0}, ""},
		"a failed turn":            {Codex, `{"type":"turn.failed","error":{"message":"No quota"}}`, used{}, "No quota"},
	} {
		out := newOutput(c.format, memory{t.TempDir()})
		out.read(iotest.HalfReader(strings.NewReader(c.stream)), true)
		if got := out.totals(); (used{got.tokens, got.turns, got.cost}) != c.want || out.meter.message != c.message {
			t.Errorf("%s: %+v and %q, want %+v and %q", name, out.totals(), out.meter.message, c.want, c.message)
		}
	}
}

func TestPricesGiveAnEstimateUntilTheProgramTellsItsCost(t *testing.T) {
	price := func(input float64) Price {
		return Price{Input: &input, Cached: new(input / 10), Output: new(input * 5)}
	}
	prices := Prices{"*": price(1), "claude-*": price(100), "claude-opus*": price(1000), "vendor/big[1m]": price(10)}
	for model, want := range map[string]float64{"": 0.0007, "Claude-Sonnet": 0.07, "claude-opus-9": 0.7, "vendor/big[1m]": 0.007} {
		out := newOutput(ClaudeCode, memory{t.TempDir()})
		out.prices, out.askedModel = prices, model
		const reply = `{"type":"assistant","message":{"id":"a","usage":{"input_tokens":100,"cache_read_input_tokens":1000,"output_tokens":%d}}}` + "\n"
		out.meter.add(fmt.Appendf(nil, reply+reply, 1, 100), false)
		if got := out.totals(); math.Abs(got.cost-want) > 1e-9 || !got.estimated {
			t.Errorf("%q: %+v, want $%f", model, got, want)
		}
		out.meter.add([]byte(`{"type":"result","total_cost_usd":0.5}`), true)
		if got := out.totals(); got.cost != 0.5 || got.estimated {
			t.Errorf("%q, at the end: %+v", model, got)
		}
	}
}

func TestALeaseIsJudgedWithoutComparingWallClocks(t *testing.T) {
	for _, skew := range []time.Duration{-48 * time.Hour, 48 * time.Hour} {
		now := time.Now()
		board := now.Round(0).Add(skew)
		run := client.Run{ClaimedAt: board, LeaseUntil: new(board.Add(time.Hour))}
		l := newLease(&claim{Claim: &client.Claim{Run: run}, asked: now, answered: now}, time.Hour)
		if l.left().Round(time.Hour) != time.Hour || l.boardNow().Sub(board).Round(time.Hour) != 0 {
			t.Errorf("with a board %s ahead, %s is left and its time is %s", skew, l.left(), l.boardNow())
		}
	}
}
