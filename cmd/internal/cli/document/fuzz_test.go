package document

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"agentboard/cmd/internal/client"
	"agentboard/store/fault"
)

// refused reports whether err is one, and fails unless it is a refusal of the input that begins with prefix.
func refused(t *testing.T, err error, prefix string) bool {
	t.Helper()
	if err == nil {
		return false
	}
	refusal, ok := errors.AsType[*fault.Error](err)
	if !ok || refusal.Code != fault.Invalid && refusal.Code != fault.TooLarge || !strings.HasPrefix(refusal.Message, prefix) {
		t.Fatalf("%#v is no refusal that begins with %q", err, prefix)
	}
	return true
}

// readsBack checks that read either refuses content, or gives a value whose JSON it reads as that same value.
func readsBack[T any](t *testing.T, prefix string, content []byte, read func([]byte) (T, error)) {
	t.Helper()
	first, err := read(content)
	if refused(t, err, prefix) {
		return
	}
	written := asJSON(t, first)
	if second, err := read([]byte(written)); err != nil || asJSON(t, second) != written {
		t.Fatalf("%s reads back as %s, %v", written, asJSON(t, second), err)
	}
}

func seed(f *testing.F, contents ...string) {
	f.Helper()
	for _, content := range contents {
		f.Add([]byte(content))
		f.Add([]byte(content[:len(content)/2]))
	}
}

func FuzzContract(f *testing.F) {
	seed(f, "objective: Café 🎉\nreturns: [1.10, no]\nbudget:\n  tokens: 200k\n", "```yaml\n---\nobjective: |\n  a\r\n  b\n---\n```\n",
		"x-base: &base {tokens: 200000}\nreturns: one\nbudget: {<<: [*base]}\n", "\xff\xfe{\x00}\x00",
		`{"Objective": "Caf\u00e9 \ud83c\udf89", "returns": ["a", null], "budget": {"tokens": 1}}`)
	f.Fuzz(func(t *testing.T, content []byte) {
		readsBack(t, "c.yaml", content, func(content []byte) (*client.ContractInput, error) { return Contract("c.yaml", content) })
	})
}

func FuzzGraph(f *testing.F) {
	seed(f, "name: g\nnodes:\n  a: &a {title: A, kind: spec, to: ada, at: tomorrow 9am}\n  b:\n    <<: *a\n    deps: [a]\n    priority: 2\n",
		"nodes:\n- id: a\n  title: A\n  contract: {objective: x, budget: {tokens: 5k}}\n  at: 2027-01-31 09:00:00+02\n",
		`{"nodes": [{"node": "a", "title": "A", "after": "b"}]}`, "nodes:\n  a: &loop {<<: *loop}\n")
	f.Fuzz(func(t *testing.T, content []byte) {
		readsBack(t, "g.yaml", content, func(content []byte) (client.GraphApplyInput, error) {
			graph, err := Graph("g.yaml", content, now)
			for _, node := range graph.Input.Nodes {
				if err == nil {
					refused(t, graph.Locate(fault.New(fault.Invalid, `node "%s" is wrong`, node.Node)), "g.yaml:")
				}
			}
			return graph.Input, err
		})
	})
}

func FuzzFlows(f *testing.F) {
	seed(f, "default: a\nflows:\n  a: &a\n    description: Plain\n    moves:\n      ready: [running, blocked]\n      \"*\": done, todo\n  b: {<<: *a}\n",
		`{"flows": {"a": {"moves": {"ready": null}}}}`, "flows: {}", "flows:\n  a:\n    moves:\n      *: [done]\n")
	f.Fuzz(func(t *testing.T, content []byte) {
		input, err := Flows("f.yaml", content)
		if refused(t, err, "f.yaml") {
			return
		}
		names := map[string]bool{}
		for _, flow := range input.Flows {
			if names[flow.Name] || *flow.Line < 1 || flow.Moves == nil {
				t.Fatalf("a flow is repeated, or lacks its line or its moves: %s", asJSON(t, input))
			}
			names[flow.Name] = true
			for _, move := range flow.Moves {
				if to := strings.Join(move.To, ","); *move.Line < 1 || strings.Contains(to, ",") || to != strings.TrimSpace(to) {
					t.Fatalf("a move lacks its line, or has other than one bare target: %s", asJSON(t, move))
				}
			}
		}
	})
}

func FuzzArguments(f *testing.F) {
	seed(f, `{"card": "t_1", "run": 12, "outcome": "Blocked", "block_kind": "needs_owner", "metadata": {"a": [1, null]}, "fatal": null}`,
		"\uFEFF"+`{"id": 1, "outcome": "done", "summary": "é", "verification": {"passed": "yes"}}`, "null", `{"outcome": "done"} {}`)
	f.Fuzz(func(t *testing.T, content []byte) {
		readsBack(t, "", content, func(content []byte) (input client.CardFinishInput, err error) {
			if err = Arguments(content, &input); err == nil && input.Metadata != nil && !json.Valid(*input.Metadata) {
				t.Fatalf("the metadata is %q", *input.Metadata)
			}
			return input, err
		})
	})
}
