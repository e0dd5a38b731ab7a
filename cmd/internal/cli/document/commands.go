package document

import (
	"slices"
	"strings"

	"agentboard/cmd/internal/cli/scalar"

	"go.yaml.in/yaml/v3"
)

// Commands are shell commands, in the order written. A file may give one, a list, or names each with its own.
type Commands []Command

// Command has no name if it stood alone. In a list, its text is its name.
type Command struct{ Name, Text string }

func (d *decoder) commands(node *yaml.Node, path string) (commands Commands) {
	add := func(name string, value *yaml.Node) {
		switch value = resolve(value); {
		case value.Kind != yaml.ScalarNode:
			d.mistake(value, path, "a command must be one text; put quotes around it if it has a colon or begins with a bracket")
		case isNull(value) || strings.TrimSpace(value.Value) == "":
			d.mistake(value, path, "the command is empty")
		case slices.ContainsFunc(commands, func(c Command) bool { return c.Name == name }):
			d.mistake(value, path, name+" comes twice")
		default:
			commands = append(commands, Command{name, value.Value})
		}
	}
	switch node.Kind {
	case yaml.MappingNode:
		for _, e := range d.entries(node) {
			add(e.key.Value, e.value)
		}
	case yaml.SequenceNode:
		for _, item := range node.Content {
			// Unquoted, [ -f x ] and [go, test] are lists too, and their words are no commands.
			if node.Style&yaml.FlowStyle != 0 && item.Style == 0 {
				d.mistake(node, path, "write the command as one text, in quotes if it begins with a bracket")
				break
			}
			add(scalar.Clip(resolve(item).Value), item)
		}
	default:
		add("", node)
	}
	return commands
}
