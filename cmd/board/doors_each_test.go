package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agentboard/cmd/internal/cli"
	"agentboard/store/fault"
	"agentboard/store/storetest"
)

// door makes a step's call, and returns the code of its refusal, if any.
type door func(step) fault.Code

var doors = []struct {
	name string
	open func(*testing.T, world) door
}{
	{"GraphQL", graphQLDoor},
	{"the CLI and a server", func(t *testing.T, w world) door {
		t.Helper()
		return cliDoor(t, func(as string) map[string]string {
			return map[string]string{"BOARD_URL": w.URL, "BOARD_TOKEN": w.tokens[as]}
		})
	}},
	{"the CLI and a database", func(t *testing.T, w world) door {
		t.Helper()
		w.Stop()
		login := storetest.Login(t, w.DatabaseURL, "sb_org")
		return cliDoor(t, func(as string) map[string]string { return map[string]string{"SB_ORG_DB_URL": login, "ORG_AGENT": as} })
	}},
	{"SQL with a token", func(t *testing.T, w world) door {
		t.Helper()
		return sqlDoor(t, storetest.Login(t, w.DatabaseURL, "board_agent"), "org.token", func(as string) string { return w.tokens[as] })
	}},
	{"SQL with a name", func(t *testing.T, w world) door {
		t.Helper()
		return sqlDoor(t, storetest.Login(t, w.DatabaseURL, "sb_org"), "org.agent", func(as string) string { return as })
	}},
	{"MCP", mcpDoor},
	{"the JSON routes", routesDoor},
}

func graphQLDoor(t *testing.T, w world) door {
	t.Helper()
	camel := strings.NewReplacer("_o", "O", "_n", "N", "_k", "K")
	enum := func(word string) string { return strings.ToUpper(strings.ReplaceAll(word, "-", "_")) }
	return func(s step) fault.Code {
		a := s.args
		a.Kind, a.Status, a.Outcome, a.BlockKind = enum(a.Kind), enum(a.Status), enum(a.Outcome), enum(a.BlockKind)
		input := map[string]json.RawMessage{}
		for name, value := range a.fields(t) {
			input[camel.Replace(name)] = value
		}
		verb := strings.ToUpper(s.verb[:1]) + s.verb[1:]
		request := fmt.Sprintf(`{"query": "mutation($input: Card%[1]sInput!) { answer: card%[1]s(input: $input) { __typename } }",
			"variables": {"input": %s}}`, verb, marshal(t, input))
		_, body := send(t, http.MethodPost, w.URL+"/graphql", w.tokens[s.as], request)
		var answer struct {
			Data   struct{ Answer *struct{} }
			Errors []struct{ Extensions struct{ Code fault.Code } }
		}
		must(t, json.Unmarshal([]byte(body), &answer))
		switch {
		case len(answer.Errors) > 0:
			return answer.Errors[0].Extensions.Code
		case answer.Data.Answer == nil:
			return nothing
		}
		return ""
	}
}

func routesDoor(t *testing.T, w world) door {
	t.Helper()
	return func(s step) fault.Code {
		path := cmp.Or(map[string]string{"create": "cards", "claim": "claim"}[s.verb], "cards/"+s.args.Card+"/"+s.verb)
		s.args.Card = ""
		status, body := send(t, http.MethodPost, w.URL+"/api/board/"+path, w.tokens[s.as], string(marshal(t, s.args)))
		switch status {
		case http.StatusOK:
			return ""
		case http.StatusNoContent:
			return nothing
		}
		code := errorCode(t, body)
		if status != code.HTTPStatus() {
			t.Errorf("%s came with HTTP %d", code, status)
		}
		return code
	}
}

func send(t *testing.T, method, url, token, body string) (int, string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	must(t, err)
	request.Header.Set("Content-Type", "application/json")
	response, err := bearer(token).RoundTrip(request)
	must(t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	must(t, err)
	return response.StatusCode, string(answer)
}

type bearer string

func (token bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(token))
	r.Close = true // An idle connection would hold up the server's shutdown.
	return http.DefaultTransport.RoundTrip(r)
}

func errorCode(t *testing.T, text string) fault.Code {
	t.Helper()
	var refusal struct{ Error struct{ Code fault.Code } }
	if err := json.Unmarshal([]byte(text), &refusal); err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return refusal.Error.Code
}

