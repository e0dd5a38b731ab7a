package agenttest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// Key is the made-up key that the programs send.
const Key = "made-up-key-0123456789"

// Every reply reports these tokens.
const (
	freshTokens, cachedTokens, outputTokens = 3000, 7000, 80
	// ReplyTokens is their sum.
	ReplyTokens = freshTokens + cachedTokens + outputTokens
)

// Fault is a way for the service to refuse. Each is written to resemble the real services' answer.
type Fault string

// The faults.
const (
	UsageLimit   Fault = "usage limit"
	RateLimit    Fault = "rate limit"
	Overloaded   Fault = "overloaded"
	Broken       Fault = "broken"
	HangsUp      Fault = "hangs up"
	BadKey       Fault = "bad key"
	Unpaid       Fault = "unpaid"
	ContextFull  Fault = "context full"
	UnknownModel Fault = "unknown model"
	// Silent accepts the request, and never answers.
	Silent Fault = "silent"
)

// Reply is what the model does next: it says something, calls one tool, or both.
type Reply struct {
	Say   string
	Shell string
	// Write is the absolute path of a file to create with Content.
	Write, Content string
	// Tool is one of an MCP server's. Server is the board's by default.
	Server, Tool string
	Args         map[string]any
	// LimitUntil refuses this one request instead, with a usage limit that ends at that time.
	LimitUntil time.Time
}

// Complete reports the card as done, through the board's tool.
func Complete(summary string) Reply {
	return Reply{Tool: "card_complete", Args: map[string]any{"result": summary}}
}

// Request is one that the stand-in got.
type Request struct {
	Model string
	// Text holds every string of the conversation so far.
	Text string
}

// API is the stand-in for both services.
type API struct {
	URL string
	t   testing.TB

	mu       sync.Mutex
	scripts  map[string][]Reply
	key      string
	fault    Fault
	resetAt  time.Time
	requests []Request
	replies  int
}

// Start starts a stand-in, which stops when the test ends.
func Start(t testing.TB) *API {
	t.Helper()
	api := &API{t: t, key: Key, scripts: map[string][]Reply{}}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /v1/messages", api.serve(anthropic{}))
	routes.HandleFunc("POST /v1/responses", api.serve(openAI{}))
	server := httptest.NewServer(routes)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	api.URL = server.URL
	return api
}

// Script adds replies for the conversations in which key, such as a card's title, comes before any other key. Each
// is used once. With none left, the model says "That is all."
func (api *API) Script(key string, replies ...Reply) {
	api.mu.Lock()
	defer api.mu.Unlock()
	api.scripts[key] = append(api.scripts[key], replies...)
}

// Fail refuses every request until Mend.
func (api *API) Fail(fault Fault) { api.failUntil(fault, time.Time{}) }

// Limit puts the account at its usage limit, which ends at that time.
func (api *API) Limit(resetAt time.Time) { api.failUntil(UsageLimit, resetAt) }

// Mend ends a fault.
func (api *API) Mend() { api.Fail("") }

func (api *API) failUntil(fault Fault, resetAt time.Time) {
	api.mu.Lock()
	defer api.mu.Unlock()
	api.fault, api.resetAt = fault, resetAt
}

// Renew voids the key, and takes this one from now on.
func (api *API) Renew(key string) {
	api.mu.Lock()
	defer api.mu.Unlock()
	api.key = key
}

func (api *API) accepts(r *http.Request) bool {
	api.mu.Lock()
	defer api.mu.Unlock()
	return strings.Contains(r.Header.Get("Authorization"), api.key)
}

// Tokens is the total that the stand-in has reported.
func (api *API) Tokens() int64 {
	api.mu.Lock()
	defer api.mu.Unlock()
	return int64(api.replies) * ReplyTokens
}

// Requests are those so far, less the programs' side calls.
func (api *API) Requests() []Request {
	api.mu.Lock()
	defer api.mu.Unlock()
	return slices.Clone(api.requests)
}

// service is one API's wording.
type service interface {
	isSideCall(*http.Request) bool
	reply(w http.ResponseWriter, id string, request Request, reply Reply)
	refuse(w http.ResponseWriter, fault Fault, resetAt time.Time)
}

func (api *API) serve(s service) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var body struct {
			Model           string
			Messages, Input any
		}
		if data, _ := io.ReadAll(r.Body); json.Unmarshal(data, &body) != nil {
			http.Error(w, "not JSON", http.StatusBadRequest)
			return
		}
		request := Request{Model: body.Model, Text: strings.Join(texts([]any{body.Messages, body.Input}), "\n")}
		if !api.accepts(r) {
			s.refuse(w, BadKey, time.Time{})
			return
		}
		switch id, reply, fault, resetAt := api.next(request, s.isSideCall(r)); fault {
		case "":
			w.Header().Set("Content-Type", "text/event-stream")
			s.reply(w, id, request, reply)
		case Silent:
			<-r.Context().Done()
		case HangsUp:
			panic(http.ErrAbortHandler)
		default:
			w.Header().Set("Content-Type", "application/json")
			s.refuse(w, fault, resetAt)
		}
	}
}

func (api *API) next(request Request, side bool) (id string, reply Reply, fault Fault, resetAt time.Time) {
	api.mu.Lock()
	defer api.mu.Unlock()
	if !side {
		api.requests = append(api.requests, request)
	}
	if api.fault != "" && (api.resetAt.IsZero() || time.Now().Before(api.resetAt)) {
		return "", Reply{}, api.fault, api.resetAt
	}
	chosen, first := "", len(request.Text)
	for key := range api.scripts {
		if at := strings.Index(request.Text, key); at >= 0 && (at < first || at == first && len(key) > len(chosen)) {
			chosen, first = key, at
		}
	}
	reply = Reply{Say: "That is all."}
	if script := api.scripts[chosen]; len(script) > 0 && !side {
		reply, api.scripts[chosen] = script[0], script[1:]
	}
	if !reply.LimitUntil.IsZero() {
		return "", Reply{}, UsageLimit, reply.LimitUntil
	}
	api.replies++
	return fmt.Sprint(api.replies), reply, "", time.Time{}
}

func texts(value any) (all []string) {
	switch value := value.(type) {
	case string:
		return []string{value}
	case []any:
		for _, item := range value {
			all = append(all, texts(item)...)
		}
	case map[string]any:
		for _, item := range value {
			all = append(all, texts(item)...)
		}
	}
	return all
}

type object = map[string]any

func asJSON(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}

func sendEvent(w io.Writer, name string, event object) {
	event["type"] = name
	_, _ = fmt.Fprintf(w, "event: %s\ndata: %s\n\n", name, asJSON(event))
}

// refusal is an error's status, its code and its message.
type refusal struct {
	status        int
	code, message string
}
