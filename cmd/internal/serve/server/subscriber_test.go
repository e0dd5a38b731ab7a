package server_test

import (
	"bufio"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"
)

const (
	currentProtocol = "graphql-transport-ws"
	legacyProtocol  = "graphql-ws"
)

// subscriber is one subscription, on any transport.
type subscriber interface {
	// next returns the next result.
	next() reply
	// awaitKeepAlive returns when the server shows that it is still there.
	awaitKeepAlive()
	// end reads until the connection ends, and returns the server's last word.
	end() string
}

// eachTransport runs a test with each way to subscribe.
func eachTransport(t *testing.T, test func(t *testing.T, subscribe func(c client, query string) subscriber)) {
	t.Helper()
	for _, protocol := range []string{currentProtocol, legacyProtocol} {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			test(t, func(c client, query string) subscriber { return c.connect(protocol).subscribe("1", query) })
		})
	}
	t.Run("sse", func(t *testing.T) {
		t.Parallel()
		test(t, func(c client, query string) subscriber { return c.listen(query) })
	})
}

type socket struct {
	*websocket.Conn
	t *testing.T
}

// dial opens a websocket, or returns the status that refused it.
func (c client) dial(protocol string) (socket, int) {
	c.t.Helper()
	header := c.header.Clone()
	header.Del("Authorization")
	dialer := websocket.Dialer{Subprotocols: []string{protocol}}
	conn, response, err := dialer.DialContext(c.t.Context(), "ws"+strings.TrimPrefix(c.url, "http")+"/graphql", header)
	if response == nil {
		c.t.Fatal(err)
	}
	defer response.Body.Close()
	if err == nil {
		c.t.Cleanup(func() { _ = conn.Close() })
	}
	return socket{conn, c.t}, response.StatusCode
}

// begin sends connection_init, with the Authorization header in its payload.
func (c client) begin(protocol string) socket {
	c.t.Helper()
	s, status := c.dial(protocol)
	if status != http.StatusSwitchingProtocols || s.Subprotocol() != protocol {
		c.t.Fatalf("the handshake gave %d", status)
	}
	payload := object{}
	for _, value := range c.header.Values("Authorization") {
		payload["Authorization"] = value
	}
	s.send(object{"type": "connection_init", "payload": payload})
	return s
}

func (c client) connect(protocol string) socket {
	c.t.Helper()
	s := c.begin(protocol)
	s.await("connection_ack")
	return s
}

func (s socket) send(message object) {
	s.t.Helper()
	if err := s.WriteJSON(message); err != nil {
		s.t.Fatal(err)
	}
}

func (s socket) subscribe(id, query string) socket {
	s.t.Helper()
	kind := map[string]string{currentProtocol: "subscribe", legacyProtocol: "start"}[s.Subprotocol()]
	s.send(object{"type": kind, "id": id, "payload": object{"query": query}})
	return s
}

func (s socket) read() (reply, error) {
	_ = s.SetReadDeadline(time.Now().Add(patience))
	_, text, err := s.ReadMessage()
	message := reply{t: s.t, body: string(text)}
	if kind, _ := message.find("type"); kind == "ping" {
		_ = s.WriteJSON(object{"type": "pong"}) // the next read shows a failure
	}
	return message, err
}

func (s socket) await(kinds ...string) reply {
	s.t.Helper()
	for {
		message, err := s.read()
		if err != nil {
			s.t.Fatalf("waiting for %v: %v", kinds, err)
		}
		if kind := message.at("type"); slices.Contains(kinds, kind) {
			return message
		} else if kind != "ka" && kind != "ping" && kind != "complete" {
			s.t.Fatalf("waiting for %v, got %s", kinds, message.body)
		}
	}
}

func (s socket) next() reply {
	s.t.Helper()
	var message struct{ Payload json.RawMessage }
	if err := json.Unmarshal([]byte(s.await("next", "data").body), &message); err != nil {
		s.t.Fatal(err)
	}
	return reply{t: s.t, body: string(message.Payload)}
}

func (s socket) awaitKeepAlive() {
	s.await("ping", "ka")
	if s.Subprotocol() == legacyProtocol { // Its first comes with the ack.
		s.await("ka")
	}
}

func (s socket) end() string {
	s.t.Helper()
	for {
		_, err := s.read()
		if closed, ok := errors.AsType[*websocket.CloseError](err); ok {
			return closed.Error()
		} else if err != nil {
			s.t.Fatalf("waiting for the server to close: %v", err)
		}
	}
}

type eventSource struct {
	*bufio.Scanner
	t *testing.T
}

func (c client) listen(query string) eventSource {
	c.t.Helper()
	response := c.with("Accept", "text/event-stream").open(http.MethodPost, "/graphql", encode(object{"query": query})) //nolint:bodyclose // open sees to it
	if kind := response.Header.Get("Content-Type"); !strings.HasPrefix(kind, "text/event-stream") {
		c.t.Fatalf("got %d, %s", response.StatusCode, kind)
	}
	return eventSource{bufio.NewScanner(response.Body), c.t}
}

func (s eventSource) await(prefix string) string {
	s.t.Helper()
	for s.Scan() {
		if rest, ok := strings.CutPrefix(s.Text(), prefix); ok {
			return rest
		}
	}
	s.t.Fatalf("the stream ended before %q: %v", prefix, s.Err())
	return ""
}

func (s eventSource) next() reply { return reply{t: s.t, body: s.await("data: ")} }

// awaitKeepAlive waits for two, as the stream opens with one.
func (s eventSource) awaitKeepAlive() {
	s.await(":")
	s.await(":")
}

func (s eventSource) end() string {
	s.t.Helper()
	var rest strings.Builder
	for s.Scan() {
		rest.WriteString(s.Text() + "\n")
	}
	if s.Err() != nil {
		s.t.Fatalf("waiting for the server to close: %v", s.Err())
	}
	return rest.String()
}
