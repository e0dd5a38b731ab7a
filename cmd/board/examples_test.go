package main

import (
	"bufio"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/parser"
)

var graphQLBlock = regexp.MustCompile("(?s)```graphql\n(.*?)```")

// TestTheGraphQLExamplesRun runs each operation of the manual and of GraphiQL, with the variables that a reader would have by then.
func TestTheGraphQLExamplesRun(t *testing.T) {
	t.Parallel()
	var manual strings.Builder
	for _, block := range graphQLBlock.FindAllStringSubmatch(readText(t, "../../docs/api.md"), -1) {
		manual.WriteString(block[1])
	}
	for name, text := range map[string]string{"api.md": manual.String(), "GraphiQL": readText(t, "../../web/src/graphiql/examples.gql")} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.board(t, "feature", "create", "shop", "cart")
			w.board(t, "label", "create", "main", "bug")
			create := func(args ...string) string {
				return strings.Fields(w.board(t, append([]string{"create", "A card", "--feature", "cart"}, args...)...))[0]
			}
			first, second := create("--to", "ada"), create("--to", "ada")
			create("--hold")
			report := map[string]any{"card": second, "run": "2"}
			variables := map[string]any{
				"card": first, "run": "1", "since": "0", "cards": []string{create(), create()}, "runs": []any{report},
				"logs":     []any{map[string]any{"run": "2", "text": "Working"}},
				"finished": []any{map[string]any{"card": second, "run": "2", "outcome": "DONE"}},
				"item":     regexp.MustCompile(`approval:\w+:\d+`).FindString(w.board(t, "inbox", "--json")),
			}
			document, err := parser.ParseQuery(&ast.Source{Input: text})
			must(t, err)
			for _, operation := range document.Operations {
				token := w.OwnerToken
				if regexp.MustCompile(`^(Claim|Heartbeat|Finish)`).MatchString(operation.Name) {
					token = w.tokens["ada"]
				}
				answer := firstResult(t, w, token, map[string]any{"query": text, "operationName": operation.Name, "variables": variables})
				if !strings.HasPrefix(answer, `{"data":{`) || strings.Contains(answer, `"error":{`) {
					t.Errorf("%s: %s", operation.Name, answer)
				}
			}
		})
	}
}

// firstResult runs any operation over server-sent events. The board keeps changing meanwhile, so a subscription has one.
func firstResult(t *testing.T, w world, token string, body map[string]any) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, w.URL+"/graphql", strings.NewReader(string(marshal(t, body))))
	must(t, err)
	request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"text/event-stream"}}
	response, err := (&http.Client{Transport: bearer(token)}).Do(request) //nolint:bodyclose // It is, below.
	must(t, err)
	defer response.Body.Close()
	result := make(chan string, 1)
	go func() {
		defer close(result)
		for lines := bufio.NewScanner(response.Body); lines.Scan(); {
			if data, ok := strings.CutPrefix(lines.Text(), "data: "); ok && json.Valid([]byte(data)) {
				result <- data
				return
			}
		}
	}()
	for {
		select {
		case data := <-result:
			return data
		case <-time.After(200 * time.Millisecond):
			w.board(t, "boards", "edit", "main", "--name", time.Now().String())
		}
	}
}

func readText(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(content)
}
