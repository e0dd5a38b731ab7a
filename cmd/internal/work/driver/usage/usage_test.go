package usage

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
)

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
		meter := NewMeter(c.format, Memory{t.TempDir()})
		for piece := range slices.Chunk([]byte(c.stream), 100) {
			meter.Add(piece, false)
		}
		meter.Add(nil, true)
		if got := meter.Totals; (used{got.Tokens, got.Turns, got.Cost}) != c.want || meter.Message != c.message {
			t.Errorf("%s: %+v and %q, want %+v and %q", name, meter.Totals, meter.Message, c.want, c.message)
		}
	}
}

func TestPricesGiveAnEstimateUntilTheProgramTellsItsCost(t *testing.T) {
	price := func(input float64) Price {
		return Price{Input: &input, Cached: new(input / 10), Output: new(input * 5)}
	}
	prices := Prices{"*": price(1), "claude-*": price(100), "claude-opus*": price(1000), "vendor/big[1m]": price(10)}
	for model, want := range map[string]float64{"": 0.0007, "Claude-Sonnet": 0.07, "claude-opus-9": 0.7, "vendor/big[1m]": 0.007} {
		meter := NewMeter(ClaudeCode, Memory{t.TempDir()})
		const reply = `{"type":"assistant","message":{"id":"a","usage":{"input_tokens":100,"cache_read_input_tokens":1000,"output_tokens":%d}}}` + "\n"
		meter.Add(fmt.Appendf(nil, reply+reply, 1, 100), false)
		if got := prices.Priced(meter.Totals, model); math.Abs(got.Cost-want) > 1e-9 || !got.Estimated {
			t.Errorf("%q: %+v, want $%f", model, got, want)
		}
		meter.Add([]byte(`{"type":"result","total_cost_usd":0.5}`), true)
		if got := prices.Priced(meter.Totals, model); got.Cost != 0.5 || got.Estimated {
			t.Errorf("%q, at the end: %+v", model, got)
		}
	}
}

func FuzzMeter(f *testing.F) {
	f.Add(`{"type":"system","model":"large"}
{"type":"assistant","message":{"id":"a","usage":{"input_tokens":1,"cache_read_input_tokens":20,"output_tokens":4}}}
{"event":{"type":"message_start","message":{"id":"b"}}}
{"event":{"type":"message_delta","usage":{"output_tokens":9}}}
{"type":"result","session_id":"s","result":"Done","num_turns":7,"total_cost_usd":0.5,"modelUsage":{"large":{"inputTokens":5000}}}`, uint8(0))
	f.Add(`{"type":"thread.started","thread_id":"a"}
{"type":"item.completed","item":{"type":"agent_message","text":"Fixed"}}
{"type":"turn.completed","usage":{"input_tokens":100,"output_tokens":10}}
{"type":"turn.failed","error":{"message":"No quota"}}`, uint8(7))
	f.Add(`{"type":"turn.completed","usage":{"input_tokens":-1}}`, uint8(1))
	f.Add(`{"type":"result","model_usage_since_last_result":{"a":{"costUSD":-1}}}`, uint8(1))
	f.Add(strings.Repeat(`{"type":"result","total_cost_usd":1e308,"num_turns":9223372036854775807}`+"\n", 2), uint8(1))
	f.Fuzz(func(t *testing.T, stream string, size uint8) {
		for _, format := range Formats {
			whole, pieces := NewMeter(format, Memory{t.TempDir()}), NewMeter(format, Memory{t.TempDir()})
			whole.Add([]byte(stream), true)
			for piece := range slices.Chunk([]byte(stream+"\n"), int(size)+1) {
				before := pieces.Totals
				pieces.Add(piece, false)
				if now := pieces.Totals; now.Tokens < before.Tokens || now.Turns < before.Turns || !(now.Cost >= before.Cost) || math.IsInf(now.Cost, 0) {
					t.Fatalf("%s: the totals went from %+v to %+v", format, before, now)
				}
			}
			if whole.Tokens != pieces.Tokens || whole.Turns != pieces.Turns || whole.Message != pieces.Message || whole.Failed != pieces.Failed {
				t.Fatalf("%s: whole it gives %+v and %q, in pieces %+v and %q", format, whole.Totals, whole.Message, pieces.Totals, pieces.Message)
			}
		}
	})
}