func cliDoor(t *testing.T, env func(as string) map[string]string) door {
	t.Helper()
	return func(s step) fault.Code {
		exit, _, stderr := runCLI(t, env(s.as), commandLine(s))
		switch exit {
		case 0:
			return ""
		case 3:
			return nothing
		}
		code := errorCode(t, stderr)
		if exit != code.ExitCode() {
			t.Errorf("%s came with exit code %d", code, exit)
		}
		return code
	}
}

func commandLine(s step) []string {
	a := s.args
	number := func(n int) string { return strings.TrimPrefix(strconv.Itoa(n), "0") }
	flags := map[string]string{
		"board": a.Board, "project": a.Project, "kind": a.Kind, "priority": number(a.Priority), "runtime": a.Runtime,
		"after": a.DependsOn + strings.Join(a.Deps, ","), "run": number(a.Run), "tokens": number(a.Tokens), "blocked": a.BlockKind,
	}
	switch {
	case s.verb == "create":
		flags["to"], flags["body"], a.Assignee, a.Body = a.Assignee, a.Body, "", ""
	case a.Outcome == "done":
		flags["done"], a.Result = a.Result, ""
	case a.ShipNow:
		flags["ship-now"] = "true"
	}
	line := []string{s.verb, "--json"}
	for _, positional := range []string{a.Card, a.Title, a.Body, a.Assignee, a.Status, a.Note, a.Result} {
		if positional != "" {
			line = append(line, positional)
		}
	}
	for name, value := range flags {
		if value != "" {
			line = append(line, "--"+name+"="+value)
		}
	}
	return line
}

func runCLI(t *testing.T, env map[string]string, args []string) (code int, stdout, stderr string) {
	t.Helper()
	var out, errOut bytes.Buffer
	app := cli.App{In: strings.NewReader(""), Out: &out, Err: &errOut, LookupEnv: func(name string) (string, bool) {
		value, ok := env[name]
		return value, ok
	}}
	return app.Run(t.Context(), args), out.String(), errOut.String()
}

func sqlDoor(t *testing.T, login, setting string, credential func(as string) string) door {
	t.Helper()
	conn := storetest.Connect(t, login)
	return func(s step) fault.Code {
		_, err := conn.Exec(t.Context(), `SELECT set_config($1, $2, false)`, setting, credential(s.as))
		must(t, err)
		// Each value is a literal of no stated type, as a person would write it in psql.
		var named []string
		for name, value := range s.args.fields(t) {
			text := strings.NewReplacer("[", "{", "]", "}").Replace(string(value))
			if value[0] == '"' {
				must(t, json.Unmarshal(value, &text))
			}
			named = append(named, name+" => '"+strings.ReplaceAll(text, "'", "''")+"'")
		}
		done, err := conn.Exec(t.Context(), "SELECT * FROM board_card_"+s.verb+"("+strings.Join(named, ", ")+")", pgx.QueryExecModeSimpleProtocol)
		switch {
		case err != nil:
			return fault.From(err).Code
		case done.RowsAffected() == 0:
			return nothing
		}
		return ""
	}
}

func mcpDoor(t *testing.T, w world) door {
	t.Helper()
	return func(s step) fault.Code {
		address := w.URL + "/mcp?tools=all"
		if status, body := send(t, http.MethodPost, address, w.tokens[s.as], "{}"); status == http.StatusUnauthorized {
			return errorCode(t, body)
		}
		args := s.args.fields(t)
		tool := "card_" + cmp.Or(map[string]string{"done": "complete", "blocked": "block"}[s.args.Outcome], s.verb)
		delete(args, "outcome")
		if tool == "card_block" {
			args = map[string]json.RawMessage{"card": args["card"], "kind": args["block_kind"], "reason": args["result"]}
		}
		text, refused := callTool(t, connectMCP(t, address, w.tokens[s.as]), tool, string(marshal(t, args)))
		switch code, _, _ := strings.Cut(text, ":"); {
		case refused:
			return fault.Code(code)
		case text == "Nothing to claim.":
			return nothing
		}
		return ""
	}
}

func connectMCP(t *testing.T, address, token string) *sdk.ClientSession {
	t.Helper()
	transport := &sdk.StreamableClientTransport{Endpoint: address, HTTPClient: &http.Client{Transport: bearer(token)}}
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
	must(t, err)
	t.Cleanup(func() { _ = session.Close() })
	return session
}

func callTool(t *testing.T, session *sdk.ClientSession, name, args string) (text string, refused bool) {
	t.Helper()
	result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: name, Arguments: json.RawMessage(args)})
	must(t, err)
	return result.Content[0].(*sdk.TextContent).Text, result.IsError
}
