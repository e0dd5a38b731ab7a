package document

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"agentboard/cmd/internal/plaintext"
	"agentboard/store/fault"
)

// document reads one YAML or JSON document into a tree that knows its line numbers.
func document(file string, content []byte) (*yaml.Node, error) {
	text := unfence(plaintext.Text(content))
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
	if err != nil {
		return nil, syntaxError(file, text, jsonErr, err)
	}
	var lines [][]rune
	for _, line := range lineBreak.Split(text, -1) {
		lines = append(lines, []rune(line))
	}
	if line := taggedLine(root, lines); line > 0 {
		return nil, fault.New(fault.Invalid, "%s:%d: YAML takes a ! at the start for a tag, and drops it; put quotes around this text", file, line)
	}
	return root, nil
}

// lineBreak is all that YAML counts as one.
var lineBreak = regexp.MustCompile(`\r\n|[\n\r\x{85}\x{2028}\x{2029}]`)

// taggedLine finds a value such as `! grep TODO`, or returns 0. The tree keeps no trace of a lone !, but it keeps its place.
func taggedLine(node *yaml.Node, lines [][]rune) int {
	if node.Kind == yaml.ScalarNode && node.Line <= len(lines) {
		line := lines[node.Line-1]
		rest := string(line[min(node.Column-1, len(line)):min(node.Column+1, len(line))])
		if strings.HasPrefix(rest, "!") && rest != "!!" {
			return node.Line
		}
	}
	for _, child := range node.Content {
		if line := taggedLine(child, lines); line > 0 {
			return line
		}
	}
	return 0
}

// unfence drops the Markdown code fence that a model puts around a file, and keeps the line numbers.
func unfence(text string) string {
	body, closed := strings.CutSuffix(strings.TrimRight(text, " \n"), "\n```")
	if !closed || !strings.HasPrefix(body, "```") {
		return text
	}
	_, body, _ = strings.Cut(body, "\n")
	return "\n" + body + "\n"
}

var (
	bareStar = regexp.MustCompile(`^\s*\*\s*:|^[^#"']*[:\[-]\s*\*\s*\]?\s*$`)
	unquoted = regexp.MustCompile(`^[^#"']*(: [^#"']*: |[:\[,-]\s*[*@\x60])`)
)

// syntaxError explains text that is neither JSON nor YAML, and names the causes that are hard to see.
func syntaxError(file, text string, jsonErr, yamlErr error) error {
	isJSON := strings.HasPrefix(strings.TrimSpace(text), "{")
	for i, line := range strings.Split(text, "\n") {
		var cause string
		switch {
		case strings.HasPrefix(strings.TrimSpace(line), "//"):
			cause = "JSON has no comments, and YAML's begin with #"
		case strings.HasPrefix(strings.TrimLeft(line, " "), "\t") && !isJSON:
			cause = "this line is indented with a tab; YAML takes only spaces"
		case bareStar.MatchString(line):
			cause = `YAML takes a bare * for an alias; write "*"`
		case strings.Contains(line, ":\u00a0"), strings.HasPrefix(strings.TrimLeft(line, " "), "\u00a0"):
			cause = "this line has a no-break space; type an ordinary one"
		default:
			continue
		}
		return fault.New(fault.Invalid, "%s:%d: %s", file, i+1, cause)
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](jsonErr); ok && isJSON {
		return fault.New(fault.Invalid, "%s:%d: %v", file, 1+strings.Count(text[:syntax.Offset], "\n"), syntax)
	}
	message := strings.TrimPrefix(yamlErr.Error(), "yaml: ")
	if located, ok := strings.CutPrefix(message, "line "); ok {
		number, _, _ := strings.Cut(located, ":")
		lines := strings.Split(text, "\n")
		if at, _ := strconv.Atoi(number); at > 0 && at <= len(lines) && unquoted.MatchString(lines[at-1]) {
			located += "; put quotes around text that begins with *, @ or `, or has a colon and a space in it"
		}
		return fault.New(fault.Invalid, "%s:%s", file, located)
	}
	return fault.New(fault.Invalid, "%s: %s", file, message)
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
