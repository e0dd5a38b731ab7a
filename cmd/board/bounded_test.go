package main

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"agentboard/store/storetest"
)

func TestLongListsAndLongCardsAreBoundedAndSayHowToGetTheRest(t *testing.T) {
	t.Parallel()
	const cards, comments, mostBytes = 2000, 500, 64 << 10
	w := newWorld(t)
	card := strings.Fields(w.board(t, "create", "Much discussed"))[0]
	storetest.Exec(t, storetest.Login(t, w.DatabaseURL, "sb_org"), fmt.Sprintf(`SET org.agent = 'owner';
		SELECT count(board_card_create('main', 'Card ' || n, repeat('long ', 1000))) FROM generate_series(2, %d) n;
		SELECT count(board_card_comment('%s', 'Remark ' || n || repeat('.', 4000))) FROM generate_series(1, %d) n`, cards, card, comments))
	mcp := connectMCP(t, w.URL+"/mcp", w.OwnerToken)
	tool := func(name, args string) string {
		text, _ := callTool(t, mcp, name, args)
		return text
	}

	for hint, output := range map[string][]string{
		"--all":                  {w.board(t, "list"), w.board(t, "list", "--json")},
		"board comments " + card: {w.board(t, "show", card), w.board(t, "show", card, "--json")},
		"call again with cursor": {tool("board_list", `{}`), tool("board_list", `{"limit": 5000}`)},
		`part "comments"`:        {tool("card_show", `{"card": "`+card+`"}`)},
	} {
		for _, text := range output {
			if len(text) > mostBytes || !strings.Contains(text, hint) {
				t.Errorf("%d bytes, which should mention %s, end: %s", len(text), hint, text[max(0, len(text)-300):])
			}
		}
	}

	if got := strings.Count(w.board(t, "list", "--all"), "\n"); got != cards {
		t.Errorf("--all gave %d cards", got)
	}
	next := regexp.MustCompile(`--cursor (\S+)`).FindStringSubmatch(w.board(t, "list"))[1]
	if page := w.board(t, "list", "--limit", "1", "--cursor", next); !strings.Contains(page, "\tCard 101\n") {
		t.Errorf("the next page is %q", page)
	}
	if got := strings.Count(w.board(t, "comments", card, "--all"), "Remark "); got != comments {
		t.Errorf("--all gave %d comments", got)
	}
	seen, more := 0, regexp.MustCompile(`cursor ("\S+")\.$`)
	for cursor := []string{"", "null"}; cursor != nil; {
		page := tool("card_show", fmt.Sprintf(`{"card": %q, "part": "comments", "cursor": %s}`, card, cursor[1]))
		if len(page) > mostBytes {
			t.Fatalf("a page of comments has %d bytes", len(page))
		}
		seen, cursor = seen+strings.Count(page, "Remark "), more.FindStringSubmatch(page)
	}
	if seen != comments {
		t.Errorf("paging by MCP gave %d comments", seen)
	}
}
