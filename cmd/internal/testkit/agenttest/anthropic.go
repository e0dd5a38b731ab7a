package agenttest

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"time"
)

type anthropic struct{}

func (anthropic) isSideCall(r *http.Request) bool {
	return r.Header.Get("X-Claude-Code-Request-Class") != "main"
}

func (anthropic) reply(w http.ResponseWriter, id string, request Request, reply Reply) {
	sendEvent(w, "message_start", object{"message": object{
		"id": "msg_" + id, "type": "message", "role": "assistant", "model": request.Model, "content": []any{},
		"usage": object{"input_tokens": freshTokens, "cache_read_input_tokens": cachedTokens, "output_tokens": 1},
	}})
	index, reason := 0, "end_turn"
	block := func(start, delta object) {
		sendEvent(w, "content_block_start", object{"index": index, "content_block": start})
		sendEvent(w, "content_block_delta", object{"index": index, "delta": delta})
		sendEvent(w, "content_block_stop", object{"index": index})
		index++
	}
	call := func(name string, input any) {
		reason = "tool_use"
		block(object{"type": "tool_use", "id": "toolu_" + id, "name": name, "input": object{}}, object{"type": "input_json_delta", "partial_json": asJSON(input)})
	}
	if reply.Say != "" {
		block(object{"type": "text", "text": ""}, object{"type": "text_delta", "text": reply.Say})
	}
	switch {
	case reply.Shell != "":
		call("Bash", object{"command": reply.Shell})
	case reply.Write != "":
		call("Write", object{"file_path": reply.Write, "content": reply.Content + "\n"})
	case reply.Tool != "":
		call("mcp__"+cmp.Or(reply.Server, "board")+"__"+reply.Tool, reply.Args)
	}
	sendEvent(w, "message_delta", object{"delta": object{"stop_reason": reason}, "usage": object{"output_tokens": outputTokens}})
	sendEvent(w, "message_stop", object{})
}

var anthropicRefusals = map[Fault]refusal{
	UsageLimit:   {429, "rate_limit_error", "This account has used its allowance."},
	RateLimit:    {429, "rate_limit_error", "Too many requests."},
	Overloaded:   {529, "overloaded_error", "Overloaded"},
	Broken:       {500, "api_error", "Internal server error"},
	BadKey:       {401, "authentication_error", "invalid x-api-key"},
	Unpaid:       {400, "invalid_request_error", "Your credit balance is too low to access the Anthropic API."},
	ContextFull:  {400, "invalid_request_error", "prompt is too long: 1200000 tokens > 1000000 maximum"},
	UnknownModel: {404, "not_found_error", "model: no such model"},
}

func (anthropic) refuse(w http.ResponseWriter, fault Fault, resetAt time.Time) {
	if fault == UsageLimit {
		w.Header().Set("Retry-After", "3600")
		w.Header().Set("Anthropic-Ratelimit-Unified-Status", "rejected")
		w.Header().Set("Anthropic-Ratelimit-Unified-Reset", fmt.Sprint(resetAt.Unix()))
		w.Header().Set("Anthropic-Ratelimit-Unified-Representative-Claim", "five_hour")
	}
	r := anthropicRefusals[fault]
	w.WriteHeader(r.status)
	_, _ = io.WriteString(w, asJSON(object{"type": "error", "error": object{"type": r.code, "message": r.message}}))
}
