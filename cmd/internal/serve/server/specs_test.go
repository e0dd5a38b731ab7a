package server_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"testing"

	"github.com/gorilla/websocket"

	"agentboard/cmd/internal/serve/server"
	"agentboard/cmd/internal/testkit/servertest"
)

func TestAWebsocketClosesWithTheCodeThatItsProtocolDefines(t *testing.T) {
	t.Parallel()
	c := owner(t, servertest.Start(t))
	const follow = `subscription { cardChanged { kind } }`
	fresh := func(protocol string) socket {
		s, _ := c.dial(protocol)
		return s
	}
	sent := func(s socket, text string) socket {
		if err := s.WriteMessage(websocket.TextMessage, []byte(text)); err != nil {
			t.Fatal(err)
		}
		return s
	}
	for _, test := range []struct {
		code string
		s    socket
	}{
		{"4400", sent(c.connect(currentProtocol), `nonsense`)},
		{"4400", sent(c.connect(currentProtocol), `{"type": "next", "id": "1"}`)},
		{"4400", sent(c.connect(currentProtocol), `{"type": "subscribe", "payload": {"query": "{ cursor }"}}`)},
		{"4400", sent(fresh(currentProtocol), `{"type": "connection_init", "payload": 1}`)},
		{"4401", fresh(currentProtocol).subscribe("1", follow)},
		{"4403", c.bearer("bt_wrong").begin(currentProtocol)},
		{"4406", fresh("chat")},
		{"4409", c.connect(currentProtocol).subscribe("1", follow).subscribe("1", follow)},
		{"4429", sent(c.connect(currentProtocol), `{"type": "connection_init"}`)},
		{"4408", fresh(currentProtocol)},
	} {
		mentions(t, test.s.end(), "close "+test.code)
	}

	early := sent(fresh(currentProtocol), `{"type": "ping"}`)
	early.await("pong")
	early.send(object{"type": "connection_init", "payload": object{"Authorization": c.header.Get("Authorization")}})
	early.await("connection_ack")
	early.subscribe("1", `{ nothing }`).await("error", "next")
	for i := range 2 {
		early.subscribe(fmt.Sprint("q", i), `{ me { name } }`).next().is("data.me.name", "owner")
	}
}

func TestAPersistedQueryNeedsACredentialLikeAnyOther(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	const query = `{ __typename }`
	hashed := object{"persistedQuery": object{"version": 1, "sha256Hash": fmt.Sprintf("%x", sha256.Sum256([]byte(query)))}}
	post := func(c client, text string) reply {
		return c.with("Content-Type", "application/json").with("Accept", "application/graphql-response+json").
			send(http.MethodPost, "/graphql", encode(object{"query": text, "extensions": hashed}))
	}
	post(anonymous(t, s), "").hasStatus(http.StatusOK).is("errors.message", "PersistedQueryNotFound")
	post(owner(t, s), "{ cursor }").refused("INVALID", "hash")
	post(owner(t, s), query).is("data.__typename", "Query")
	post(owner(t, s), "").is("data.__typename", "Query")
	post(anonymous(t, s), "").refused("UNAUTHENTICATED")
}

func TestOtherOriginsGetTheHeadersThatTheyNeedAndNoMCP(t *testing.T) {
	t.Parallel()
	const listed = "https://app.example.com"
	s := servertest.Start(t, func(config *server.Config) { config.CORSOrigins = []string{listed} })
	c := owner(t, s).with("Content-Type", "application/json").with("Accept", "application/json, text/event-stream")
	mentions(t, c.with("Origin", listed).query(`{ cursor }`).header.Get("Access-Control-Expose-Headers"), "Retry-After", "Content-Disposition")
	for origin, status := range map[string]int{listed: http.StatusOK, s.URL: http.StatusOK, "https://other.example.com": http.StatusForbidden, "null": http.StatusForbidden} {
		c.with("Origin", origin).send(http.MethodPost, "/mcp", `{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}`).hasStatus(status)
	}
	for _, path := range []string{"oauth-authorization-server", "oauth-protected-resource/mcp", ""} {
		anonymous(t, s).get("/.well-known/" + path).hasStatus(http.StatusNotFound)
	}
}
