package server

import (
	"bytes"
	"context"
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

const (
	// closeForbidden is graphql-transport-ws's code for a refused credential.
	closeForbidden = 4403
	// maxCloseReasonBytes is what fits in a close frame.
	maxCloseReasonBytes = 123
)

var upgrader = websocket.Upgrader{
	Subprotocols:     []string{"graphql-transport-ws", "graphql-ws"},
	HandshakeTimeout: writeTimeout,
	WriteBufferPool:  new(sync.Pool),
	CheckOrigin:      func(*http.Request) bool { return true }, // websocketTransport has
}

// gorillaConn fits a gorilla connection to gqlgen's websocket transport.
type gorillaConn struct {
	*websocket.Conn
	// closeReason says why the server is ending the connection, if it is.
	closeReason func() error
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
	return &gorillaConn{Conn: conn, closeReason: func() error { return nil }}, nil
}

// Accept hands gqlgen the connection, which is already open.
func (c *gorillaConn) Accept(http.ResponseWriter, *http.Request, transport.WebsocketAcceptOptions) (transport.WebsocketConn, error) {
	return c, nil
}

func (c *gorillaConn) NextReader() (int, io.Reader, error) {
	kind, message, err := c.ReadMessage()
	switch {
	case websocket.IsCloseError(err, websocket.CloseNormalClosure, websocket.CloseGoingAway, websocket.CloseNoStatusReceived):
		return kind, nil, transport.ErrWebsocketClosed
	case err != nil:
		return kind, nil, err
	case !utf8.Valid(message):
		return kind, nil, errors.Join(errNotUTF8, c.sendClose(websocket.CloseInvalidFramePayloadData, describe(errNotUTF8)))
	}
	return kind, bytes.NewReader(message), nil
}

// WriteJSON closes the connection when a write fails: to carry on would skip
// an event.
func (c *gorillaConn) WriteJSON(message any) error {
	err := c.SetWriteDeadline(time.Now().Add(writeTimeout))
	if err == nil {
		err = c.Conn.WriteJSON(message)
	}
	if err != nil {
		return errors.Join(err, c.Close())
	}
	return nil
}

// WriteClose replaces gqlgen's "normal closure" with a code that tells the
// client whether to come back.
func (c *gorillaConn) WriteClose(code int, reason string) error {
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
