package driver

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"

	acp "github.com/coder/acp-go-sdk"
)

// object is a JSON object to send.
type object = map[string]any

// clientInfo is how the lane names itself to a program.
var clientInfo = acp.Implementation{Name: "board", Version: "1"}

// connect speaks JSON-RPC, one message a line. It hands notifications over in order, and before any later answer.
func connect(handle acp.MethodHandler, stdin io.Writer, stdout io.Reader) *acp.Connection {
	started, start := io.Pipe()
	connection := acp.NewConnection(handle, stdin, io.MultiReader(started, stdout))
	connection.SetLogger(slog.New(slog.DiscardHandler))
	_ = start.Close() // The connection may start reading, now that its logger is set.
	return connection
}

// refusal returns the program's own answer to a request, and nil if the request failed because the program is gone.
func refusal(ctx context.Context, connection *acp.Connection, err error) *acp.RequestError {
	select {
	case <-connection.Done():
		return nil
	case <-ctx.Done():
		return nil
	default:
		refused, _ := errors.AsType[*acp.RequestError](err)
		return refused
	}
}

// decoded reads what it can. A field of another type than expected is passed over.
func decoded[T any](data json.RawMessage) (value T) {
	_ = json.Unmarshal(data, &value)
	return value
}

// causeOfStatus reads the HTTP status with which a model's service refused.
func causeOfStatus(status int) Cause {
	switch {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return Credentials
	case status == http.StatusPaymentRequired:
		return Billing
	case status == http.StatusTooManyRequests:
		return UsageLimit
	case status == 0 || status == http.StatusRequestTimeout || status >= http.StatusInternalServerError:
		return Outage
	default:
		return Failed
	}
}
