package server

import (
	"encoding/json"
	"errors"
	"mime"
	"net/http"
	"strconv"
	"strings"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"agentboard/resolvers"
	"agentboard/store/fault"
)

const (
	mediaJSON        = "application/json"
	mediaGraphQL     = "application/graphql-response+json"
	mediaEventStream = "text/event-stream"
)

// negotiate picks the media type that the Accept header likes best, the first
// of equals. A client that names none of ours gets plain JSON.
func negotiate(r *http.Request) string {
	best, bestWeight := mediaJSON, 0.0
	for choice := range strings.SplitSeq(r.Header.Get("Accept"), ",") {
		mediaType, options, _ := mime.ParseMediaType(choice) // a malformed one matches nothing
		weight, err := strconv.ParseFloat(options["q"], 64)
		if err != nil {
			weight = 1
		}
		if (mediaType == mediaJSON || mediaType == mediaGraphQL || mediaType == mediaEventStream) && weight > bestWeight {
			best, bestWeight = mediaType, weight
		}
	}
	return best
}

// result is the body of an answer. Unlike gqlgen's, it leaves data out when the
// operation never ran, which is how a client tells a request error.
type result struct {
	Errors gqlerror.List   `json:"errors,omitempty"`
	Data   json.RawMessage `json:"data,omitempty"`
}

func resultOf(response *graphql.Response) result {
	return result{Errors: response.Errors, Data: response.Data}
}

func errorList(err error) gqlerror.List {
	refusal := fault.From(err)
	return gqlerror.List{{Message: refusal.Message, Err: refusal, Extensions: map[string]any{"code": string(refusal.Code)}}}
}

func respond(w http.ResponseWriter, r *http.Request, status int, body result) {
	mediaType := mediaJSON
	if negotiate(r) == mediaGraphQL {
		mediaType = mediaGraphQL
	}
	w.Header().Set("Content-Type", mediaType+"; charset=utf-8")
	w.WriteHeader(status)
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(body) // fails only if the client has gone
}

// refuse answers a request that did not get as far as GraphQL.
func refuse(w http.ResponseWriter, r *http.Request, err error) {
	status := fault.From(err).Code.HTTPStatus()
	if exact, ok := errors.AsType[statusError](err); ok {
		status = exact.status
	}
	switch status {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	case http.StatusServiceUnavailable, http.StatusTooManyRequests:
		w.Header().Set("Retry-After", "1")
	}
	respond(w, r, status, result{Errors: errorList(err)})
}

// answer sends the result of a request that got as far as GraphQL.
func answer(w http.ResponseWriter, r *http.Request, body result) {
	var code string
	if len(body.Errors) > 0 {
		code, _ = body.Errors[0].Extensions["code"].(string)
	}
	if code == string(fault.RateLimited) {
		w.Header().Set("Retry-After", "1")
	}
	status := http.StatusOK
	switch {
	case body.Data != nil:
	case code == string(fault.RateLimited):
		status = http.StatusTooManyRequests
	case code == resolvers.QueryNotPersisted: // After a 400, Apollo would stop sending hashes.
	case negotiate(r) == mediaGraphQL: // Only this media type allows a 400 for a document that could not run.
		status = http.StatusBadRequest
	}
	respond(w, r, status, body)
}
