package resolvers_test

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/99designs/gqlgen/graphql/handler/transport"
	"github.com/jackc/pgx/v5"
	"go.uber.org/goleak"

	"agentboard/resolvers"
	"agentboard/store"
	"agentboard/store/storetest"
)

func TestMain(m *testing.M) {
	code := m.Run()
	if err := storetest.Stop(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	if err := goleak.Find(); code == 0 && err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

const patience = time.Minute

// statements records what a store sends, less the lines that set the caller.
type statements struct {
	mu   sync.Mutex
	sent []*pgx.QueuedQuery
}

func (*statements) TraceQueryStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryStartData) context.Context {
	return ctx
}
func (*statements) TraceQueryEnd(context.Context, *pgx.Conn, pgx.TraceQueryEndData)     {}
func (*statements) TraceBatchQuery(context.Context, *pgx.Conn, pgx.TraceBatchQueryData) {}
func (*statements) TraceBatchEnd(context.Context, *pgx.Conn, pgx.TraceBatchEndData)     {}

func (s *statements) TraceBatchStart(ctx context.Context, _ *pgx.Conn, data pgx.TraceBatchStartData) context.Context {
	s.mu.Lock()
	defer s.mu.Unlock()
	last := data.Batch.QueuedQueries[data.Batch.Len()-1]
	s.sent = append(s.sent, &pgx.QueuedQuery{SQL: last.SQL, Arguments: slices.Clone(last.Arguments)})
	return ctx
}

func (s *statements) count(match func(sql string) bool) (n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, statement := range s.sent {
		if match(statement.SQL) {
			n++
		}
	}
	return n
}

// take returns what was sent for requests since it was last called.
func (s *statements) take() []*pgx.QueuedQuery {
	s.mu.Lock()
	defer s.mu.Unlock()
	sent := s.sent
	s.sent = nil
	return slices.DeleteFunc(sent, func(q *pgx.QueuedQuery) bool { return strings.Contains(q.SQL, "board_private.") })
}

// ofCallers counts the statements sent for requests, and not for the replica's own work.
func (s *statements) ofCallers() int {
	return s.count(func(sql string) bool { return !strings.Contains(sql, "board_private.") })
}

// claims counts the calls of board_card_claim, alone or in groups.
func (s *statements) claims() int {
	alone := s.naming("board_card_claim")
	s.mu.Lock()
	defer s.mu.Unlock()
	grouped := 0
	for _, statement := range s.sent {
		if strings.Contains(statement.SQL, "claim_group(") {
			grouped += len(statement.Arguments[0].([]string))
		}
	}
	return alone + grouped
}

func (s *statements) naming(function string) int {
	return s.count(func(sql string) bool { return strings.Contains(sql, function+"(") })
}

// replica is one server's store and schema, on a real database.
type replica struct {
	t          *testing.T
	database   string
	url        string
	store      *store.Store
	statements *statements
}

func newBoard(t *testing.T) (*replica, member) {
	t.Helper()
	r := newReplica(t, storetest.Database(t))
	token, err := r.store.Bootstrap(t.Context(), "owner")
	if err != nil {
		t.Fatal(err)
	}
	return r, member{r, token}
}

func newReplica(t *testing.T, database string) *replica {
	t.Helper()
	r := &replica{t: t, database: database, statements: &statements{}}
	log := slog.New(slog.NewTextHandler(t.Output(), nil))
	var err error
	r.store, err = store.Open(t.Context(), store.Config{URL: database, Logger: log, Tracer: r.statements})
	if err != nil {
		t.Fatal(err)
	}
	schema := resolvers.NewServer(resolvers.Config{Store: r.store, Logger: log})
	schema.AddTransport(transport.SSE{})
	schema.AddTransport(transport.POST{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		schema.ServeHTTP(w, req.WithContext(store.WithCredential(req.Context(), store.Credential{Token: req.Header.Get("Token")})))
	}))
	r.url = server.URL
	var running sync.WaitGroup
	running.Go(func() { r.store.Run(t.Context()) })
	t.Cleanup(func() {
		server.Close()
		running.Wait()
		r.store.Close()
	})
	return r
}

type member struct {
	*replica
	token string
}

// answer is a GraphQL response.
type answer struct {
	raw    string
	Data   any
	Errors []struct {
		Message    string
		Extensions struct {
			Code, Field string
			Cards       []string
		}
	}
}

