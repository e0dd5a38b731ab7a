package main

import (
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agentboard/store/storetest"
)

func TestTheFirstReleasesCLIAndServerLeaveTheSameRecord(t *testing.T) {
	t.Parallel()
	old := builtRelease(t)
	through := func(address func(*testing.T, world) string) func(*testing.T, world) door {
		return func(t *testing.T, w world) door {
			t.Helper()
			url := address(t, w)
			return cliDoor(t, old.run, func(as string) map[string]string {
				return map[string]string{"BOARD_URL": url, "BOARD_TOKEN": w.tokens[as]}
			})
		}
	}
	want := play(t, graphQLDoor)
	for name, open := range map[string]func(*testing.T, world) door{
		"today's server": through(func(_ *testing.T, w world) string { return w.URL }),
		"its own server": through(func(t *testing.T, w world) string {
			t.Helper()
			return old.serve(t, storetest.DataDir(t), w.DatabaseURL)
		}),
	} {
		t.Run(name, func(t *testing.T) {
			if got := play(t, open); got != want {
				t.Errorf("the record is\n%s\nand should be\n%s", got, want)
			}
		})
	}
}

func TestTheFirstReleasesLaneWorksACard(t *testing.T) {
	t.Parallel()
	old, w := builtRelease(t), newWorld(t)
	card := strings.TrimSpace(w.board(t, "create", "Count the words", "--to", "ada"))
	old.output(t, map[string]string{"BOARD_URL": w.URL, "BOARD_TOKEN": w.tokens["ada"]},
		"lane", "--once", "--", "sh", "-c", `grep -o "Count the words" && board heartbeat --tokens 12 && board complete "Three words"`)
	if shown := w.board(t, "show", card, "--json"); !strings.Contains(shown, `"status":"DONE"`) || !strings.Contains(shown, "Three words") {
		t.Errorf("the card is %s", shown)
	}
	if log := w.board(t, "log", card); !strings.Contains(log, "Count the words") {
		t.Errorf("the log is %q", log)
	}
}

func TestTheFirstReleasesMCPServerWorksACard(t *testing.T) {
	t.Parallel()
	old, w := builtRelease(t), newWorld(t)
	card := strings.TrimSpace(w.board(t, "create", "Fix the cart", "--to", "ada"))
	command := old.command(t, map[string]string{"BOARD_URL": w.URL, "BOARD_TOKEN": w.tokens["ada"]}, "mcp")
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), &sdk.CommandTransport{Command: command}, nil)
	must(t, err)
	defer session.Close()
	for _, call := range []struct{ tool, args, want string }{
		{"card_claim", `{}`, "Fix the cart"},
		{"card_comment", `{"card": "CARD", "body": "On it"}`, "Commented"},
		{"card_complete", `{"card": "CARD", "result": "Fixed"}`, " done "},
	} {
		if text, refused := callTool(t, session, call.tool, strings.ReplaceAll(call.args, "CARD", card)); refused || !strings.Contains(text, call.want) {
			t.Fatalf("%s answered %.300q, which lacks %q", call.tool, text, call.want)
		}
	}
}
