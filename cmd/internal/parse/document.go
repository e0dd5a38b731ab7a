package parse

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"agentboard/store/fault"
)

// document reads one YAML or JSON document into a tree that knows its line numbers.
func document(file string, content []byte) (*yaml.Node, error) {
	text := Text(content)
	for number, line := range strings.Split(text, "\n") {
		if !utf8.ValidString(line) || strings.Contains(line, "\x00") {
			return nil, fault.New(fault.Invalid, "%s:%d: this is not UTF-8 text; save the file as UTF-8", file, number+1)
		}
	}
	// JSON is not quite YAML: its tabs and surrogate pairs would be refused.
	jsonErr := json.Unmarshal([]byte(text), new(json.RawMessage))
	if jsonErr == nil {
		return jsonDocument(text)
	}
	root, err := yamlDocument(text)
	if syntax, ok := errors.AsType[*json.SyntaxError](jsonErr); ok && err != nil && strings.HasPrefix(strings.TrimSpace(text), "{") {
		return nil, fault.New(fault.Invalid, "%s:%d: %v", file, 1+strings.Count(text[:syntax.Offset], "\n"), syntax)
	}
	if err != nil {
		message := strings.TrimPrefix(err.Error(), "yaml: ")
		if located, ok := strings.CutPrefix(message, "line "); ok {
			return nil, fault.New(fault.Invalid, "%s:%s", file, located)
		}
		return nil, fault.New(fault.Invalid, "%s: %s", file, message)
	}
	return root, nil
}

func yamlDocument(text string) (*yaml.Node, error) {
	var root *yaml.Node
	for documents := yaml.NewDecoder(strings.NewReader(text)); ; {
		var next yaml.Node
		switch err := documents.Decode(&next); {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, errors.New("the file is empty")
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, err
		case isNull(next.Content[0]):
		case root != nil:
			return nil, fmt.Errorf("line %d: a second document begins here; give each its own file", next.Line)
		default:
			root = next.Content[0]
		}
	}
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.Tag == "!!null" }

// jsonDocument builds YAML's tree from valid JSON. An object or an array keeps its text as its Value.
func jsonDocument(text string) (*yaml.Node, error) {
	reader := jsonReader{text: text, line: 1, tokens: json.NewDecoder(strings.NewReader(text))}
	reader.tokens.UseNumber()
	return reader.node()
}

type jsonReader struct {
	text   string
	tokens *json.Decoder
	offset int64
	line   int
}

func (r *jsonReader) node() (*yaml.Node, error) {
	token, err := r.tokens.Token()
	if err != nil {
		return nil, err
	}
	r.line += strings.Count(r.text[r.offset:r.tokens.InputOffset()], "\n")
	r.offset = r.tokens.InputOffset()
	node := &yaml.Node{Kind: yaml.ScalarNode, Line: r.line}
	switch token {
	case nil:
		node.Tag = "!!null"
		return node, nil
	case json.Delim('{'):
		node.Kind = yaml.MappingNode
	case json.Delim('['):
		node.Kind = yaml.SequenceNode
	default:
		node.Value = fmt.Sprint(token)
		return node, nil
	}
	start := r.offset - 1
	for r.tokens.More() {
		child, err := r.node()
		if err != nil {
			return nil, err
		}
		node.Content = append(node.Content, child)
	}
	_, err = r.tokens.Token()
	node.Value = r.text[start:r.tokens.InputOffset()]
	return node, err
}
