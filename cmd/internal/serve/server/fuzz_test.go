package server

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"reflect"
	"strings"
	"testing"

	"agentboard/store/fault"
)

// Whatever passes keeps to the protocol as gqlgen will read it, and each operation that is left ends once.
func FuzzWebsocketMessages(f *testing.F) {
	const begin, subscribe = `{"type":"connection_init","payload":{}}` + "\n", `{"type":"subscribe","id":"1","payload":{"query":"{a}"}}` + "\n"
	for _, messages := range []string{
		`{"type":"ping"}` + "\n" + begin + subscribe + `{"type":"complete","id":"1"}` + "\n" + subscribe + `{"type":"pong"}`,
		subscribe, begin + begin, begin + subscribe + subscribe, begin + `{"TYPE":"subscribe","id":1}`, begin + "null",
	} {
		f.Add(messages)
	}
	f.Fuzz(func(t *testing.T, messages string) {
		p, begun, running := protocol{running: map[string]bool{}}, false, map[string]bool{}
		for message := range strings.Lines(messages) {
			early, violation := p.received([]byte(message))
			if violation != nil {
				break
			}
			var m struct{ Type, ID string }
			err := json.Unmarshal([]byte(message), &m)
			allowed := map[string]bool{"connection_init": !begun, "ping": true, "pong": true, "complete": begun, "subscribe": begun && m.ID != "" && !running[m.ID]}
			if begun = begun || m.Type == "connection_init"; err != nil || !allowed[m.Type] || begun != (early == "") {
				t.Fatalf("%q passed, as %q", message, early)
			}
			if m.Type == "subscribe" || m.Type == "complete" {
				running[m.ID] = m.Type == "subscribe"
			}
		}
		for id, open := range running {
			if end, _ := json.Marshal(frame{Type: "complete", ID: id}); p.maySend(end) != open || p.maySend(end) {
				t.Fatalf("the operation %q does not end exactly once", id)
			}
		}
	})
}

// A body is refused as the caller's mistake, or is one JSON object that means the same in a URL.
func FuzzRequest(f *testing.F) {
	for _, body := range []string{
		`{"query":"query a($n: Int) { me { name } }","operationName":"a","variables":{"n":12345678901234567890,"o":[{"é":null}]}}`,
		"\uFEFF" + `{"extensions":{"persistedQuery":{"version":1}},"headers":{"Authorization":["x"]}}`,
		`{"query":"a"} {}`, `[{"query":"a"}]`, `{"query":1}`, "{\"query\":\"\xff\"}", "",
	} {
		f.Add([]byte(body))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		post := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/graphql", bytes.NewReader(body))
		post.Header.Set("Content-Type", mediaJSON)
		posted, err := readRequest(httptest.NewRecorder(), post)
		if fault.Is(err, fault.Invalid) || fault.Is(err, fault.TooLarge) {
			return
		} else if err != nil || !json.Valid(bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\uFEFF")))) {
			t.Fatalf("the error is %v", err)
		}
		if want := (http.Header{"Content-Type": {mediaJSON}}); !reflect.DeepEqual(posted.params.Headers, want) {
			t.Fatalf("the body made the headers %v", posted.params.Headers)
		}
		variables, _ := json.Marshal(posted.params.Variables)
		extensions, _ := json.Marshal(posted.params.Extensions)
		get := post.Clone(t.Context())
		get.Method, get.URL.RawQuery = http.MethodGet, url.Values{
			"query": {posted.params.Query}, "operationName": {posted.params.OperationName}, "variables": {string(variables)}, "extensions": {string(extensions)},
		}.Encode()
		if got, err := readRequest(httptest.NewRecorder(), get); err != nil || !reflect.DeepEqual(got.params, posted.params) {
			t.Fatalf("in a body it is %+v, and in a URL %+v, %v", posted.params, got.params, err)
		}
	})
}
