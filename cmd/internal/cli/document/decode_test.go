package document

import (
	"encoding/json"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"agentboard/cmd/internal/client"
	"agentboard/store/fault"
)

// A Wednesday.
var now = time.Date(2027, 1, 27, 10, 0, 0, 0, time.FixedZone("", 3600))

func asJSON[T any](t *testing.T, value T) string {
	t.Helper()
	text, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestAContractReadsTheSameHoweverItWasSaved(t *testing.T) {
	const plain = "objective: Café 🎉\nreturns: [1.10, no]\nbudget:\n  tokens: 200000\n"
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(plain)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	want := asJSON(t, client.ContractInput{
		Objective: new("Café 🎉"), Returns: []string{"1.10", "no"}, Budget: &client.BudgetInput{Tokens: new(int64(200_000))},
	})
	for name, content := range map[string]string{
		"YAML":                plain,
		"a BOM and CRLF":      "\uFEFF" + strings.ReplaceAll(plain, "\n", "\r\n"),
		"a Markdown fence":    "```yaml\n" + plain + "```\n",
		"UTF-16":              string(wide),
		"document markers":    "---\n" + plain + "---\n",
		"JSON with escapes":   "{\n\t\"objective\": \"Caf\\u00e9 \\ud83c\\udf89\",\n\t\"returns\": [\"1.10\", \"no\"],\n\t\"budget\": {\"tokens\": 200000}\n}",
		"a trailing comma":    `{"Objective": "Café 🎉", "returns": ["1.10", "no",], "budget": {"tokens": "200k"},}`,
		"anchors and a merge": "x-base: &base {tokens: 200000}\nobjective: Café 🎉\nreturns: [1.10, no]\nbudget: {<<: *base}\n",
	} {
		if got, err := Contract("c", []byte(content)); err != nil || asJSON(t, got) != want {
			t.Errorf("%s gave %s, %v", name, asJSON(t, got), err)
		}
	}
}

func TestATagIsFoundOnItsOwnLineAfterAnyKindOfLineBreak(t *testing.T) {
	for _, lineBreak := range []string{"\r", "\u0085", "\u2028", "\u2029"} {
		pasted := "objective: \"One" + lineBreak + "  two\"\nreturns:\n"
		if _, err := Contract("c", []byte(pasted+"  - a\n# No!\n")); err != nil {
			t.Errorf("with %q, a valid file gave %v", lineBreak, err)
		}
		if _, err := Contract("c", []byte(pasted+"  - ! a\n")); err == nil || !strings.Contains(err.Error(), "for a tag") {
			t.Errorf("with %q, a tag gave %v", lineBreak, err)
		}
	}
}

func TestEachMistakeInAGraphNamesItsLineAndNode(t *testing.T) {
	for content, wants := range map[string][]string{
		"name: g\nnodes:\n  a:\n    titel: A\n  b:\n    title: B\n    kind: bild\n": {
			`g.yaml:4: node "a": "titel" is not one of the keys: node, title,`, `g.yaml:7: node "b": kind: the value "bild" is not one of: work, spec,`,
		},
		"{\"nodes\": [\n{\"node\": \"a\",\n\"title\": \"A\",\n\"priority\": \"high\"}]}": {`g.yaml:4: node "a": priority: "high" is not a whole number`},
		"{\"nodes\": [\n{\"node\": \"a\"\n\"title\": \"A\"}]}":                           {"g.yaml:3: "},
		"nodes:\n- title: A\n- node: b\n":                                                {"g.yaml:2: this node has no name", `g.yaml:3: node "b": it has no title`},
		"nodes:\n  a: {title: A, to: x, assignee: y}\n":                                  {"g.yaml:2: ", "assignee repeats to"},
		"nodes:\n  a:\n    title: caf\xe9\n":                                             {"g.yaml:3: this is not UTF-8"},
		"nodes: {a: {title: A}}\n---\nname: other\n":                                     {"g.yaml:2: a second document"},
		"nodes:\n  a: &loop {<<: *loop}\n":                                               {"aliases"},
		"":                                                                               {"g.yaml: the file is empty"},
		"nodes:\n\ta: {title: A}\n":                                                      {"g.yaml:2: this line is indented with a tab"},
		"name:\u00a0g\nnodes: {}\n":                                                      {"g.yaml:1: this line has a no-break space"},
		"name: g\n":                                                                      {"g.yaml has no nodes"},
	} {
		_, err := Graph("g.yaml", []byte(content), now)
		for _, want := range wants {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%q gave %v, want %s", content, err, want)
			}
		}
	}
}

func TestACallsArgumentsAreReadLenientlyButNeverGuessed(t *testing.T) {
	input := client.CardFinishInput{Card: "t_1"}
	err := Arguments([]byte(`{"run": 12, "outcome": "Blocked", "block_kind": "needs_owner", "metadata": {"a": [1, null]}, "fatal": null}`), &input)
	want := client.CardFinishInput{
		Card: "t_1", Run: new("12"), Outcome: client.RunOutcomeBlocked, BlockKind: new(client.BlockKindNeedsOwner),
		Metadata: new(json.RawMessage(`{"a": [1, null]}`)),
	}
	if err != nil || asJSON(t, input) != asJSON(t, want) {
		t.Errorf("got %s, %v", asJSON(t, input), err)
	}
	for content, want := range map[string]string{
		`{}`:                                 "outcome is required",
		`{"outcome": "done", "card": "t_2"}`: `"card" is not one of the keys`,
		`{"outcome": "done", "verification": {}}`:   "verification: passed is required",
		`{"outcome": "done", "metadata": [1]}`:      "metadata: this must be an object",
		`{"outcome": "done", "result": {"a": 1}}`:   "result: this must be a single value",
		`{"outcome": "done"} {"outcome": "failed"}`: "not valid JSON",
	} {
		if err := Arguments([]byte(content), &client.CardFinishInput{Card: "t_1"}); !fault.Is(err, fault.Invalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %s", content, err, want)
		}
	}
}
