package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"sync"
)

// waitingTools may be cancelled. Their arguments are short, and so only the beginning of a request is looked at.
var waitingTools = []string{"card_claim", "changes_wait"}

const peekBytes = 8 << 10

// waits are the calls of those tools that are under way. Over HTTP a cancellation comes in a request of its own, and
// with no sessions the SDK has nothing to match it to. A cancelled claim would go on waiting, and take a card that no
// worker ever hears of.
type waits struct{ calls sync.Map } // of *wait

type wait struct {
	name   callName
	cancel context.CancelFunc
}

// callName identifies a call, though not always uniquely. Two clients with one token may use the same id, and a cancellation
// then ends both their waits early, which costs nothing.
type callName struct{ credential, session, id string }

// watch returns the context for a request's work. If the request is a cancellation, it ends the call that it names.
func (w *waits) watch(r *http.Request) (ctx context.Context, done func()) {
	head, _ := io.ReadAll(io.LimitReader(r.Body, peekBytes)) // The SDK gets the same error, and reports it.
	r.Body = io.NopCloser(io.MultiReader(bytes.NewReader(head), r.Body))
	var message struct {
		ID     json.RawMessage
		Method string
		Params struct {
			Name      string
			RequestID json.RawMessage
		}
	}
	_ = json.Unmarshal(head, &message) // The SDK refuses a message that is malformed.
	name := callName{r.Header.Get("Authorization"), r.Header.Get("Mcp-Session-Id"), string(message.ID)}

	switch {
	case message.Method == "notifications/cancelled":
		name.id = string(message.Params.RequestID)
		for call := range w.calls.Range {
			if call := call.(*wait); call.name == name {
				call.cancel()
			}
		}
	case message.Method == "tools/call" && slices.Contains(waitingTools, message.Params.Name):
		ctx, cancel := context.WithCancel(r.Context())
		call := &wait{name, cancel}
		w.calls.Store(call, nil)
		return ctx, func() {
			w.calls.Delete(call)
			cancel()
		}
	}
	return r.Context(), func() {}
}
