package agenttest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

type openAI struct{}

func (openAI) isSideCall(r *http.Request) bool {
	var metadata struct {
		Kind string `json:"request_kind"`
	}
	return json.Unmarshal([]byte(r.Header.Get("X-Codex-Turn-Metadata")), &metadata) != nil || metadata.Kind != "turn"
}

func (openAI) reply(w http.ResponseWriter, id string, request Request, reply Reply) {
	sendEvent(w, "response.created", object{"response": object{"id": "resp_" + id}})
	item := func(item object) { sendEvent(w, "response.output_item.done", object{"item": item}) }
	// Newer models call tools from JavaScript.
	script := func(tool string, input any) {
		item(object{
			"type": "custom_tool_call", "call_id": "call_" + id, "namespace": "functions", "name": "exec",
			"input": fmt.Sprintf("// @exec: {\"yield_time_ms\": 300000}\ntext(await tools.%s(%s))", tool, asJSON(input)),
		})
	}
	if reply.Say != "" {
		item(object{"type": "message", "id": "msg_" + id, "role": "assistant", "content": []any{object{"type": "output_text", "text": reply.Say}}})
	}
	switch command := (object{"cmd": reply.Shell, "yield_time_ms": 30000}); {
	case reply.Shell != "" && !strings.Contains(request.Text, "additional_tools"):
		item(object{"type": "function_call", "call_id": "call_" + id, "name": "exec_command", "arguments": asJSON(command)})
	case reply.Shell != "":
		script("exec_command", command)
	case reply.Write != "":
		script("apply_patch", "*** Begin Patch\n*** Add File: "+reply.Write+"\n+"+strings.ReplaceAll(reply.Content, "\n", "\n+")+"\n*** End Patch")
	case reply.Tool != "":
		script("mcp__"+cmp.Or(reply.Server, "board_run")+"__"+reply.Tool, reply.Args)
	}
	sendEvent(w, "response.completed", object{"response": object{"id": "resp_" + id, "usage": object{
		"input_tokens": freshTokens + cachedTokens, "input_tokens_details": object{"cached_tokens": cachedTokens},
		"output_tokens": outputTokens, "total_tokens": ReplyTokens,
	}}})
}

var openAIRefusals = map[Fault]refusal{
	UsageLimit:   {429, "usage_limit_reached", "This account has used its allowance."},
	RateLimit:    {429, "rate_limit_exceeded", "Too many requests."},
	Overloaded:   {503, "server_is_overloaded", "The service is overloaded."},
	Broken:       {500, "server_error", "Internal server error"},
	BadKey:       {401, "invalid_api_key", "Incorrect API key provided."},
	Unpaid:       {429, "insufficient_quota", "This account has no credit."},
	ContextFull:  {400, "context_length_exceeded", "The input is longer than the model's context window."},
	UnknownModel: {404, "model_not_found", "The model does not exist."},
}

func (openAI) refuse(w http.ResponseWriter, fault Fault, resetAt time.Time) {
	r := openAIRefusals[fault]
	failure := object{"type": r.code, "code": r.code, "message": r.message}
	switch fault {
	case ContextFull: // The service says so in the stream.
		w.Header().Set("Content-Type", "text/event-stream")
		sendEvent(w, "response.failed", object{"response": object{"id": "resp_failed", "error": failure}})
		return
	case UsageLimit:
		failure["resets_at"] = resetAt.Unix()
		w.Header().Set("X-Codex-Primary-Used-Percent", "100")
		w.Header().Set("X-Codex-Primary-Window-Minutes", "300")
		w.Header().Set("X-Codex-Primary-Reset-At", fmt.Sprint(resetAt.Unix()))
	default:
	}
	w.WriteHeader(r.status)
	_, _ = io.WriteString(w, asJSON(object{"error": failure}))
}
