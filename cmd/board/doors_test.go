package main

import (
	"encoding/json"
	"strings"
	"testing"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/testkit/servertest"
	"agentboard/store/fault"
	"agentboard/store/storetest"
)

// nothing is the answer to a claim that finds no card.
const nothing fault.Code = "nothing to claim"

// step is one call, with the arguments of the SQL function board_card_VERB. A card is given by its
// title, and a run by its place among that card's runs.
type step struct {
	as, verb string
	args     arguments
	want     fault.Code
}

// arguments has a field for each argument that a step uses.
type arguments struct {
	Card      string   `json:"card,omitempty"`
	Board     string   `json:"board,omitempty"`
	Title     string   `json:"title,omitempty"`
	Body      string   `json:"body,omitempty"`
	Assignee  string   `json:"assignee,omitempty"`
	Project   string   `json:"project,omitempty"`
	Kind      string   `json:"kind,omitempty"`
	Priority  int      `json:"priority,omitempty"`
	Deps      []string `json:"deps,omitempty"`
	DependsOn string   `json:"depends_on,omitempty"`
	Status    string   `json:"status,omitempty"`
	Note      string   `json:"note,omitempty"`
	ShipNow   bool     `json:"ship_now,omitempty"`
	Runtime   string   `json:"runtime,omitempty"`
	Run       int      `json:"run,omitempty"`
	Tokens    int      `json:"tokens,omitempty"`
	Outcome   string   `json:"outcome,omitempty"`
	BlockKind string   `json:"block_kind,omitempty"`
	Result    string   `json:"result,omitempty"`
}

var steps = []step{
	{"owner", "create", arguments{Board: "main", Title: "spec", Body: "It's \"quoted\" é 🎉", Assignee: "ADA", Project: "shop", Kind: "spec", Priority: 1}, ""},
	{"owner", "create", arguments{Board: "main", Title: "build", Assignee: "ada", Deps: []string{"spec"}}, ""},
	{"owner", "create", arguments{Board: "secret", Title: "hidden"}, ""},
	{"ada", "create", arguments{Board: "main", Title: "own", Assignee: "ada", Priority: 5}, ""},
	{"ada", "create", arguments{Board: "main", Title: "for another", Assignee: "grace"}, fault.Forbidden},
	{"ada", "create", arguments{Board: "secret", Title: "unseen"}, fault.NotFound},
	{"owner", "create", arguments{Board: "main", Title: strings.Repeat("x", 201)}, fault.Invalid},
	{"owner", "create", arguments{Board: "main", Title: "odd", Kind: "bug"}, fault.Invalid},
	{"owner", "create", arguments{Board: "main", Title: "late", Priority: 6}, fault.Invalid},
	{"stranger", "create", arguments{Board: "main", Title: "no token"}, fault.Unauthenticated},
	{"grace", "comment", arguments{Card: "spec", Body: "Mind the euro"}, ""},
	{"grace", "comment", arguments{Card: "spec", Body: " "}, fault.Invalid},
	{"grace", "comment", arguments{Card: "hidden", Body: "Anyone?"}, fault.NotFound},
	{"owner", "link", arguments{Card: "spec", DependsOn: "build"}, fault.Cycle},
	{"owner", "link", arguments{Card: "own", DependsOn: "build"}, ""},
	{"ada", "flags", arguments{Card: "own", ShipNow: true}, fault.Forbidden},
	{"owner", "flags", arguments{Card: "own", ShipNow: true}, ""},
	{"grace", "claim", arguments{Runtime: "codex"}, nothing},
	{"grace", "claim", arguments{Runtime: "claude-code"}, fault.Forbidden},
	{"ada", "claim", arguments{Runtime: "claude-code"}, ""},
	{"owner", "assign", arguments{Card: "spec", Assignee: "grace"}, fault.Conflict},
	{"ada", "heartbeat", arguments{Card: "spec", Tokens: 100}, ""},
	{"ada", "move", arguments{Card: "spec", Status: "done"}, fault.Forbidden},
	{"owner", "move", arguments{Card: "spec", Status: "ready", Note: "Start again"}, ""},
	{"ada", "claim", arguments{Runtime: "claude-code"}, ""},
	{"ada", "heartbeat", arguments{Card: "spec", Run: 1}, fault.LeaseLost},
	{"ada", "finish", arguments{Card: "spec", Outcome: "done", Result: "stale"}, fault.RunRequired},
	{"grace", "finish", arguments{Card: "spec", Run: 2, Outcome: "done", Result: "not mine"}, fault.Forbidden},
	{"ada", "finish", arguments{Card: "spec", Run: 2, Outcome: "done", Result: "Specified"}, ""},
	{"ada", "finish", arguments{Card: "spec", Run: 2, Outcome: "done", Result: "Specified"}, ""},
	{"owner", "assign", arguments{Card: "build", Assignee: "grace", Project: "shop"}, ""},
	{"grace", "claim", arguments{Runtime: "codex"}, ""},
	{"grace", "release", arguments{Card: "build", Run: 1, Note: "Later"}, ""},
	{"grace", "claim", arguments{Runtime: "codex"}, ""},
	{"grace", "finish", arguments{Card: "build", Outcome: "blocked", BlockKind: "missing-input", Result: "Which key?"}, ""},
	{"grace", "move", arguments{Card: "build", Status: "ready"}, fault.Forbidden},
}

