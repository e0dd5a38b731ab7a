package document

import (
	"fmt"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"

	"agentboard/cmd/internal/cli/scalar"
	"agentboard/cmd/internal/client"
	"agentboard/store/fault"
)

// flowSet is a mapping from each flow's name.
type flowSet []client.FlowInput

// located is a value that is read later, or whose line the board is told.
type located struct{ node *yaml.Node }

// Flows reads a board's flows in YAML or JSON. Whether their columns exist is for the board to say, so each part
// carries its line.
func Flows(file string, content []byte) (client.FlowsLoadInput, error) {
	var fields struct {
		Default located `json:"default"`
		Flows   flowSet `json:"flows"`
	}
	d := decoder{file: file}
	if err := d.decodeFile(content, reflect.ValueOf(&fields).Elem()); err != nil {
		return client.FlowsLoadInput{}, err
	}
	input := client.FlowsLoadInput{Flows: fields.Flows}
	if input.Flows == nil {
		return input, fault.New(fault.Invalid, "%s has no flows; name them under `flows:`, or write `flows: {}` for none", file)
	}
	if node := fields.Default.node; node != nil && !isNull(node) {
		input.DefaultLine = &node.Line
		d.value(node, "default: ", reflect.ValueOf(&input.DefaultFlow).Elem())
	}
	return input, d.err()
}

// LocateFlows puts the file in front of a refusal that begins with a line.
func LocateFlows(file string, err error) error {
	refusal := fault.From(err)
	if rest, ok := strings.CutPrefix(refusal.Message, "line "); ok {
		return fault.New(refusal.Code, "%s:%s", file, rest)
	}
	return err
}

func (d *decoder) flows(mapping *yaml.Node) flowSet {
	flows := flowSet{}
	for _, e := range d.named(mapping, "flows: ", "expected each flow's name, with its moves beneath") {
		var fields struct {
			Description *string `json:"description"`
			Moves       located `json:"moves"`
		}
		path := fmt.Sprintf("flow %s: ", scalar.Clip(e.key.Value))
		before := len(d.mistakes)
		d.value(e.value, path, reflect.ValueOf(&fields).Elem())
		flow := client.FlowInput{Name: e.key.Value, Description: fields.Description, Line: &e.key.Line}
		if fields.Moves.node != nil {
			flow.Moves = d.flowMoves(fields.Moves.node, path)
		} else if len(d.mistakes) == before {
			d.mistake(e.key, path, "it has no moves; list them under `moves:`")
		}
		flows = append(flows, flow)
	}
	return flows
}

// flowMoves gives a column and each of its targets a move of its own, since each may have its own line.
func (d *decoder) flowMoves(mapping *yaml.Node, path string) []client.FlowMoveInput {
	moves := []client.FlowMoveInput{}
	for _, e := range d.named(mapping, path, "expected each column with where a card may go from it, as in `ready: [running, blocked]`") {
		moves = append(moves, client.FlowMoveInput{From: e.key.Value, To: []string{}, Line: &e.key.Line})
		var targets []located
		d.value(e.value, path, reflect.ValueOf(&targets).Elem())
		for _, target := range targets {
			var names string
			d.value(target.node, path+scalar.Clip(e.key.Value)+": ", reflect.ValueOf(&names).Elem())
			// No column's name has a comma, so a list that lacks its brackets is still plain.
			for name := range strings.SplitSeq(names, ",") {
				moves = append(moves, client.FlowMoveInput{From: e.key.Value, To: []string{strings.TrimSpace(name)}, Line: &target.node.Line})
			}
		}
	}
	return moves
}

// named lists the entries of a mapping whose keys are the user's own names, each once.
func (d *decoder) named(mapping *yaml.Node, path, expected string) []entry {
	if mapping.Kind != yaml.MappingNode {
		d.mistake(mapping, path, expected)
		return nil
	}
	var entries []entry
	lines := map[string]int{}
	for _, e := range d.entries(mapping) {
		switch line, repeated := lines[e.key.Value]; {
		case !repeated:
			lines[e.key.Value] = e.key.Line
			entries = append(entries, e)
		case !e.merged:
			d.mistake(e.key, path, fmt.Sprintf("%s is already on line %d", scalar.Clip(e.key.Value), line))
		}
	}
	return entries
}
