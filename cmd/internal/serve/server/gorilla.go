package server

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/99designs/gqlgen/graphql/handler/transport"
	"github.com/gorilla/websocket"

	"agentboard/store/fault"
)

// maxCloseReasonBytes is what fits in a close frame.
const maxCloseReasonBytes = 123

var upgrader = websocket.Upgrader{
	Subprotocols:     []string{transportWS, "graphql-ws"},
	HandshakeTimeout: writeTimeout,
	WriteBufferPool:  new(sync.Pool),
	CheckOrigin:      func(*http.Request) bool { return true }, // websocketTransport has checked it.
}

// gorillaConn fits a gorilla connection to gqlgen's websocket transport. gqlgen's own adapter cannot replace it: that
// sets no deadline on a write, and has no way to send the close codes in docs/api.md and docs/server.md.
type gorillaConn struct {
	*websocket.Conn
	// closeReason says why the server is ending the connection, if it is.
	closeReason func() error
	// protocol is nil for the older subprotocol, which has no close codes.
	protocol *protocol
	writing  sync.Mutex
}

var (
	_ transport.WebsocketReadLimiter   = (*gorillaConn)(nil)
	_ transport.WebsocketReadDeadliner = (*gorillaConn)(nil)
)

func upgrade(w http.ResponseWriter, r *http.Request) (*gorillaConn, error) {
	conn, err := upgrader.Upgrade(w, r, nil)
	if err != nil {
		return nil, err
	}
	c := &gorillaConn{Conn: conn, closeReason: func() error { return nil }}
	if conn.Subprotocol() == transportWS {
		c.protocol = &protocol{running: map[string]bool{}}
	}
	return c, nil
}

// Accept hands gqlgen the connection, which is already open.
func (c *gorillaConn) Accept(http.ResponseWriter, *http.Request, transport.WebsocketAcceptOptions) (transport.WebsocketConn, error) {
	return c, nil
}

// errSkipped is for a ping or pong before connection_init, which the protocol allows and gqlgen would refuse.
var errSkipped = errors.New("the message is dealt with")

func (c *gorillaConn) NextReader() (int, io.Reader, error) {
	for {
		if kind, message, err := c.read(); !errors.Is(err, errSkipped) {
			return kind, message, err
		}
	}
}

func (c *gorillaConn) read() (int, io.Reader, error) {
	kind, message, err := c.ReadMessage()
	switch {
	case websocket.IsCloseError(err, websocket.CloseNormalClosure, websocket.CloseGoingAway, websocket.CloseNoStatusReceived):
		return kind, nil, transport.ErrWebsocketClosed
	case err != nil:
		return kind, nil, err
	case !utf8.Valid(message):
		return kind, nil, errors.Join(errNotUTF8, c.sendClose(websocket.CloseInvalidFramePayloadData, describe(errNotUTF8)))
	case c.protocol == nil:
		return kind, bytes.NewReader(message), nil
	}
	early, violation := c.protocol.received(message)
	switch {
	case violation != nil:
		return kind, nil, errors.Join(violation, c.sendClose(violation.Code, violation.Text))
	case early == "ping":
		return kind, nil, cmp.Or(c.WriteJSON(frame{Type: "pong"}), errSkipped)
	case early == "pong":
		return kind, nil, errSkipped
	}
	return kind, bytes.NewReader(message), nil
}

// WriteJSON closes the connection when a write fails: to carry on would skip
// an event.
func (c *gorillaConn) WriteJSON(message any) error {
	text, err := json.Marshal(message)
	if err != nil {
		return errors.Join(err, c.Close())
	}
	if c.protocol != nil && !c.protocol.maySend(text) {
		return nil
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	_ = c.SetWriteDeadline(time.Now().Add(writeTimeout)) // gorilla only stores it, and never fails.
	if err := c.WriteMessage(websocket.TextMessage, text); err != nil {
		return errors.Join(err, c.Close())
	}
	return nil
}

// WriteClose replaces gqlgen's "normal closure" with a code that tells the
// client whether to come back.
func (c *gorillaConn) WriteClose(code int, reason string) error {
	if c.protocol != nil && !c.protocol.hasBegun() {
		return c.sendClose(closeInitTimeout, "Connection initialisation timeout")
	}
	cause := c.closeReason()
	if cause == nil || errors.Is(cause, context.Canceled) {
		return c.sendClose(code, reason)
	}
	switch refusal := fault.From(cause); {
	case errors.Is(cause, errShuttingDown):
		code = websocket.CloseGoingAway
	case refusal.Code == fault.Unauthenticated, refusal.Code == fault.Forbidden:
		code = closeForbidden
	default:
		code = websocket.CloseTryAgainLater
	}
	return c.sendClose(code, describe(cause))
}

func (c *gorillaConn) sendClose(code int, reason string) error {
	reason = strings.ToValidUTF8(reason[:min(len(reason), maxCloseReasonBytes)], "")
	return c.WriteControl(websocket.CloseMessage, websocket.FormatCloseMessage(code, reason), time.Now().Add(time.Second))
}

func describe(err error) string {
	refusal := fault.From(err)
	return string(refusal.Code) + ": " + refusal.Message
}
