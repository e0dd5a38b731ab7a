package parse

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

func TestTimesAreReadAsPeopleWriteThem(t *testing.T) {
	for text, want := range map[string]string{
		"2027-01-31T09:00:00-05:00": "2027-01-31T09:00:00-05:00",
		"2027-01-31t09:00:00.5z":    "2027-01-31T09:00:00Z",
		"2027-01-31 09:00 UTC":      "2027-01-31T09:00:00Z",
		"2027-01-31 09:00:00+02":    "2027-01-31T09:00:00+02:00",
		"2027/1/31 9pm":             "2027-01-31T21:00:00+01:00",
		"2027-01-31":                "2027-01-31T00:00:00+01:00",
		"Tomorrow at 9:30 AM":       "2027-01-28T09:30:00+01:00",
		"wednesday 14:00":           "2027-02-03T14:00:00+01:00",
		"9am":                       "2027-01-28T09:00:00+01:00",
		"11:00":                     "2027-01-27T11:00:00+01:00",
		"in 1 hour and 30 minutes":  "2027-01-27T11:30:00+01:00",
		"an hour ago":               "2027-01-27T09:00:00+01:00",
		"+1.5d":                     "2027-01-28T22:00:00+01:00",
		"90s":                       "2027-01-27T10:01:30+01:00",
		"now":                       "2027-01-27T10:00:00+01:00",
	} {
		if got, err := Future(text, now); err != nil || got.Format(time.RFC3339) != want {
			t.Errorf("%q is %v, %v; want %s", text, got, err, want)
		}
	}
	if got, err := Past("7d", now); err != nil || !got.Equal(now.AddDate(0, 0, -7)) {
		t.Errorf("7d in the past is %v, %v", got, err)
	}
	for _, text := range []string{"", "01/02/2027", "30", "2027-02-30", "3 months", "999999999w", "soon", "2027-01-31 09:00 EST"} {
		if got, err := Future(text, now); !fault.Is(err, fault.Invalid) {
			t.Errorf("%q is %v, want a refusal", text, got)
		}
	}
}

func TestNumbersWithOneReadingAreAccepted(t *testing.T) {
	for _, text := range []string{"200000", "200,000", "200_000", "200 000", "200k", "200000.0", " +200000 "} {
		if got, err := Number(text); err != nil || got != 200_000 {
			t.Errorf("%q is %d, %v", text, got, err)
		}
	}
	for _, text := range []string{"200.000", "1,5", "0,500", "2.5", "", "99999999999999999999"} {
		if got, err := Number(text); err == nil {
			t.Errorf("%q is %d, want a refusal", text, got)
		}
	}
}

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
