package server_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"agentboard/cmd/internal/testkit/servertest"
	"agentboard/store/storetest"
)

// patience bounds every wait. It is long so that a loaded machine passes.
const patience = time.Minute

func TestMain(m *testing.M) {
	goleak.VerifyTestMain(mainThenStop{m})
}

type mainThenStop struct{ *testing.M }

func (m mainThenStop) Run() int {
	code := m.M.Run()
	if err := storetest.Stop(); err != nil {
		fmt.Println("stop PostgreSQL:", err)
		return 1
	}
	return code
}

// object is decoded JSON.
type object = map[string]any

// client makes HTTP requests with a fixed set of headers.
type client struct {
	t      *testing.T
	url    string
	header http.Header
	http   *http.Client
}

func anonymous(t *testing.T, s *servertest.Server) client {
	t.Helper()
	header := http.Header{"Content-Type": {"application/json"}}
	return client{t, s.URL, header, &http.Client{Timeout: patience, Transport: &http.Transport{DisableKeepAlives: true}}}
}

func owner(t *testing.T, s *servertest.Server) client {
	t.Helper()
	return anonymous(t, s).bearer(s.OwnerToken)
}

func (c client) with(name, value string) client {
	c.header = c.header.Clone()
	c.header.Set(name, value)
	return c
}

func (c client) bearer(token string) client { return c.with("Authorization", "Bearer "+token) }

// open returns a response whose body is closed when the test ends.
func (c client) open(method, path, body string) *http.Response {
	c.t.Helper()
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.url+path, strings.NewReader(body))
	if err != nil {
		c.t.Fatal(err)
	}
	request.Header = c.header
	response, err := c.http.Do(request)
	if err != nil {
		c.t.Fatal(err)
	}
	c.t.Cleanup(func() { _ = response.Body.Close() })
	return response
}

func (c client) send(method, path, body string) reply {
	c.t.Helper()
	response := c.open(method, path, body)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		c.t.Fatal(err)
	}
	return reply{t: c.t, status: response.StatusCode, header: response.Header, body: string(text)}
}

func (c client) get(path string) reply {
	c.t.Helper()
	return c.send(http.MethodGet, path, "")
}

func (c client) query(query string) reply {
	c.t.Helper()
	return c.send(http.MethodPost, "/graphql", encode(object{"query": query}))
}

// mutate calls a mutation with its usual input type.
func (c client) mutate(field string, input object, selection string) reply {
	c.t.Helper()
	inputType := strings.ToUpper(field[:1]) + field[1:] + "Input"
	query := fmt.Sprintf("mutation($input: %s!) { %s(input: $input) { %s } }", inputType, field, selection)
	return c.send(http.MethodPost, "/graphql", encode(object{"query": query, "variables": object{"input": input}}))
}

func (c client) createCard(title string) string {
	c.t.Helper()
	return c.mutate("cardCreate", object{"title": title}, "card { id }").at("data.cardCreate.card.id")
}

// addMember returns a token of the new member, and that token's id.
func (c client) addMember(name, runtime string) (secret, id string) {
	c.t.Helper()
	c.mutate("memberCreate", object{"name": name, "runtime": runtime}, "member { name }").ok()
	token := c.mutate("tokenCreate", object{"member": name}, "secret token { id }")
	return token.at("data.tokenCreate.secret"), token.at("data.tokenCreate.token.id")
}

func encode(value object) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}

// reply is an HTTP response, or one message of a stream.
type reply struct {
	t      *testing.T
	status int
	header http.Header
	body   string
}

// find follows a dotted path, taking the first element of each list.
func (r reply) find(path string) (string, bool) {
	var value any
	if json.Unmarshal([]byte(r.body), &value) != nil {
		return "", false
	}
	for key := range strings.SplitSeq(path, ".") {
		if list, ok := value.([]any); ok && len(list) > 0 {
			value = list[0]
		}
		fields, _ := value.(object)
		value = fields[key]
	}
	return fmt.Sprint(value), value != nil
}

func (r reply) at(path string) string {
	r.t.Helper()
	value, found := r.find(path)
	if !found {
		r.t.Fatalf("no %s in %d %s", path, r.status, r.body)
	}
	return value
}

func (r reply) is(path, want string) reply {
	r.t.Helper()
	if got := r.at(path); got != want {
		r.t.Fatalf("%s is %q, want %q, in %s", path, got, want, r.body)
	}
	return r
}

func (r reply) ok() reply {
	r.t.Helper()
	if _, failed := r.find("errors"); failed {
		r.t.Fatalf("failed: %s", r.body)
	}
	return r.hasStatus(http.StatusOK)
}

func (r reply) hasStatus(want int) reply {
	r.t.Helper()
	if r.status != want {
		r.t.Fatalf("status %d, want %d: %s", r.status, want, r.body)
	}
	return r
}

// refused checks the error's code, and that its message names the cause.
func (r reply) refused(code string, cause ...string) reply {
	r.t.Helper()
	message := r.is("errors.extensions.code", code).at("errors.message")
	for _, part := range cause {
		if !strings.Contains(message, part) {
			r.t.Fatalf("%q does not mention %q", message, part)
		}
	}
	return r
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting for %s", what)
		}
	}
}
