package document

import (
	"fmt"
	"reflect"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"agentboard/cmd/internal/cli/scalar"
	"agentboard/cmd/internal/client"
	"agentboard/store/fault"
)

// Contract reads a contract in YAML or JSON. file names it in errors.
func Contract(file string, content []byte) (*client.ContractInput, error) {
	var contract client.ContractInput
	d := decoder{file: file}
	return &contract, d.decodeFile(content, reflect.ValueOf(&contract).Elem())
}

// GraphFile is a graph, and where its nodes stand in their file.
type GraphFile struct {
	Input client.GraphApplyInput
	file  string
	lines []int
}

// Graph reads a graph in YAML or JSON. Its nodes are a list, or a mapping from their names.
func Graph(file string, content []byte, now time.Time) (GraphFile, error) {
	graph := GraphFile{file: file}
	d := decoder{file: file, now: now}
	if err := d.decodeFile(content, reflect.ValueOf(&graph.Input).Elem()); err != nil {
		return graph, err
	}
	if len(graph.Input.Nodes) == 0 {
		return graph, fault.New(fault.Invalid, "%s has no nodes; list the cards under `nodes:`", file)
	}
	graph.lines = d.nodeLines
	return graph, nil
}

// Locate puts the file and line in front of a refusal that names one of the graph's nodes.
func (g GraphFile) Locate(err error) error {
	refusal := fault.From(err)
	line, earliest := 0, len(refusal.Message)
	for i, node := range g.Input.Nodes {
		if at := strings.Index(refusal.Message, `node "`+node.Node+`"`); at >= 0 && at <= earliest {
			line, earliest = g.lines[i], at
		}
	}
	if line == 0 {
		return err
	}
	return fault.New(refusal.Code, "%s:%d: %s", g.file, line, refusal.Message)
}

func (d *decoder) graphNodes(list *yaml.Node) []client.GraphNodeInput {
	var nodes []client.GraphNodeInput
	switch list.Kind {
	case yaml.MappingNode:
		for _, e := range d.entries(list) {
			nodes = append(nodes, d.graphNode(e.key, e.value, e.key.Value))
		}
	case yaml.SequenceNode:
		for _, item := range list.Content {
			nodes = append(nodes, d.graphNode(item, item, d.nameOf(resolve(item))))
		}
	default:
		d.mistake(list, "", "nodes must be a list, or a mapping from each node's name")
	}
	return nodes
}

func (d *decoder) graphNode(start, fields *yaml.Node, name string) client.GraphNodeInput {
	var node client.GraphNodeInput
	path := fmt.Sprintf("node %q: ", scalar.Clip(name))
	before := len(d.mistakes)
	if start != fields { // It is named by its key in a mapping. An item of a list has its name among its fields.
		node.Node = name
	}
	d.value(fields, path, reflect.ValueOf(&node).Elem())
	switch {
	case len(d.mistakes) > before:
	case name == "":
		d.mistake(start, "", "this node has no name; add `node: NAME`")
	case node.Node != name:
		d.mistake(start, path, fmt.Sprintf("it is also named %q; keep one name", scalar.Clip(node.Node)))
	case node.Title == "":
		d.mistake(start, path, "it has no title")
	}
	d.nodeLines = append(d.nodeLines, start.Line)
	return node
}

func (d *decoder) nameOf(item *yaml.Node) string {
	if item.Kind == yaml.MappingNode {
		for _, e := range d.entries(item) {
			if fieldFor(map[string]bool{"node": true}, e.key.Value) != "" {
				return resolve(e.value).Value
			}
		}
	}
	return ""
}
