package server_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"agentboard/cmd/internal/serve/server"
	"agentboard/cmd/internal/testkit/servertest"
)

func changesSince(cursor string) string {
	return fmt.Sprintf(`subscription { cardChanged(since: %q) { cursor cardId card { title } } }`, cursor)
}

func changesFromNow(c client) string { return changesSince(c.query(`{ cursor }`).at("data.cursor")) }

func mentions(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in %q", part, text)
		}
	}
}

func TestSubscriberSeesEventsInOrderAndResumesAfterARestart(t *testing.T) {
	t.Parallel()
	eachTransport(t, func(t *testing.T, subscribe func(client, string) subscriber) { //nolint:thelper // a test's body
		s := servertest.Start(t)
		c := owner(t, s)
		stream := subscribe(c, changesFromNow(c))
		var ids []string
		for i := range 20 {
			ids = append(ids, c.createCard(fmt.Sprint("card ", i)))
		}
		var cursor string
		for i, id := range ids[:15] {
			cursor = stream.next().is("data.cardChanged.cardId", id).is("data.cardChanged.card.title", fmt.Sprint("card ", i)).at("data.cardChanged.cursor")
		}

		s.Restart()
		if last := stream.end(); strings.Contains(last, "complete") || strings.Contains(last, "close 1000") {
			t.Errorf("a shutdown ended the stream as if it were finished: %s", last)
		}
		ids = append(ids, c.createCard("after the restart"))
		stream = subscribe(c, changesSince(cursor))
		for _, id := range ids[15:] {
			stream.next().is("data.cardChanged.cardId", id)
		}
	})
}

func TestRevokingATokenEndsItsStreams(t *testing.T) {
	t.Parallel()
	eachTransport(t, func(t *testing.T, subscribe func(client, string) subscriber) { //nolint:thelper // a test's body
		c := owner(t, servertest.Start(t))
		secret, id := c.addMember("ada", "codex")
		stream := subscribe(c.bearer(secret), changesFromNow(c))
		card := c.createCard("seen")
		stream.next().is("data.cardChanged.cardId", card)

		c.mutate("tokenRevoke", object{"id": id}, "token { id }").ok()
		c.createCard("too late")
		last := stream.end()
		mentions(t, last, "UNAUTHENTICATED")
		if strings.Contains(last, "too late") {
			t.Errorf("a revoked token read a card: %s", last)
		}
	})
}

func TestIdleStreamsCarryKeepAlives(t *testing.T) {
	t.Parallel()
	eachTransport(t, func(t *testing.T, subscribe func(client, string) subscriber) { //nolint:thelper // a test's body
		c := owner(t, servertest.Start(t, func(config *server.Config) { config.KeepAlive = 5 * time.Second }))
		subscribe(c, changesFromNow(c)).awaitKeepAlive()
	})
}

func TestWebsocketNeedsAGoodCredential(t *testing.T) {
	t.Parallel()
	nobody := anonymous(t, servertest.Start(t))
	for _, c := range []client{nobody, nobody.bearer(""), nobody.bearer("wrong")} {
		for _, protocol := range []string{currentProtocol, legacyProtocol} {
			mentions(t, c.begin(protocol).end(), "close 4403", "UNAUTHENTICATED")
		}
	}
}

func TestWebsocketRefusesBadMessages(t *testing.T) {
	t.Parallel()
	c := owner(t, servertest.Start(t))
	for code, message := range map[string]string{"close 1007": "{\"type\": \"\xff\"}", "close 1009": strings.Repeat(" ", 1<<20+1)} {
		s := c.connect(currentProtocol)
		_ = s.WriteMessage(websocket.TextMessage, []byte(message)) // the server may hang up first
		mentions(t, s.end(), code)
	}
}

func TestStreamsAreLimitedPerMember(t *testing.T) {
	t.Parallel()
	c := owner(t, servertest.Start(t, func(config *server.Config) { config.MaxStreamsPerMember = 2 }))
	query := changesFromNow(c)
	first := c.connect(currentProtocol)
	c.listen(query)

	mentions(t, c.begin(currentProtocol).end(), "close 1013", "RATE_LIMITED")
	events := c.with("Accept", "text/event-stream")
	events.query(query).hasStatus(http.StatusTooManyRequests).refused("RATE_LIMITED", "2 streams")
	c.get("/api/board/events").hasStatus(http.StatusTooManyRequests).is("error.code", "RATE_LIMITED")
	secret, _ := c.addMember("ada", "codex")
	c.bearer(secret).connect(currentProtocol)

	_ = first.Close()
	eventually(t, "the closed stream's place", func() bool {
		message, _ := c.begin(currentProtocol).read()
		return strings.Contains(message.body, "connection_ack")
	})
}

func TestOperationsAreLimitedPerConnection(t *testing.T) {
	t.Parallel()
	c := owner(t, servertest.Start(t, func(config *server.Config) { config.MaxOperationsPerConnection = 1 }))
	query := changesFromNow(c)
	s := c.connect(currentProtocol).subscribe("1", query)
	card := c.createCard("seen")
	s.next().is("data.cardChanged.cardId", card)

	s.subscribe("2", query).next().refused("RATE_LIMITED")
	s.send(object{"type": "complete", "id": "1"})
	attempt := 2
	eventually(t, "the completed operation's place", func() bool {
		attempt++
		_, admitted := s.subscribe(fmt.Sprint(attempt), query).next().find("data.cardChanged")
		return admitted
	})
}
