package trackers

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"agentboard/store/pgtext"
)

type kind int8

const (
	words   kind = iota
	literal      // a number, true, false or null
	list
	object
)

// node is a JSON value or a sheet's row, with its line. A row is an object whose names may repeat. A nil one is empty.
type node struct {
	kind kind
	// placed marks a field that a reader has used, and moved one that the card holds whole.
	placed, moved bool
	line          int
	text          string
	// keys are the names, folded. Both go with parts.
	names, keys []string
	parts       []*node
}

// fold drops all but letters and digits, and their case and accents, so that "Created at" and createdAt are one name.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, norm.NFKD.String(name))
}

func (n *node) isEmpty() bool {
	return n == nil || len(n.parts) == 0 && (strings.TrimSpace(n.text) == "" || n.kind == literal && n.text == "null")
}

func (n *node) has(names ...string) bool {
	return n != nil && !slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(n.keys, fold(name)) })
}

func (n *node) hasAny(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return n.has(name) })
}

// fields are those of the first of these names that has any that is not empty. They count as placed.
func (n *node) fields(names ...string) (found []*node) {
	for _, name := range names {
		if n == nil || len(found) > 0 {
			break
		}
		key := fold(name)
		for i, part := range n.parts {
			if n.kind == object && n.keys[i] == key && !part.isEmpty() {
				part.placed, found = true, append(found, part)
			}
		}
	}
	return found
}

func (n *node) get(names ...string) *node { return append(n.fields(names...), nil)[0] }

// all opens the lists among the fields.
func (n *node) all(names ...string) (found []*node) {
	for _, field := range n.fields(names...) {
		if field.kind == list {
			found = append(found, field.parts...)
		} else {
			found = append(found, field)
		}
	}
	return found
}

// String is a value as one text: of an object, its name; of a list, its lines.
func (n *node) String() string {
	switch {
	case n.isEmpty():
		return ""
	case n.kind == object:
		return n.str("login", "username", "name", "title")
	case n.kind == list:
		return strings.Join(texts(n.parts), "\n")
	}
	return strings.TrimSpace(n.text)
}

func (n *node) str(names ...string) string { return n.get(names...).String() }

func (n *node) isTrue(name string) bool { return strings.EqualFold(n.str(name), "true") }

// move is for the fields that Card.original need not repeat.
func (n *node) move(names ...string) *node {
	for _, field := range n.fields(names...) {
		field.moved = true
	}
	return n
}

// take is str for such a field.
func (n *node) take(names ...string) string { return n.move(names...).str(names...) }

func texts(nodes []*node) (all []string) {
	for _, n := range nodes {
		if text := n.String(); text != "" {
			all = append(all, text)
		}
	}
	return all
}

// value is a node for encoding/json. Names that repeat get a list.
func (n *node) value() any {
	switch n.kind {
	case words:
		return n.text
	case literal:
		return json.RawMessage(n.text)
	case list:
		values := make([]any, len(n.parts))
		for i, part := range n.parts {
			values[i] = part.value()
		}
		return values
	case object:
	}
	repeats, fields := map[string][]any{}, map[string]any{}
	for i, part := range n.parts {
		if name := n.names[i]; !part.moved && !part.isEmpty() {
			if repeats[name] = append(repeats[name], part.value()); len(repeats[name]) == 1 {
				fields[name] = repeats[name][0]
			} else {
				fields[name] = repeats[name]
			}
		}
	}
	return fields
}

var looksLikeJSON = regexp.MustCompile(`^[\s\[]*(\{\s*["}]|\]\s*$)`).MatchString

const maxDepth = 100

type jsonParser struct {
	*json.Decoder
	text         string
	line, offset int
}

// parseJSON reads values that follow one another, or stand in lists. With an error, it returns as much as it read.
func parseJSON(text string) (values []*node, err error) {
	p := &jsonParser{Decoder: json.NewDecoder(strings.NewReader(text)), text: text, line: 1}
	p.UseNumber()
	var open func(*node)
	open = func(n *node) {
		if n != nil && n.kind != list {
			values = append(values, n)
		} else if n != nil {
			for _, part := range n.parts {
				open(part)
			}
		}
	}
	for err == nil && strings.TrimSpace(text[p.InputOffset():]) != "" {
		var n *node
		n, err = p.node(0)
		open(n)
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return values, LineError{1 + strings.Count(strings.TrimRight(text, "\n"), "\n"), errors.New("the file is cut short")}
	} else if err != nil {
		return values, LineError{p.lineNow(), fmt.Errorf("this is not valid JSON: %w", err)}
	}
	return values, nil
}

func (p *jsonParser) lineNow() int {
	offset := int(p.InputOffset())
	p.line, p.offset = p.line+strings.Count(p.text[p.offset:offset], "\n"), offset
	return p.line
}

func (p *jsonParser) node(depth int) (*node, error) {
	token, err := p.Token()
	if err != nil {
		return nil, err
	}
	n := &node{kind: literal, line: p.lineNow(), text: "null"}
	switch value := token.(type) {
	case string:
		n.kind, n.text = words, strings.ReplaceAll(pgtext.Clean(value), "\r\n", "\n")
	case json.Number:
		if _, err := value.Float64(); err != nil || strings.ContainsAny(value.String(), "eE") {
			n.kind = words // PostgreSQL could not hold every such number.
		}
		n.text = strings.TrimSuffix(value.String(), ".0") // As a data frame writes a whole one.
	case bool:
		n.text = fmt.Sprint(value)
	case json.Delim:
		if n.kind, n.text = list, ""; value == '{' {
			n.kind = object
		}
		return n, p.parts(n, depth)
	}
	return n, nil
}

func (p *jsonParser) parts(n *node, depth int) error {
	if depth == maxDepth {
		return fmt.Errorf("it is nested more than %d deep", maxDepth)
	}
	for p.More() {
		var name *node
		var err error
		if n.kind == object {
			if name, err = p.node(depth + 1); err != nil {
				return err
			}
		}
		part, err := p.node(depth + 1)
		if part != nil {
			if n.parts = append(n.parts, part); name != nil {
				n.names, n.keys = append(n.names, name.text), append(n.keys, fold(name.text))
			}
		}
		if err != nil {
			return err
		}
	}
	_, err := p.Token()
	return err
}
