package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// drainTimeout bounds the wait for calls in flight once the input has ended, since the client may be dead. It is
// longer than a changes_wait of the default length.
const drainTimeout = (defaultWaitSeconds + 5) * time.Second

// ServeStdio serves one client until its input has ended and its calls are answered.
func ServeStdio(ctx context.Context, config Config, caller Caller, in io.Reader, out io.Writer) error {
	server := newServer(config, func(ctx context.Context) (context.Context, Caller) { return ctx, caller })
	return server.Run(ctx, &draining{transport: &sdk.IOTransport{Reader: io.NopCloser(in), Writer: unclosed{out}}})
}

type unclosed struct{ io.Writer }

func (unclosed) Close() error { return nil }

// draining holds back the end of the input until the calls in flight are answered, as docs/mcp.md promises. The SDK
// would cancel them, so a script that pipes its calls in would get no answers.
type draining struct {
	transport sdk.Transport
	sdk.Connection
	closed  <-chan struct{}
	onClose func()
	// unanswered maps the id of each call in flight to a channel that is closed when the call ends.
	unanswered sync.Map
}

func (d *draining) Connect(ctx context.Context) (_ sdk.Connection, err error) {
	open, cancel := context.WithCancel(ctx)
	d.closed, d.onClose = open.Done(), cancel
	d.Connection, err = d.transport.Connect(ctx)
	return d, err
}

func (d *draining) Close() error {
	d.onClose()
	return d.Connection.Close()
}

func (d *draining) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := d.Connection.Read(ctx)
	request, isRequest := message.(*jsonrpc.Request)
	switch {
	case errors.Is(err, io.EOF):
		d.drain()
	case !isRequest:
	case request.Method == "subscriptions/listen": // It is answered only when the connection ends.
	case request.IsCall():
		d.unanswered.LoadOrStore(request.ID, make(chan struct{}))
	case request.Method == "notifications/cancelled":
		var params sdk.CancelledParams
		_ = json.Unmarshal(request.Params, &params) // A malformed one names no call.
		id, _ := jsonrpc.MakeID(params.RequestID)
		d.endCall(id)
	}
	return message, err
}

func (d *draining) Write(ctx context.Context, message jsonrpc.Message) error {
	if response, ok := message.(*jsonrpc.Response); ok {
		defer d.endCall(response.ID)
	}
	return d.Connection.Write(ctx, message)
}

func (d *draining) endCall(id jsonrpc.ID) {
	if ended, ok := d.unanswered.LoadAndDelete(id); ok {
		close(ended.(chan struct{}))
	}
}

func (d *draining) drain() {
	timeout := time.After(drainTimeout)
	for _, ended := range d.unanswered.Range {
		select {
		case <-ended.(chan struct{}):
		case <-d.closed:
			return
		case <-timeout:
			return
		}
	}
}
