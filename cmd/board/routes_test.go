package main

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"agentboard/cmd/internal/client"
)

func contains(t *testing.T, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("%s is missing from %.2000s", want, text)
		}
	}
}

func TestRoutesAnswerInSQLsWords(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	call := func(method, path, body string) string {
		_, answer := send(t, method, w.URL+"/api/board/"+path, w.tokens["ada"], body)
		return answer
	}
	first := strings.TrimSpace(w.board(t, "create", "First", "--to", "ada"))
	contains(t, call("POST", "cards", `{"title": "Second", "work": "Research", "deps": ["`+first+`"], "contract": {"budget": {"turns": 3}}}`),
		`{"card":{"id":"t_`, `"status":"todo"`, `"work_type":"research"`, `"board_slug":"main"`, `"turns":3`)
	contains(t, call("GET", "boards", ""), `{"boards":[{"slug":"main"`)
	contains(t, call("GET", "cards?status=READY,todo&limit=1", ""), `{"cards":[{"id":"`+first, `"next":"`)
	contains(t, call("GET", "cards?q=nowhere&assignee=", ""), `{"cards":[],"next":null}`)
	contains(t, call("GET", "cards/"+first+"/log", ""), `"run":null`)

	var claim struct {
		Run      string
		RunToken string `json:"run_token"`
	}
	must(t, json.Unmarshal([]byte(call("POST", "claim", "")), &claim))
	_, err := client.RunLogAppend(t.Context(), w.client(t, "ada").WithToken(claim.RunToken),
		client.RunLogAppendInput{Run: claim.Run, Text: "\x1b[32mbuilding\x1b[0m\n", Final: new(true)})
	must(t, err)
	contains(t, call("POST", "cards/"+first+"/heartbeat", `{"run": `+claim.Run+`, "run_id": "job-7"}`), `"stop":false`)
	report := "`x` 🎉 \\u0000 \xff" + strings.Repeat("y", 2<<20)
	contains(t, call("POST", "cards/"+first+"/finish", `{"outcome": "done", "result": "`+report+`"}`), `"status":"done"`, "characters cut")
	contains(t, call("GET", "cards/"+first, ""), `"comments":[]`, `"kind":"claimed"`, `"deps":[]`, `"title":"Second"`, `"run_id":"job-7"`)
	contains(t, call("GET", "cards/"+first+"/log", ""), `"run":"`+claim.Run+`"`, `building`, `"ended":true`)
	if log := w.board(t, "log", first, "-f"); log != "building\n" {
		t.Errorf("board log printed %q", log)
	}

	for _, refused := range []struct {
		method, path, body string
		status             int
		want               string
	}{
		{"POST", "cards", `{"titel": "x"}`, 400, `\"titel\" is not one of the keys`},
		{"POST", "cards", `{"title": "a\u0000b"}`, 400, "INVALID"},
		{"POST", "cards", `title=x`, 400, "not valid JSON"},
		{"POST", "cards", `{"title": "` + strings.Repeat("x", 2<<20) + `"}`, 413, "TOO_LARGE"},
		{"GET", "cards?limit=many", "", 400, "limit"},
		{"GET", "cards/t_000000", "", 404, "NOT_FOUND"},
		{"GET", "events?since=nonsense", "", 400, "INVALID"},
		{"GET", "nowhere", "", 404, "no route"},
		{"DELETE", "cards", "", 405, "INVALID"},
	} {
		status, answer := send(t, refused.method, w.URL+"/api/board/"+refused.path, w.OwnerToken, refused.body)
		if status != refused.status {
			t.Errorf("%s %s gave %d: %s", refused.method, refused.path, status, answer)
		}
		contains(t, answer, `{"error":{`, refused.want)
	}
}

func TestTheEventRouteResumesAndEndsWithItsToken(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	open := func(lastEventID string) (*bufio.Scanner, io.Closer) {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, w.URL+"/api/board/events", nil)
		must(t, err)
		request.Header.Set("Last-Event-ID", lastEventID)
		response, err := bearer(w.tokens["ada"]).RoundTrip(request)
		must(t, err)
		return bufio.NewScanner(response.Body), response.Body
	}
	next := func(lines *bufio.Scanner) (id, data string) {
		for data == "" && lines.Scan() {
			switch field, value, _ := strings.Cut(lines.Text(), ": "); field {
			case "id":
				id = value
			case "data":
				data = value
			}
		}
		return id, data
	}

	lines, stream := open("")
	w.board(t, "create", "Unseen", "--board", "secret")
	card := strings.Fields(w.board(t, "create", "Seen"))[0]
	id, data := next(lines)
	contains(t, data, `"card_id":"`+card+`"`, `"kind":"created"`)
	must(t, stream.Close())

	w.board(t, "comment", card, "While away")
	lines, stream = open(id)
	defer stream.Close()
	_, data = next(lines)
	contains(t, data, `"kind":"commented"`)

	w.board(t, "member", "edit", "ada", "--disabled")
	giveUp := time.AfterFunc(time.Minute, func() { _ = stream.Close() })
	if _, data = next(lines); data != "" || !giveUp.Stop() {
		t.Errorf("a disabled member's stream went on: %s", data)
	}
}
