package mcp

import (
	"context"
	"encoding/json"
	"slices"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

func listTools(t *testing.T, config Config) []*sdk.Tool {
	t.Helper()
	near, far := sdk.NewInMemoryTransports()
	server := newServer(config, func(ctx context.Context) (context.Context, Caller) { return ctx, Caller{} })
	if _, err := server.Connect(t.Context(), far, nil); err != nil {
		t.Fatal(err)
	}
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), near, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	list, err := session.ListTools(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	return list.Tools
}

func TestTheDefaultToolsAreFewAndShort(t *testing.T) {
	// 2,500 tokens, at a cautious three bytes of JSON for each.
	const mostBytes = 7500
	offered := listTools(t, Config{})
	var names []string
	for _, tool := range offered {
		names = append(names, tool.Name)
	}
	want := []string{
		"board_list", "card_assign", "card_block", "card_claim", "card_comment", "card_complete", "card_create",
		"card_heartbeat", "card_link", "card_move", "card_release", "card_show", "changes_wait",
	}
	if !slices.Equal(names, want) {
		t.Errorf("the tools are %v", names)
	}
	if definitions, err := json.Marshal(offered); err != nil || len(definitions) > mostBytes {
		t.Errorf("the definitions have %d bytes: %v", len(definitions), err)
	}
}

func TestNoTwoToolsShareAName(t *testing.T) {
	if offered := listTools(t, Config{AllTools: true}); len(offered) != len(tools) {
		t.Errorf("%d tools are registered, and %d offered", len(tools), len(offered))
	}
}

func TestEveryToolSaysWhetherItDestroys(t *testing.T) {
	var destructive []string
	for _, tool := range listTools(t, Config{AllTools: true}) {
		if *tool.Annotations.OpenWorldHint {
			t.Errorf("%s reaches outside the board", tool.Name)
		}
		if *tool.Annotations.DestructiveHint {
			destructive = append(destructive, tool.Name)
		}
	}
	want := []string{
		"attachment_delete", "board_delete", "cap_delete", "card_purge", "column_delete", "comment_delete", "feature_delete", "label_delete",
		"project_delete", "repo_delete", "schedule_delete", "team_delete",
	}
	if !slices.Equal(destructive, want) {
		t.Errorf("these destroy: %v", destructive)
	}
}
