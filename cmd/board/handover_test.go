package main

import (
	"fmt"
	"strings"
	"testing"
)

func TestAnAgentHandsOverAndAsksThroughMCP(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	card := strings.TrimSpace(w.board(t, "create", "Fix the cart", "--to", "ada"))
	session := connectMCP(t, w.URL+"/mcp?tools=all", w.tokens["ada"])
	long := strings.Repeat("é", 40_000)

	for _, call := range []struct{ tool, args, want string }{
		{"card_claim", `{}`, card},
		{"report_write", `{"card": "CARD", "entries": [{"section": "analysis-log", "text": "Tried it"}]}`, "1: Tried it"},
		{"report_show", `{"card": "CARD", "section": "plan"}`, "Nothing is written"},
		{"attachment_create", fmt.Sprintf(`{"card": "CARD", "name": "a.txt", "content": "x%sEND"}`, long), `"id":"1"`},
		{"attachment_read", `{"id": 1}`, "é\nThere is more"},
		{"attachment_read", `{"id": 1, "offset": 79999}`, "éEND"},
		{"attachment_create", `{"card": "CARD", "name": "a.bin", "content": "AP8=", "base64": true}`, `"size":2`},
		{"attachment_read", `{"id": 2}`, "INVALID: a.bin is not UTF-8 text"},
		{"card_ask", `{"card": "CARD", "question": "Which?", "options": ["a", "b"], "block": true}`, `"blocking":true`},
		{"card_answer", `{"card": "CARD", "answer": "a"}`, "FORBIDDEN"},
		{"inbox_list", `{}`, "None."},
		{"attention_clear", `{"card": "CARD", "resolution": "Found out"}`, `"status":"READY"`},
	} {
		if text, _ := callTool(t, session, call.tool, strings.ReplaceAll(call.args, "CARD", card)); !strings.Contains(text, call.want) {
			t.Fatalf("%s answered %.300q, which lacks %q", call.tool, text, call.want)
		}
	}
}
