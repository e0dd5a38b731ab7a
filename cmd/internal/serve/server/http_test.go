package server_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"agentboard/cmd/internal/serve/server"
	"agentboard/cmd/internal/testkit/servertest"
	"agentboard/store/storetest"
)

const whoAmI = `{ me { name } }`

func TestBadCredentialIsRefusedAndNeverTheOwner(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	c, nobody := owner(t, s), anonymous(t, s)
	revoked, revokedID := c.addMember("ada", "codex")
	c.mutate("tokenRevoke", object{"id": revokedID}, "token { id }").ok()
	expired, expiredID := c.addMember("bob", "codex")
	storetest.Exec(t, s.DatabaseURL, `UPDATE board_tokens SET expires_at = now() - interval '1 second' WHERE id::text = $1`, expiredID)

	for _, refused := range []client{
		nobody, nobody.with("Authorization", ""), nobody.bearer(""), nobody.bearer("wrong"), nobody.bearer("\xff"), nobody.bearer(revoked), nobody.bearer(expired),
		nobody.with("Authorization", "Basic "+s.OwnerToken), nobody.with("Cookie", "board_session=wrong"),
	} {
		for _, query := range []string{
			whoAmI, `{ server { version } }`, `{ __schema { types { name } } }`, `{ not valid`,
			`mutation { signInWithLink(input: {secret: "x"}) { __typename } cardCreate(input: {title: "x"}) { __typename } }`,
			`mutation { signIn: cardCreate(input: {title: "x"}) { __typename } }`,
		} {
			answer := refused.query(query).hasStatus(http.StatusUnauthorized).refused("UNAUTHENTICATED")
			mentions(t, answer.header.Get("WWW-Authenticate"), "Bearer")
		}
	}
	nobody.with("Authorization", "bearer  "+s.OwnerToken).query(whoAmI).is("data.me.name", "owner")
}

func TestBadInputNamesItsCauseAndWritesNothing(t *testing.T) {
	t.Parallel()
	c := owner(t, servertest.Start(t))
	create := func(input object) reply { return c.mutate("cardCreate", input, "card { id }") }
	post := func(body string) reply { return c.send(http.MethodPost, "/graphql", body) }
	const mutation = `mutation { cardCreate(input: {title: "x"}) { card { id } } }`

	create(object{"title": "x", "assignee": "nobody-here"}).refused("INVALID", "nobody-here")
	create(object{"title": strings.Repeat("é", 201)}).refused("INVALID", "title", "200")
	create(object{"title": "a\x00b"}).refused("INVALID", "NUL")
	create(object{"title": "x", "body": strings.Repeat("x", 2<<20)}).hasStatus(http.StatusRequestEntityTooLarge).refused("TOO_LARGE", "1 MiB")
	c.query(`{ cards(after: "nonsense") { nodes { id } } }`).refused("INVALID", "cursor")
	c.query(`{ changes(since: "nonsense") { cursor } }`).refused("INVALID", "cursor")
	c.query(`{ card(id: "t_000000") {`+strings.Repeat(`currentRun { card {`, 25)+`id`+strings.Repeat(`}}`, 26)).refused("INVALID", "deep")

	post(strings.Replace(encode(object{"query": mutation}), `\"x\"`, "\\\"\xff\\\"", 1)).hasStatus(http.StatusBadRequest).refused("INVALID", "UTF-8")
	post(``).refused("INVALID", "empty")
	post(`{"query": `).refused("INVALID", "JSON")
	post(`[{"query": "{ cursor }"}]`).refused("INVALID", "one JSON object")
	post(`{"query": 1}`).refused("INVALID", "query", "number")
	post(encode(object{"query": mutation})+"{}").refused("INVALID", "after")
	c.with("Content-Type", "text/plain").query(mutation).hasStatus(http.StatusUnsupportedMediaType).refused("INVALID", "application/json")
	c.get("/graphql?query="+url.QueryEscape(mutation)).hasStatus(http.StatusMethodNotAllowed).refused("INVALID", "POST")
	c.query(`subscription { cardChanged { id } }`).refused("INVALID", "websocket")

	c.query(`{ cards { nodes { id } } }`).is("data.cards.nodes", "[]")
}

func TestFinalReportMayHoldInvalidUTF8(t *testing.T) {
	t.Parallel()
	c := owner(t, servertest.Start(t))
	secret, _ := c.addMember("ada", "codex")
	card := c.mutate("cardCreate", object{"title": "x", "assignee": "ada"}, "card { id }").at("data.cardCreate.card.id")
	body := encode(object{"query": `mutation { cardFinish(input: {card: "` + card + `", outcome: DONE, result: "a_BAD_b"}) { card { result } } }`})
	c.bearer(secret).send(http.MethodPost, "/graphql", strings.Replace(body, "_BAD_", "\xff", 1)).is("data.cardFinish.card.result", "a\ufffdb")
}

func TestQueriesWorkByGetAndAsEvents(t *testing.T) {
	t.Parallel()
	c := owner(t, servertest.Start(t))
	c.get("/graphql?query="+url.QueryEscape(whoAmI)).is("data.me.name", "owner")
	c.send(http.MethodPost, "/graphql", "\ufeff"+encode(object{"query": whoAmI})).is("data.me.name", "owner")
	events := c.listen(whoAmI)
	events.next().is("data.me.name", "owner")
	mentions(t, events.end(), "event: complete\ndata:")
}

func TestOnlyListedOriginsMayCallFromABrowser(t *testing.T) {
	t.Parallel()
	const listed, other = "https://app.example.com", "https://other.example.com"
	closed := owner(t, servertest.Start(t))
	open := owner(t, servertest.Start(t, func(config *server.Config) { config.CORSOrigins = []string{"https://App.example.com:443/"} }))

	for _, test := range []struct {
		c               client
		origin, allowed string
		handshake       int
	}{
		{closed, listed, "", http.StatusForbidden},
		{open, other, "", http.StatusForbidden},
		{open, listed, listed, http.StatusSwitchingProtocols},
	} {
		c := test.c.with("Origin", test.origin)
		preflight := c.with("Access-Control-Request-Method", "POST").with("Access-Control-Request-Headers", "authorization,content-type")
		for _, answer := range []reply{preflight.send(http.MethodOptions, "/graphql", ""), c.query(whoAmI)} {
			if got := answer.header.Get("Access-Control-Allow-Origin"); got != test.allowed || answer.header.Get("Access-Control-Allow-Credentials") != "" {
				t.Errorf("%s got %v", test.origin, answer.header)
			}
		}
		if _, status := c.dial(currentProtocol); status != test.handshake {
			t.Errorf("%s: the handshake gave %d, want %d", test.origin, status, test.handshake)
		}
	}
}