// record is all that the steps should have left, without what differs by chance: ids and times.
const record = `
SELECT jsonb_pretty(jsonb_agg(to_jsonb(card) ORDER BY title)) FROM (
  SELECT title, board_slug, body, status, priority, assignee, created_by, project_slug, kind, ship_now,
    block_kind, block_reason, result, version,
    ARRAY(SELECT o.title FROM card_deps d JOIN cards o ON o.id = d.depends_on WHERE d.card_id = c.id) AS deps,
    ARRAY(SELECT author || ': ' || body FROM card_comments WHERE card_id = c.id ORDER BY id) AS comments,
    ARRAY(SELECT concat_ws(' ', agent, outcome, summary, tokens) FROM card_runs WHERE card_id = c.id ORDER BY id) AS runs,
    ARRAY(SELECT concat_ws(' ', kind, actor, payload ->> 'to') FROM card_events WHERE card_id = c.id ORDER BY id) AS events
  FROM cards c) card`

func TestEveryDoorLeavesTheSameRecordAndGivesTheSameCodes(t *testing.T) {
	t.Parallel()
	var want string
	for _, door := range doors {
		t.Run(door.name, func(t *testing.T) {
			got := play(t, door.open)
			if want == "" {
				want = got
			}
			if got != want || !strings.Contains(got, "ada done Specified") {
				t.Errorf("the record is\n%s\nand by %s it was\n%s", got, doors[0].name, want)
			}
		})
	}
}

func play(t *testing.T, open func(*testing.T, world) door) string {
	t.Helper()
	w := newWorld(t)
	call := open(t, w)
	database := storetest.Connect(t, w.DatabaseURL)
	id := func(title string) (id string) {
		if title != "" {
			must(t, database.QueryRow(t.Context(), `SELECT id FROM cards WHERE title = $1`, title).Scan(&id))
		}
		return id
	}
	for i, s := range steps {
		s.args.Card, s.args.DependsOn = id(s.args.Card), id(s.args.DependsOn)
		if s.args.Deps != nil {
			s.args.Deps = []string{id(s.args.Deps[0])}
		}
		if s.args.Run > 0 {
			const nth = `SELECT id FROM card_runs WHERE card_id = $1 ORDER BY id OFFSET $2 LIMIT 1`
			must(t, database.QueryRow(t.Context(), nth, s.args.Card, s.args.Run-1).Scan(&s.args.Run))
		}
		if got := call(s); got != s.want {
			t.Errorf("step %d, %s by %s: got %q, want %q", i, s.verb, s.as, got, s.want)
		}
	}
	var text string
	must(t, database.QueryRow(t.Context(), record).Scan(&text))
	return text
}

// world is a server with two bots, a project, and a board that neither bot sees.
type world struct {
	*servertest.Server
	tokens map[string]string
}

func newWorld(t *testing.T) world {
	t.Helper()
	w := world{Server: servertest.Start(t)}
	w.tokens = map[string]string{"owner": w.OwnerToken, "stranger": "bt_unknown"}
	for name, runtime := range map[string]string{"ada": "claude-code", "grace": "codex"} {
		w.board(t, "member", "add", name, "--runtime", runtime)
		w.tokens[name] = strings.TrimSpace(w.board(t, "token", "create", name))
	}
	w.board(t, "project", "create", "shop")
	w.board(t, "team", "create", "pay")
	w.board(t, "boards", "create", "secret", "--team", "pay")
	return w
}

// board runs a command as the owner, and returns all that it printed.
func (w world) board(t *testing.T, args ...string) string {
	t.Helper()
	code, stdout, stderr := runCLI(t, map[string]string{"BOARD_URL": w.URL, "BOARD_TOKEN": w.OwnerToken}, args)
	if code != 0 {
		t.Fatalf("board %v exited %d: %s", args, code, stderr)
	}
	return stdout + stderr
}

func (w world) client(t *testing.T, member string) *client.Client {
	t.Helper()
	c := client.New(w.URL, w.tokens[member])
	t.Cleanup(c.Close)
	return c
}

// fields returns the arguments that are set, by their names in SQL.
func (a arguments) fields(t *testing.T) map[string]json.RawMessage {
	t.Helper()
	var fields map[string]json.RawMessage
	must(t, json.Unmarshal(marshal(t, a), &fields))
	return fields
}

func marshal[T any](t *testing.T, value T) []byte {
	t.Helper()
	text, err := json.Marshal(value)
	must(t, err)
	return text
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
