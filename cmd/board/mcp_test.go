package main

import (
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agentboard/cmd/internal/client"
)

func TestAClaimThatIsCancelledOverHTTPTakesNoCard(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	post := func(message string) string {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, w.URL+"/mcp", strings.NewReader(`{"jsonrpc": "2.0", `+message+`}`))
		request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
		response, err := (&http.Client{Transport: bearer(w.tokens["ada"])}).Do(request)
		if err != nil {
			return err.Error()
		}
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		return string(body)
	}
	answered := make(chan string, 1)
	go func() {
		answered <- post(`"id": 7, "method": "tools/call", "params": {"name": "card_claim", "arguments": {"wait_seconds": 300}}`)
	}()
	// The client keeps its request open, and so only this tells the server. It may come before the call does.
	for len(answered) == 0 {
		post(`"method": "notifications/cancelled", "params": {"requestId": 7}`)
		time.Sleep(50 * time.Millisecond)
	}
	if answer := <-answered; strings.Contains(answer, "Nothing to claim") {
		t.Errorf("the wait ran to its end: %s", answer)
	}
	card := strings.TrimSpace(w.board(t, "create", "Later", "--to", "ada"))
	if runs := w.board(t, "runs", card, "--json"); strings.TrimSpace(runs) != "[]" {
		t.Errorf("the card ran: %s", runs)
	}
}

func TestInsideARunACardMayBeNamedByAnyOfItsNames(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	card := strings.TrimSpace(w.board(t, "create", "Fix the cart", "--to", "ada"))
	claim, err := client.CardClaim(t.Context(), w.client(t, "ada"), client.CardClaimInput{})
	must(t, err)
	session := connectMCP(t, w.URL+"/mcp", claim.CardClaim.RunToken)
	for _, name := range []string{"card", "card_id", "cardId", "id"} {
		if text, refused := callTool(t, session, "card_comment", fmt.Sprintf(`{%q: %q, "body": "Here"}`, name, card)); refused {
			t.Errorf("%s: %s", name, text)
		}
	}
}

func TestAFollowUpTakesItsRunsRepoThroughMCPAndTheJSONRoutes(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.board(t, "create", "Fix the cart", "--to", "ada", "--repo", "shop")
	claim, err := client.CardClaim(t.Context(), w.client(t, "ada"), client.CardClaimInput{})
	must(t, err)
	callTool(t, connectMCP(t, w.URL+"/mcp", claim.CardClaim.RunToken), "card_create", `{"title": "By MCP", "repo": ""}`)
	send(t, http.MethodPost, w.URL+"/api/board/cards", claim.CardClaim.RunToken, `{"title": "By a route"}`)
	if listed := w.board(t, "list", "--repo", "shop"); !strings.Contains(listed, "By MCP") || !strings.Contains(listed, "By a route") {
		t.Errorf("the repo has only:\n%s", listed)
	}
}

func TestCardsFromBoardMCPTakeTheRepoThatItIsRunIn(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.board(t, "repo", "set", "shop")
	command := exec.CommandContext(t.Context(), "sh", "-c", "git init -q && git config board.repo shop && exec board mcp --all-tools")
	command.Dir = t.TempDir()
	command.Env = append(command.Environ(), "BOARD_URL="+w.URL, "BOARD_TOKEN="+w.tokens["ada"])
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), &sdk.CommandTransport{Command: command}, nil)
	must(t, err)
	defer session.Close()
	callTool(t, session, "card_create", `{"title": "Made"}`)
	if text, refused := callTool(t, session, "graph_apply", `{"name": "plan", "nodes": [{"node": "n", "title": "Planned"}]}`); refused {
		t.Fatal(text)
	}
	if listed := w.board(t, "list", "--repo", "shop"); !strings.Contains(listed, "Made") || !strings.Contains(listed, "Planned") {
		t.Errorf("the repo has only:\n%s", listed)
	}
}

func TestInboxBulkAndSpendThroughMCP(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	card := strings.TrimSpace(w.board(t, "create", "Fix the cart", "--to", "ada", "--hold"))
	session := connectMCP(t, w.URL+"/mcp?tools=all", w.OwnerToken)
	inbox, _ := callTool(t, session, "inbox_list", `{}`)
	item := regexp.MustCompile(`approval:\w+:\d+`).FindString(inbox)
	for _, call := range []struct{ tool, args, want string }{
		{"inbox_resolve", `{"item": "ITEM", "action": "approve"}`, `"status":"READY"`},
		{"inbox_resolve", `{"item": "ITEM", "action": "approve"}`, "CONFLICT: owner got there first"},
		{"cards_update", `{"cards": ["CARD"], "assignee": "grace", "priority": 1}`, `"priority":1`},
		{"card_filter", `{"filter": {"or": [{"priorities": [1]}], "not": {"assignee": "ada"}, "created": {"since": "1h ago"}}}`, card},
		{"board_spend", `{"by": "total", "time_zone": "Pacific/Auckland"}`, `"runs":0`},
	} {
		if text, _ := callTool(t, session, call.tool, strings.NewReplacer("CARD", card, "ITEM", item).Replace(call.args)); !strings.Contains(text, call.want) {
			t.Errorf("%s answered %.300q, which lacks %q", call.tool, text, call.want)
		}
	}
}
