package server

import (
	"context"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/99designs/gqlgen/graphql"
	"github.com/99designs/gqlgen/graphql/handler/transport"
	"github.com/gorilla/websocket"

	"agentboard/store/fault"
)

// initTimeout is how long a websocket may stay open with no credential.
const initTimeout = 10 * time.Second

// websocketTransport wraps gqlgen's, and adds the checks of origin and
// credential and the limit on operations.
type websocketTransport struct{ *Server }

func (websocketTransport) Supports(r *http.Request) bool { return websocket.IsWebSocketUpgrade(r) }

func (t websocketTransport) Do(w http.ResponseWriter, r *http.Request, exec graphql.GraphExecutor) {
	// CORS does not apply to websockets, so its list is applied here.
	if t.isForeign(r) {
		refuse(w, r, fault.New(fault.Forbidden, "this origin may not open a websocket: see --cors-origins and --public-url"))
		return
	}
	conn, err := upgrade(w, r)
	if err != nil {
		return // upgrade has answered
	}
	defer conn.Close()
	noteOf(r.Context()).stream = true
	if conn.Subprotocol() == "" && len(websocket.Subprotocols(r)) > 0 {
		_ = conn.sendClose(closeBadSubprotocol, "Subprotocol not acceptable") // The connection ends either way.
		return
	}

	release := func() {}
	defer func() { release() }()
	transport.Websocket{
		Implementation:        conn,
		InitTimeout:           initTimeout,
		KeepAlivePingInterval: t.config.KeepAlive,
		PingPongInterval:      t.config.KeepAlive,
		PayloadReadLimit:      new(int64(maxRequestBytes)),
		InitFunc: func(ctx context.Context, payload transport.InitPayload) (context.Context, *transport.InitPayload, error) {
			stream, done, err := t.admit(r, payload)
			if err != nil {
				conn.closeReason = func() error { return err }
				return ctx, nil, fault.From(err)
			}
			release = done
			conn.closeReason = func() error { return context.Cause(stream) }
			return stream, nil, nil
		},
	}.Do(w, r, &boundedExecutor{GraphExecutor: exec, limit: int64(t.config.MaxOperationsPerConnection)})
}

func (t websocketTransport) admit(r *http.Request, payload transport.InitPayload) (_ context.Context, release func(), _ error) {
	r = r.Clone(r.Context())
	r.Header.Set(keyHeader, payload.GetString(keyHeader)) // A page cannot put a header on a websocket.
	secret, err := t.door.secret(r)
	// As with the header, an Authorization in the payload is final.
	for key := range payload {
		if strings.EqualFold(key, "Authorization") {
			secret, err = bearerToken(payload.GetString(key))
		}
	}
	if err != nil {
		return nil, nil, err
	}
	ctx, member, err := t.authenticate(r.Context(), secret)
	if err != nil {
		return nil, nil, err
	}
	return t.streams.open(ctx, member)
}

// boundedExecutor limits the operations that one connection has running.
type boundedExecutor struct {
	graphql.GraphExecutor
	limit   int64
	running atomic.Int64
}

func (e *boundedExecutor) DispatchOperation(ctx context.Context, operation *graphql.OperationContext) (graphql.ResponseHandler, context.Context) {
	if e.running.Add(1) > e.limit {
		e.running.Add(-1)
		refusal := fault.New(fault.RateLimited, "this connection already has %d operations running; complete one first", e.limit)
		return graphql.OneShot(&graphql.Response{Errors: errorList(refusal)}), ctx
	}
	context.AfterFunc(ctx, func() { e.running.Add(-1) })
	return e.GraphExecutor.DispatchOperation(ctx, operation)
}
