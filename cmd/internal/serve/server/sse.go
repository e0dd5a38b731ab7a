package server

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/99designs/gqlgen/graphql"

	"agentboard/store/fault"
)

// eventStream writes the GraphQL over SSE protocol, one operation to a
// connection.
type eventStream struct {
	w          http.ResponseWriter
	connection *http.ResponseController
}

func newEventStream(w http.ResponseWriter) eventStream {
	w.Header().Set("Content-Type", mediaEventStream+"; charset=utf-8")
	w.Header().Set("X-Accel-Buffering", "no") // or nginx holds events back
	return eventStream{w, http.NewResponseController(w)}
}

// write sends one frame, and reports whether the client is still reading.
func (s eventStream) write(frame string) bool {
	// Under HTTP/2 a deadline that passes ends even an idle stream, so it is
	// lifted again. Setting one fails only for a request made in this process.
	_ = s.connection.SetWriteDeadline(time.Now().Add(writeTimeout))
	_, err := fmt.Fprint(s.w, frame, "\n\n")
	if err != nil || s.connection.Flush() != nil {
		return false
	}
	_ = s.connection.SetWriteDeadline(time.Time{})
	return true
}

func (s eventStream) ping() bool { return s.write(":") }

func (s eventStream) next(body result) bool {
	text, err := json.Marshal(body)
	return err == nil && s.write("event: next\ndata: "+string(text))
}

// complete has an empty data line, without which EventSource drops the event.
func (s eventStream) complete() { s.write("event: complete\ndata:") }

func (s eventStream) finish(body result) {
	if s.next(body) {
		s.complete()
	}
}

// stream serves a subscription until it, the client or the credential ends.
func (t httpTransport) stream(w http.ResponseWriter, r *http.Request, exec graphql.GraphExecutor, operation *graphql.OperationContext, member string) {
	ctx, release, err := t.streams.open(r.Context(), member)
	if err != nil {
		refuse(w, r, err)
		return
	}
	defer release()

	// The first ping follows the dispatch, so a client that has the response's
	// headers knows that its subscription has begun.
	responses := dispatch(ctx, exec, operation)
	events := newEventStream(w)
	keepAlive := time.NewTicker(t.config.KeepAlive)
	defer keepAlive.Stop()
	for reading := events.ping(); reading; {
		select {
		case <-keepAlive.C:
			reading = events.ping()
		case response, more := <-responses:
			if !more {
				events.end(context.Cause(ctx))
				return
			}
			reading = events.next(resultOf(response))
		}
	}
}

// end closes a subscription's stream. Without a `complete`, a client takes the
// connection for lost and opens another, which is right for a shutdown.
func (s eventStream) end(cause error) {
	switch {
	case cause == nil:
		s.complete()
	case fault.From(cause).Code == fault.Unauthenticated:
		s.finish(result{Errors: errorList(cause)})
	}
}

// dispatch starts an operation, and closes the channel when it or ctx ends.
func dispatch(ctx context.Context, exec graphql.GraphExecutor, operation *graphql.OperationContext) <-chan *graphql.Response {
	next, ctx := exec.DispatchOperation(ctx, operation)
	responses := make(chan *graphql.Response)
	go func() {
		defer close(responses)
		for response := next(ctx); response != nil && ctx.Err() == nil; response = next(ctx) {
			response.Data = slices.Clone(response.Data) // gqlgen reuses its buffer for the next event
			select {
			case responses <- response:
			case <-ctx.Done():
			}
		}
	}()
	return responses
}
