package driver

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// toolServer is the name under which a program knows the board's tools.
const (
	toolServer = "board"
	toolPrefix = "mcp__" + toolServer + "__"
)

// mainInputs say what a call is about, in the tools that have one of them.
var mainInputs = []string{"command", "file_path", "notebook_path", "pattern", "url", "query"}

// inputInWords gives a tool's input as a person would read it: its main value, or a line for each.
func inputInWords(input json.RawMessage) string {
	var fields map[string]any
	_ = json.Unmarshal(input, &fields) // An input of another shape has nothing to show.
	for _, name := range mainInputs {
		if text, ok := fields[name].(string); ok {
			return text
		}
	}
	return strings.Join(fieldsInWords(fields), "\n")
}

func fieldsInWords(fields map[string]any) (lines []string) {
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		lines = append(lines, name+": "+valueInWords(fields[name]))
	}
	return lines
}

func valueInWords(value any) string {
	switch value := value.(type) {
	case map[string]any:
		return strings.Join(fieldsInWords(value), ", ")
	case []any:
		var items []string
		for _, item := range value {
			items = append(items, valueInWords(item))
		}
		return strings.Join(items, "; ")
	default:
		return fmt.Sprint(value)
	}
}

// content is a tool's output, which programs give as a string or as a list of blocks.
type content string

func (c *content) UnmarshalJSON(data []byte) error {
	var blocks []struct{ Type, Text string }
	if json.Unmarshal(data, &blocks) != nil {
		return json.Unmarshal(data, (*string)(c))
	}
	var parts []string
	for _, block := range blocks {
		if block.Type != "text" {
			block.Text = "[" + block.Type + "]"
		}
		parts = append(parts, block.Text)
	}
	*c = content(strings.Join(parts, "\n"))
	return nil
}

// filesChanged shows the paths that are in the working folder as relative to it.
func filesChanged(dir string, paths ...string) Step {
	step := Step{Kind: FilesChanged}
	for _, path := range paths {
		if relative, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(relative) {
			path = relative
		}
		step.Files = append(step.Files, path)
	}
	return step
}
