package server

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/99designs/gqlgen/graphql"

	"agentboard/cmd/internal/plaintext"
	"agentboard/cmd/internal/serve/routes"
	"agentboard/store/fault"
)

const maxRequestBytes = 1 << 20

var errNotUTF8 = fault.New(fault.Invalid, "the request is not valid UTF-8")

// request is a GraphQL request that came over HTTP.
type request struct {
	params graphql.RawParams
	// repaired is set when decoding replaced invalid UTF-8 with U+FFFD.
	repaired bool
}

// statusError is a refusal that HTTP has a more exact status for than its code's.
type statusError struct {
	status int
	cause  error
}

func (e statusError) Error() string { return e.cause.Error() }
func (e statusError) Unwrap() error { return e.cause }

func readRequest(w http.ResponseWriter, r *http.Request) (*request, error) {
	req := &request{params: graphql.RawParams{Headers: r.Header}}
	var err error
	switch r.Method {
	case http.MethodGet:
		err = req.readURL(r.URL)
	case http.MethodPost:
		err = req.readBody(w, r)
	default:
		w.Header().Set("Allow", "GET, POST")
		err = statusError{http.StatusMethodNotAllowed, fault.New(fault.Invalid, "use POST, or GET for a query")}
	}
	if err == nil && strings.TrimSpace(req.params.Query) == "" && req.params.Extensions["persistedQuery"] == nil {
		err = fault.New(fault.Invalid, `the request has no query: POST {"query": "{ me { name } }"}, or explore the API at /graphiql`)
	}
	return req, err
}

func (req *request) readURL(u *url.URL) error {
	values, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return fault.New(fault.Invalid, "the URL's query string is malformed: %v", err)
	}
	req.params.Query, req.params.OperationName = values.Get("query"), values.Get("operationName")
	if !utf8.ValidString(req.params.Query + values.Get("variables")) {
		return errNotUTF8
	}
	if text := values.Get("variables"); text != "" {
		if err := decodeJSON("variables", []byte(text), &req.params.Variables); err != nil {
			return err
		}
	}
	if text := values.Get("extensions"); text != "" {
		return decodeJSON("extensions", []byte(text), &req.params.Extensions)
	}
	return nil
}

func (req *request) readBody(w http.ResponseWriter, r *http.Request) error {
	mediaType, options, _ := mime.ParseMediaType(r.Header.Get("Content-Type")) // a malformed one is not JSON either
	charset := strings.ToLower(options["charset"])
	isUTF8 := charset == "" || charset == "utf-8" || charset == "utf8"
	if mediaType != mediaJSON || !isUTF8 {
		return statusError{http.StatusUnsupportedMediaType, fault.New(fault.Invalid, "send the request as UTF-8 JSON, with `Content-Type: application/json`")}
	}
	body, err := routes.ReadBody(http.NewResponseController(w), r, maxRequestBytes)
	if err != nil {
		return err
	}
	body = plaintext.DecodeBytes(body)
	req.repaired = !utf8.Valid(body)
	err = decodeJSON("the body", body, &req.params)
	if err != nil && req.repaired {
		return errNotUTF8
	}
	req.params.Headers = r.Header // The body may have had a key "headers", which must not count.
	return err
}

// decodeJSON never quotes the text in its error: it may hold a password.
func decodeJSON[T any](what string, text []byte, into *T) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	err := decoder.Decode(into)
	if wrongType, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if wrongType.Field == "" {
			return fault.New(fault.Invalid, "%s must be one JSON object, not a JSON %s", what, wrongType.Value)
		}
		return fault.New(fault.Invalid, "%s cannot be a JSON %s", wrongType.Field, wrongType.Value)
	}
	switch {
	case errors.Is(err, io.EOF):
		return fault.New(fault.Invalid, "%s is empty", what)
	case err != nil:
		return fault.New(fault.Invalid, "%s is not valid JSON: %v", what, err)
	case len(bytes.TrimSpace(text[decoder.InputOffset():])) > 0:
		return fault.New(fault.Invalid, "%s goes on after its JSON object", what)
	}
	return nil
}
