package driver

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	acp "github.com/coder/acp-go-sdk"

	"agentboard/cmd/internal/work/driver/usage"
)

// judge is a Listener that notes what the board could not be told.
type judge struct {
	mu    sync.Mutex
	used  Usage
	wrong []string
}

func (*judge) Began(_, _ string) {}
func (*judge) Alive()            {}

func (j *judge) Step(step Step) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if !utf8.ValidString(step.Text + step.Tool + step.Call + strings.Join(step.Files, "")) {
		j.wrong = append(j.wrong, fmt.Sprintf("the step %+v is not text", step))
	}
}

func (j *judge) Used(used Usage) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if used.Tokens < j.used.Tokens || used.Turns < j.used.Turns {
		j.wrong = append(j.wrong, fmt.Sprintf("the totals fell from %+v to %+v", j.used, used))
	}
	if cost := used.CostUSD; cost != nil && (!(*cost >= 0) || math.IsInf(*cost, 0)) {
		j.wrong = append(j.wrong, fmt.Sprint("the cost is ", *cost))
	}
	j.used = used
}

func (j *judge) verdict(t *testing.T, ended chan Ending) {
	t.Helper()
	j.mu.Lock()
	defer j.mu.Unlock()
	if len(j.wrong) > 0 {
		t.Fatal(j.wrong)
	}
	if len(ended) > 0 {
		// Only the lane interrupts, and only the output's end is an exit.
		if ending := <-ended; ending.Cause == Interrupted || ending.Cause == Exited || !ending.ResetAt.IsZero() && ending.Cause != UsageLimit {
			t.Fatalf("the turn ended with %#v", ending)
		}
	}
}

// eachMessage hands on the lines "METHOD PARAMS", as the JSON-RPC library would.
func eachMessage(t *testing.T, lines string, hear acp.MethodHandler) {
	t.Helper()
	for line := range strings.Lines(lines) {
		if method, params, _ := strings.Cut(line, " "); json.Valid([]byte(params)) {
			answer, _ := hear(t.Context(), method, json.RawMessage(params))
			if _, err := json.Marshal(answer); err != nil {
				t.Fatalf("the answer to %s cannot be sent: %v", line, err)
			}
		}
	}
}

func FuzzClaudeLines(f *testing.F) {
	f.Add(`{"type":"system","subtype":"init","session_id":"s","model":"large"}
{"type":"stream_event","event":{"type":"message_start","message":{"usage":{"input_tokens":10}}}}
{"type":"stream_event","event":{"type":"message_delta","usage":{"output_tokens":5}}}
{"type":"stream_event","event":{"type":"message_stop"}}
{"type":"result","result":"Done","total_cost_usd":0.5,"modelUsage":{"large":{"inputTokens":50}}}`)
	f.Add(`{"type":"assistant","message":{"content":[{"type":"text","text":"é"},{"type":"tool_use","id":"1","name":"Edit","input":{"file_path":"/w/a"}}]}}
{"type":"control_request","request_id":"r","request":{"subtype":"can_use_tool","input":{"a":[1,{"b":null}]}}}
{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"1","content":[{"type":"image"}]}]}}`)
	f.Add(`{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":1800000000}}
{"type":"assistant","error":"rate_limit","message":{"model":"<synthetic>"}}
{"type":"result","is_error":true,"api_error_status":429,"errors":["Limit"]}`)
	f.Fuzz(func(t *testing.T, lines string) {
		var j judge
		c := &claudeTalk{
			to: &j, dir: "/w", stdin: io.Discard, gone: make(chan struct{}), ended: make(chan Ending, 1),
			answers: map[string]chan claudeAnswer{}, edits: map[string]string{}, claudeMeter: claudeMeter{replies: map[string]*usage.ClaudeTokens{}},
		}
		c.read(strings.NewReader(lines + "\n"))
		j.verdict(t, c.ended)
	})
}

func FuzzCodexMessages(f *testing.F) {
	f.Add(`turn/started {}
item/started {"item":{"type":"mcpToolCall","id":"1","tool":"show","arguments":{"a":[1,{"b":null}]}}}
item/completed {"item":{"type":"fileChange","status":"completed","changes":[{"path":"/w/a"}]}}
thread/tokenUsage/updated {"tokenUsage":{"last":{"inputTokens":5},"total":{"inputTokens":5}}}
item/completed {"item":{"type":"agentMessage","text":"Done"}}
turn/completed {"turn":{"status":"completed"}}`)
	f.Add(`account/rateLimits/updated {"rateLimits":{"primary":{"usedPercent":100,"resetsAt":1800000000}}}
error {"willRetry":true,"error":{"codexErrorInfo":{"httpConnectionFailed":{"httpStatusCode":429}}}}
turn/completed {"turn":{"status":"failed","error":{"codexErrorInfo":"other"}}}`)
	f.Add(`turn/started {}
thread/tokenUsage/updated {"tokenUsage":{"last":{"inputTokens":-5},"total":{"inputTokens":5}}}`)
	f.Fuzz(func(t *testing.T, lines string) {
		var j judge
		c := &codexTalk{to: &j, dir: "/w", ended: make(chan Ending, 1), totals: map[string]int64{}}
		eachMessage(t, lines, c.hear)
		j.verdict(t, c.ended)
	})
}

func FuzzACPMessages(f *testing.F) {
	f.Add(`session/update {"update":{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"é"}}}
session/update {"update":{"sessionUpdate":"tool_call","toolCallId":"1","title":"Edit","kind":"edit","locations":[{"path":"/w/a"}]}}
session/request_permission {"toolCall":{"toolCallId":"1"},"options":[{"kind":"allow_once","name":"Yes","optionId":"y"}]}
session/update {"update":{"sessionUpdate":"tool_call_update","toolCallId":"1","status":"completed","rawInput":{"a":1},"content":[{"type":"content","content":{"type":"text","text":"ok"}}]}}`)
	for _, amount := range []string{"0.5", "-1"} {
		f.Add(`session/update {"sessionId":"s","update":{"sessionUpdate":"usage_update","used":1,"size":2,"cost":{"amount":` + amount + `,"currency":"USD"}}}`)
	}
	f.Fuzz(func(t *testing.T, lines string) {
		var j judge
		c := &acpTalk{to: &j, dir: "/w", calls: map[acp.ToolCallId]*acpCall{}, session: acpSession{ID: "s"}, costBefore: 0.25}
		eachMessage(t, lines, c.hear)
		c.endSaying()
		j.verdict(t, nil)
	})
}
