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

// lastAnswers bounds the wait for calls in flight once the input has ended, since the client may be dead. It
// outlasts a changes_wait of the default length.
const lastAnswers = (defaultWaitSeconds + 5) * time.Second

// ServeStdio serves one client until its input has ended and its calls are answered.
func ServeStdio(ctx context.Context, config Config, caller Caller, in io.Reader, out io.Writer) error {
	server := newServer(config, func(ctx context.Context) (context.Context, Caller) { return ctx, caller })
	return server.Run(ctx, drainingTransport{&sdk.IOTransport{Reader: io.NopCloser(in), Writer: unclosed{out}}})
}

type unclosed struct{ io.Writer }

func (unclosed) Close() error { return nil }

type drainingTransport struct{ sdk.Transport }

func (t drainingTransport) Connect(ctx context.Context) (sdk.Connection, error) {
	conn, err := t.Transport.Connect(ctx)
	if err != nil {
		return nil, err
	}
	ended, end := context.WithCancel(ctx)
	return &draining{Connection: conn, ended: ended.Done(), end: end, owed: map[jsonrpc.ID]bool{}, paid: make(chan struct{}, 1)}, nil
}

// draining keeps the end of the input from the SDK, which would cancel every call in flight and drop its answer.
type draining struct {
	sdk.Connection
	ended <-chan struct{}
	end   func()
	paid  chan struct{}

	mu   sync.Mutex
	owed map[jsonrpc.ID]bool
}

func (d *draining) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := d.Connection.Read(ctx)
	if errors.Is(err, io.EOF) {
		d.drain()
	} else if request, ok := message.(*jsonrpc.Request); ok {
		d.note(request)
	}
	return message, err
}

func (d *draining) Write(ctx context.Context, message jsonrpc.Message) error {
	if response, ok := message.(*jsonrpc.Response); ok {
		defer d.strike(response.ID)
	}
	return d.Connection.Write(ctx, message)
}

func (d *draining) Close() error {
	d.end()
	return d.Connection.Close()
}

func (d *draining) note(request *jsonrpc.Request) {
	switch {
	case request.Method == "notifications/cancelled":
		var params sdk.CancelledParams
		if json.Unmarshal(request.Params, &params) != nil {
			return
		}
		if id, err := jsonrpc.MakeID(params.RequestID); err == nil {
			d.strike(id)
		}
	case request.IsCall() && request.Method != "subscriptions/listen": // which is answered only when it ends
		d.mu.Lock()
		defer d.mu.Unlock()
		d.owed[request.ID] = true
	}
}

func (d *draining) strike(id jsonrpc.ID) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.owed, id)
	select {
	case d.paid <- struct{}{}:
	default:
	}
}

func (d *draining) owes() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return len(d.owed) > 0
}

func (d *draining) drain() {
	for limit := time.After(lastAnswers); d.owes(); {
		select {
		case <-d.paid:
		case <-d.ended:
			return
		case <-limit:
			return
		}
	}
}
