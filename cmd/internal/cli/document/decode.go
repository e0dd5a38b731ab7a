// Package document fills the API's inputs from files in YAML or JSON, and from the arguments of a call, and tells each
// mistake with its place. It checks form only; the board checks meaning.
//
// The YAML library parses, and this package fills the structs. The library's own decoding would need a second copy of
// each generated input, and could not do what docs/cli.md promises: keys under their other names and in any case,
// values such as 200k or "tomorrow 9am", and the node's name in each mistake.
package document

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"agentboard/cmd/internal/cli/scalar"
	"agentboard/cmd/internal/client"
	"agentboard/store/fault"
)

const (
	maxMistakes = 20
	// maxSteps is far above what a real file takes. YAML aliases can make a small file endless.
	maxSteps = 200_000
)

// synonyms are the names that the doors, or people, have for one field. Any of a set finds the field
// that an input has under another.
var synonyms = [][]string{
	{"assignee", "to", "agent"}, {"work", "type", "worktype"}, {"scheduledfor", "at"}, {"after", "deps", "dependson"},
	{"node", "id", "name"}, {"card", "id", "cardid"}, {"result", "summary"}, {"lanerunid", "runid"}, {"args", "arg"}, {"check", "checks"},
}

// fieldFor returns the name under which fields has the key, or "".
func fieldFor[T any](fields map[string]T, key string) string {
	candidates := []string{scalar.Fold(key)}
	for _, set := range synonyms {
		if slices.Contains(set, candidates[0]) {
			candidates = append(candidates, set...)
		}
	}
	for _, name := range candidates {
		if _, known := fields[name]; known {
			return name
		}
	}
	return ""
}

// decoder fills an API input from a document, by the input's own field names, and gathers mistakes
// with their lines. A scalar is read by the type of its field, so the title 1.10 stays "1.10".
type decoder struct {
	// file is empty for the arguments of a call, whose mistakes need no line.
	file     string
	now      time.Time
	steps    int
	mistakes []string
	// nodeLines has the line of each graph node, in the order of the input's nodes.
	nodeLines []int
}

// File fills the struct that into points at from a file in YAML or JSON. It refuses unknown keys, with their lines.
func File(file string, content []byte, into any) error {
	return (&decoder{file: file, now: time.Now()}).decodeFile(content, reflect.ValueOf(into).Elem())
}

func (d *decoder) decodeFile(content []byte, input reflect.Value) error {
	root, err := document(d.file, content)
	if err != nil {
		return err
	}
	return d.decode(root, input)
}

func (d *decoder) decode(root *yaml.Node, input reflect.Value) error {
	d.value(root, "", input)
	return d.err()
}

// err is one error for all the mistakes so far, or nil.
func (d *decoder) err() error {
	switch {
	case d.steps > maxSteps:
		return fault.New(fault.TooLarge, "%s holds more than %d values, counting what any aliases repeat", cmp.Or(d.file, "the request"), maxSteps)
	case len(d.mistakes) > maxMistakes:
		d.mistakes = append(d.mistakes[:maxMistakes], fmt.Sprintf("and %d more", len(d.mistakes)-maxMistakes))
	case len(d.mistakes) == 0:
		return nil
	}
	return fault.New(fault.Invalid, "%s", strings.Join(d.mistakes, "\n"))
}

func (d *decoder) mistake(node *yaml.Node, path, message string) {
	if d.file != "" {
		path = fmt.Sprintf("%s:%d: %s", d.file, node.Line, path)
	}
	d.mistakes = append(d.mistakes, path+message)
}

// value fills into from node. path is what a mistake's message begins with, such as `node "spec": `.
func (d *decoder) value(node *yaml.Node, path string, into reflect.Value) {
	if d.steps++; d.steps > maxSteps {
		return
	}
	node = resolve(node)
	if isNull(node) && into.Kind() != reflect.Struct {
		return
	}
	if into.Kind() == reflect.Pointer {
		isBlank := node.Kind == yaml.ScalarNode && node.Value == ""
		if isBlank && into.Type().Elem() != reflect.TypeFor[string]() {
			return
		}
		into.Set(reflect.New(into.Type().Elem()))
		into = into.Elem()
	}
	nodes, isNodes := reflect.TypeAssert[*[]client.GraphNodeInput](into.Addr())
	flows, isFlows := reflect.TypeAssert[*flowSet](into.Addr())
	commands, isCommands := reflect.TypeAssert[*Commands](into.Addr())
	short, isShort := reflect.TypeAssert[Shorthand](into.Addr())
	switch {
	case isShort && node.Kind == yaml.ScalarNode:
		short.SetText(node.Value)
	case isCommands:
		*commands = d.commands(node, path)
	case isNodes:
		*nodes = d.graphNodes(node)
	case isFlows:
		*flows = d.flows(node)
	case into.Type() == reflect.TypeFor[located]():
		into.Set(reflect.ValueOf(located{node}))
	case into.Type() == reflect.TypeFor[json.RawMessage]():
		if node.Kind != yaml.MappingNode {
			d.mistake(node, path, "this must be an object")
		}
		into.SetBytes([]byte(node.Value))
	case into.Kind() == reflect.Slice:
		items := []*yaml.Node{node}
		if node.Kind == yaml.SequenceNode {
			items = slices.DeleteFunc(slices.Clone(node.Content), isNull)
		}
		into.Set(reflect.MakeSlice(into.Type(), len(items), len(items)))
		for i, item := range items {
			d.checkedValue(item, item, path, into.Index(i))
		}
	case into.Kind() == reflect.Map:
		d.byName(node, path, into)
	case into.Kind() == reflect.Struct && into.Type() != reflect.TypeFor[time.Time]():
		d.object(node, path, into)
	case node.Kind != yaml.ScalarNode:
		d.mistake(node, path, "this must be a single value; put quotes around text that has a colon or a bracket")
	default:
		if err := d.scalar(node.Value, into); err != nil {
			d.mistake(node, path, fault.From(err).Message)
		}
	}
}

