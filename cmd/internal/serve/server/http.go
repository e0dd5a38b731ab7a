package server

import (
	"context"
	"net/http"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"

	"agentboard/resolvers"
	"agentboard/store"
	"agentboard/store/fault"
)

// maxSignInQueryBytes bounds what is parsed for a caller with no credential.
const maxSignInQueryBytes = 4096

var (
	signInFields = []string{"signIn", "signInWithLink"}
	// rawOutputFields take a worker's raw output, which is cleaned and not refused,
	// so that a run can always close.
	rawOutputFields = []string{"cardFinish", "cardRelease", "runLogAppend", "cardConclude", "cardsFinish", "runLogsAppend", "cardsHeartbeat"}
)

// httpTransport is GraphQL over HTTP, answered whole or as server-sent events.
//
// gqlgen's own transports cannot replace it. They put a malformed body in the
// error, with any password that it holds. They replace invalid UTF-8 silently,
// where docs/api.md promises INVALID. Their event stream takes no GET, which is
// all that a browser's EventSource sends, and waits for ever on a stuck reader.
type httpTransport struct{ *Server }

func (httpTransport) Supports(*http.Request) bool { return true }

func (t httpTransport) Do(w http.ResponseWriter, r *http.Request, exec graphql.GraphExecutor) {
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	req, err := readRequest(w, r)
	if err != nil {
		refuse(w, r, err)
		return
	}
	ctx, member, err := t.admit(w, r, exec, req)
	if err != nil {
		refuse(w, r, err)
		return
	}

	operation, problems := exec.CreateOperationContext(ctx, &req.params)
	if problems != nil {
		body := result{Errors: exec.DispatchError(graphql.WithOperationContext(ctx, operation), problems).Errors}
		if negotiate(r) == mediaEventStream {
			newEventStream(w).finish(body)
		} else {
			answer(w, r, body)
		}
		return
	}
	// isSignIn lets a persisted query through before its text is known, so it is checked again here.
	if member == "" && !resolvers.OnlyCalls(operation, signInFields) {
		refuse(w, r, errNoCredential)
		return
	}
	noteOf(ctx).operation = operation.Operation.Name

	switch kind := operation.Operation.Operation; {
	case kind == ast.Mutation && r.Method == http.MethodGet:
		w.Header().Set("Allow", "POST")
		refuse(w, r, statusError{http.StatusMethodNotAllowed, fault.New(fault.Invalid, "a mutation needs POST")})
	case req.repaired && !resolvers.OnlyCalls(operation, rawOutputFields):
		refuse(w, r, errNotUTF8)
	case kind == ast.Subscription && negotiate(r) == mediaEventStream:
		t.stream(w, r.WithContext(ctx), exec, operation, member)
	case kind == ast.Subscription:
		refuse(w, r, fault.New(fault.Invalid, "a subscription needs a websocket or `Accept: text/event-stream`; the query `changes` is its long poll"))
	default:
		execute(w, r.WithContext(ctx), exec, operation)
	}
}

// admit returns the context to run a request in, and the caller's name. A
// sign-in needs no credential, and pays no heed to a stale one.
func (t httpTransport) admit(w http.ResponseWriter, r *http.Request, exec graphql.GraphExecutor, req *request) (context.Context, string, error) {
	ctx := r.Context()
	crossOrigin := t.door.crossOrigin(r)
	if !crossOrigin {
		ctx = resolvers.WithBrowser(ctx, browser{t.door, w, r})
	}
	secret, err := t.door.secret(r)
	if err == nil {
		var member string
		var authenticated context.Context
		if authenticated, member, err = t.authenticate(ctx, secret); err == nil {
			return authenticated, member, nil
		}
	}
	switch {
	case !isSignIn(ctx, exec, req):
		return nil, "", err
	case crossOrigin:
		return nil, "", errCrossOrigin
	default:
		return store.WithCredential(ctx, store.Credential{}), "", nil
	}
}

func isSignIn(ctx context.Context, exec graphql.GraphExecutor, req *request) bool {
	if len(req.params.Query) > maxSignInQueryBytes {
		return false
	}
	operation, _ := exec.CreateOperationContext(ctx, &req.params) // bad variables are reported later
	// A persisted query that is not known yet may be a sign-in. All that its sender gets is a request for its text.
	if req.params.Query == "" {
		return true
	}
	return operation.Operation != nil && resolvers.OnlyCalls(operation, signInFields)
}

// execute runs a query or a mutation.
func execute(w http.ResponseWriter, r *http.Request, exec graphql.GraphExecutor, operation *graphql.OperationContext) {
	next, ctx := exec.DispatchOperation(r.Context(), operation)
	response := next(ctx)
	switch {
	case response == nil, r.Context().Err() != nil && len(response.Errors) > 0:
		// Either the server is shutting down, or the client has gone and reads no answer.
		refuse(w, r, errShuttingDown)
	case negotiate(r) == mediaEventStream:
		newEventStream(w).finish(resultOf(response))
	default:
		answer(w, r, resultOf(response))
	}
}
