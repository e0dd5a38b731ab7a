// Package routes serves the plain JSON routes under /api/board. Each is one of the client's
// operations, run in this process with the caller's token, with its answer in SQL's words.
package routes

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"agentboard/cmd/internal/cli/document"
	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/plaintext"
	"agentboard/store/fault"
	"agentboard/store/pgtext"
)

// Prefix is the path under which the routes are served.
const Prefix = "/api/board/"

const (
	maxBodyBytes = 1 << 20
	// maxReportBytes is for a final report, which is cut to fit so that a run can always close.
	maxReportBytes = 8 << 20
	// maxDiscardBytes is how much more of an oversized body is read before it is refused.
	maxDiscardBytes = 16 << 20
	bodyTimeout     = time.Minute
)

// Handler serves the routes from the server's GraphQL handler.
func Handler(graphQL http.Handler) http.Handler {
	mux := http.NewServeMux()
	methods := map[string][]string{}
	for pattern, serve := range map[string]route{
		"GET boards":                answer(listBoards),
		"GET cards":                 answer(listCards),
		"POST cards":                answer(createCard),
		"GET cards/{id}":            answer(showCard),
		"POST cards/{id}/comment":   answer(commentOnCard),
		"POST cards/{id}/assign":    answer(assignCard),
		"POST cards/{id}/move":      answer(moveCard),
		"POST cards/{id}/link":      answer(linkCard),
		"POST cards/{id}/flags":     answer(flagCard),
		"POST claim":                answer(claim),
		"POST cards/{id}/heartbeat": answer(heartbeat),
		"POST cards/{id}/finish":    answer(finish),
		"POST cards/{id}/release":   answer(release),
		"GET cards/{id}/log":        answer(showLog),
		"GET events":                streamEvents,
	} {
		method, path, _ := strings.Cut(pattern, " ")
		methods[path] = append(methods[path], method)
		mux.HandleFunc(method+" "+Prefix+path, func(w http.ResponseWriter, r *http.Request) {
			if err := serve(w, call{Request: r, client: client.OnBehalfOf(graphQL, r), connection: http.NewResponseController(w)}); err != nil {
				Refuse(w, err)
			}
		})
	}
	for path, allowed := range methods {
		mux.HandleFunc(Prefix+path, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Allow", strings.Join(allowed, ", "))
			writeError(w, http.StatusMethodNotAllowed, fault.New(fault.Invalid, "%s takes %s", r.URL.Path, strings.Join(allowed, " or ")))
		})
	}
	mux.HandleFunc(Prefix, func(w http.ResponseWriter, r *http.Request) {
		Refuse(w, fault.New(fault.NotFound, "there is no route %s; they begin with boards, cards, claim and events", r.URL.Path))
	})
	return mux
}

type route func(http.ResponseWriter, call) error

// call is a request, with a client that acts as its sender.
type call struct {
	*http.Request
	client     *client.Client
	connection *http.ResponseController
}

// answer writes a route's result as JSON. Nil is 204.
func answer[T any](serve func(call) (*T, error)) route {
	return func(w http.ResponseWriter, c call) error {
		result, err := serve(c)
		switch {
		case err != nil:
			return err
		case result == nil:
			w.WriteHeader(http.StatusNoContent)
		default:
			writeJSON(w, http.StatusOK, result)
		}
		return nil
	}
}

// Refuse answers an error as {"error": {"message", "code"}}, with its code's HTTP status.
func Refuse(w http.ResponseWriter, err error) {
	refusal := fault.From(err)
	if refusal.Code == fault.Unauthenticated {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	if refusal.Code == fault.RateLimited {
		w.Header().Set("Retry-After", "1")
	}
	writeError(w, refusal.Code.HTTPStatus(), refusal)
}

func writeError(w http.ResponseWriter, status int, refusal *fault.Error) {
	told := map[string]string{"message": refusal.Message, "code": string(refusal.Code)}
	if refusal.Field != "" {
		told["field"] = refusal.Field
	}
	writeJSON(w, status, map[string]map[string]string{"error": told})
}

func writeJSON[T any](w http.ResponseWriter, status int, value T) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // It fails only when the caller has gone.
}

// ReadBody reads a request's body, which may be limit bytes long and must arrive within a minute.
func ReadBody(connection *http.ResponseController, r *http.Request, limit int64) ([]byte, error) {
	// Setting a deadline fails only for a request that was made in this process.
	_ = connection.SetReadDeadline(time.Now().Add(bodyTimeout))
	body, err := io.ReadAll(http.MaxBytesReader(nil, r.Body, limit))
	if errors.As(err, new(*http.MaxBytesError)) {
		// A caller that is still sending would see a reset and not the answer.
		_, _ = io.CopyN(io.Discard, r.Body, maxDiscardBytes)
		return nil, fault.New(fault.TooLarge, "the request is larger than %d MiB", limit>>20)
	}
	if err != nil {
		return nil, fault.New(fault.Invalid, "the request's body did not arrive whole: %v", err)
	}
	_ = connection.SetReadDeadline(time.Time{}) // The deadline would also end a waiting claim.
	return body, nil
}

// read fills an operation's input from the body.
func read[T any](c call, input *T) error {
	body, err := ReadBody(c.connection, c.Request, maxBodyBytes)
	if err != nil {
		return err
	}
	return document.Arguments(body, input)
}

// readReport is read for a run's final report, which is cleaned so that no byte in it gets it refused.
func readReport[T any](c call, input *T) error {
	body, err := ReadBody(c.connection, c.Request, maxReportBytes)
	if err != nil {
		return err
	}
	return document.Arguments([]byte(pgtext.Clean(string(plaintext.DecodeBytes(body)))), input)
}

// readQuery fills a struct from the query string. A key that is repeated is joined with commas.
func readQuery[T any](c call, into *T) error {
	values := map[string]string{}
	for key, repeats := range c.URL.Query() {
		if value := strings.Join(repeats, ","); value != "" {
			values[key] = value
		}
	}
	object, err := json.Marshal(values)
	if err != nil {
		return err
	}
	return document.Arguments(object, into)
}

func (c call) card() string { return c.PathValue("id") }

func (c call) key() *string { return client.Optional(c.Header.Get("Idempotency-Key")) }