func (d *decoder) scalar(text string, into reflect.Value) (err error) {
	if choices := Enums[into.Type()]; choices != nil {
		text, err = scalar.Word("the value", text, choices)
	}
	switch field := into.Addr().Interface().(type) {
	case *float64:
		*field, err = scalar.Decimal(text)
	case *time.Time:
		*field, err = scalar.Future(text, d.now)
	case *time.Duration:
		if _, bare := strconv.Atoi(text); bare == nil {
			text += "s"
		}
		*field, err = scalar.Duration(text)
	case *bool:
		*field, err = scalar.Bool(text)
	case *int, *int64:
		var n int64
		n, err = scalar.Number(text)
		into.SetInt(n)
	default:
		into.SetString(text)
	}
	return err
}

func (d *decoder) object(node *yaml.Node, path string, into reflect.Value) {
	fields, names := map[string]reflect.Value{}, []string{}
	for field, value := range into.Fields() {
		switch name := Key(field); {
		case d.file != "" && (name == "idempotency_key" || name == "dry_run"): // They belong to a call.
		case d.file == "" && Required(field) && !value.IsZero(): // The door has set it, as from a route's path.
		default:
			fields[scalar.Fold(name)] = value
			names = append(names, name)
		}
	}
	if node.Kind != yaml.MappingNode {
		d.mistake(node, path, "expected keys with values; the keys are: "+strings.Join(names, ", "))
		return
	}
	given := map[string]entry{}
	for _, e := range d.entries(node) {
		name := fieldFor(fields, e.key.Value)
		field, known := fields[name]
		first, repeated := given[name]
		switch {
		case strings.HasPrefix(e.key.Value, "x-"), repeated && e.merged:
		case !known:
			d.mistake(e.key, path, fmt.Sprintf("%q is not one of the keys: %s", scalar.Clip(e.key.Value), strings.Join(names, ", ")))
		case repeated:
			d.mistake(e.key, path, fmt.Sprintf("%s repeats %s on line %d", e.key.Value, first.key.Value, first.key.Line))
		default:
			given[name] = e
			d.value(e.value, path+e.key.Value+": ", field)
		}
	}
	if d.file != "" {
		return // Each kind of file checks its own required keys.
	}
	for field, value := range into.Fields() {
		e, ok := given[scalar.Fold(Key(field))]
		missing := !ok || isNull(e.value)
		if missing && Required(field) && value.IsZero() {
			d.mistake(node, path, Key(field)+" is required")
		}
	}
}

// Checker is a value with rules of its own. A mistake is told with the line of the value's name.
type Checker interface{ Check() error }

// byName fills a map, whose keys are names of the user's choice.
func (d *decoder) byName(node *yaml.Node, path string, into reflect.Value) {
	if node.Kind != yaml.MappingNode {
		d.mistake(node, path, "expected names, each followed by a colon")
		return
	}
	into.Set(reflect.MakeMap(into.Type()))
	lines := map[string]int{}
	for _, e := range d.entries(node) {
		name := strings.ToLower(strings.TrimSpace(e.key.Value))
		if line, repeated := lines[name]; repeated {
			d.mistake(e.key, path, fmt.Sprintf("%s repeats the name on line %d", e.key.Value, line))
			continue
		}
		lines[name] = e.key.Line
		value := reflect.New(into.Type().Elem())
		d.checkedValue(e.key, e.value, name+": ", value.Elem())
		into.SetMapIndex(reflect.ValueOf(name), value.Elem())
	}
}

type entry struct {
	key, value *yaml.Node
	merged     bool
}

// entries lists a mapping's own entries, and then those that it merges with <<.
func (d *decoder) entries(mapping *yaml.Node) []entry {
	var all []entry
	for queue := []*yaml.Node{mapping}; len(queue) > 0 && d.steps <= maxSteps; queue = queue[1:] {
		node := resolve(queue[0])
		d.steps += 1 + len(node.Content)
		if node.Kind == yaml.SequenceNode {
			queue = append(queue, node.Content...)
			continue
		}
		for pair := range slices.Chunk(node.Content, 2) {
			if pair[0].Tag == "!!merge" {
				queue = append(queue, pair[1])
			} else {
				all = append(all, entry{key: pair[0], value: pair[1], merged: node != mapping})
			}
		}
	}
	return all
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// Shorthand is an object that a file may also give as one text.
type Shorthand interface{ SetText(text string) }

// checkedValue tells a Checker's mistake with the line of its name.
func (d *decoder) checkedValue(name, node *yaml.Node, path string, into reflect.Value) {
	before := len(d.mistakes)
	d.value(node, path, into)
	if checker, ok := reflect.TypeAssert[Checker](into.Addr()); ok && len(d.mistakes) == before {
		if err := checker.Check(); err != nil {
			d.mistake(name, path, strings.TrimPrefix(err.Error(), string(fault.Invalid)+": "))
		}
	}
}