func parseAnswer(raw []byte) (a answer, err error) {
	a.raw = string(raw)
	err = json.Unmarshal(raw, &a)
	return a, err
}

func (a answer) code() string {
	if len(a.Errors) == 0 {
		return ""
	}
	return a.Errors[0].Extensions.Code
}

// all returns the values at a dotted path, going into every item of a list on the way.
func (a answer) all(path string) []string {
	var found []string
	var walk func(value any, steps []string)
	walk = func(value any, steps []string) {
		switch v := value.(type) {
		case nil:
		case []any:
			for _, item := range v {
				walk(item, steps)
			}
		case map[string]any:
			walk(v[steps[0]], steps[1:])
		default:
			found = append(found, fmt.Sprint(v))
		}
	}
	walk(a.Data, strings.Split(path, "."))
	return found
}

// list returns each object at a dotted path as an answer of its own.
func (a answer) list(path string) []answer {
	found := []any{a.Data}
	for step := range strings.SplitSeq(path, ".") {
		var next []any
		for _, object := range found {
			if items, ok := object.(map[string]any)[step].([]any); ok {
				next = append(next, items...)
			} else if value := object.(map[string]any)[step]; value != nil {
				next = append(next, value)
			}
		}
		found = next
	}
	parts := make([]answer, len(found))
	for i, object := range found {
		parts[i].Data = object
	}
	return parts
}

func (a answer) at(path string) string { return strings.Join(a.all(path), ",") }

func (m member) post(accept, query string) (*http.Response, error) {
	body, _ := json.Marshal(map[string]string{"query": query})
	req, err := http.NewRequestWithContext(m.t.Context(), http.MethodPost, m.url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {accept}, "Token": {m.token}}
	return http.DefaultClient.Do(req)
}

// try may be called from any goroutine.
func (m member) try(format string, args ...any) answer {
	response, err := m.post("application/json", fmt.Sprintf(format, args...))
	if err != nil {
		return answer{raw: err.Error()}
	}
	defer response.Body.Close()
	var raw bytes.Buffer
	_, _ = raw.ReadFrom(response.Body)
	a, _ := parseAnswer(raw.Bytes())
	return a
}

func (m member) do(format string, args ...any) answer {
	m.t.Helper()
	a := m.try(format, args...)
	if a.Data == nil || len(a.Errors) > 0 {
		m.t.Fatalf("%s\n→ %s", fmt.Sprintf(format, args...), a.raw)
	}
	return a
}

func (m member) create(fields string, args ...any) string {
	m.t.Helper()
	return m.do(`mutation { cardCreate(input: {%s}) { card { id } } }`, fmt.Sprintf(fields, args...)).at("cardCreate.card.id")
}

func (m member) add(name, fields string) member {
	m.t.Helper()
	return member{m.replica, m.do(`mutation { memberCreate(input: {name: %q, %s}) { __typename }
		tokenCreate(input: {member: %[1]q}) { secret } }`, name, fields).at("tokenCreate.secret")}
}

// stream is an open subscription.
type stream struct {
	t       *testing.T
	results chan answer
}

func (m member) subscribe(format string, args ...any) stream {
	m.t.Helper()
	response, err := m.post("text/event-stream", fmt.Sprintf(format, args...)) //nolint:bodyclose // the reader closes it
	if err != nil {
		m.t.Fatal(err)
	}
	s := stream{m.t, make(chan answer, 1000)}
	go func() {
		defer response.Body.Close()
		defer close(s.results)
		lines := bufio.NewScanner(response.Body)
		for lines.Scan() {
			if data, ok := strings.CutPrefix(lines.Text(), "data: "); ok {
				a, _ := parseAnswer([]byte(data))
				s.results <- a
			}
		}
		_ = lines.Err() // the test's end closes the connection
	}()
	return s
}

func (s stream) next() answer {
	s.t.Helper()
	select {
	case a, open := <-s.results:
		if !open {
			s.t.Fatal("the stream ended")
		}
		return a
	case <-time.After(patience):
		s.t.Fatal("the stream stayed silent")
		return answer{}
	}
}

func equal(t *testing.T, what string, got any, want string) {
	t.Helper()
	if fmt.Sprint(got) != want {
		t.Errorf("%s: got %v, want %s", what, got, want)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never: %s", what)
		}
	}
}
