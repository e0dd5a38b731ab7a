package document

import (
	"strings"

	"agentboard/cmd/internal/cli/scalar"
	"agentboard/cmd/internal/client"
	"agentboard/store/fault"
)

// Columns reads a new board's columns, each as STATUS or NAME=STATUS, and then :WIP if it has a limit.
func Columns(specs []string) ([]client.ColumnInput, error) {
	var columns []client.ColumnInput
	for _, spec := range specs {
		name, rest, named := strings.Cut(spec, "=")
		if !named {
			rest = spec
		}
		word, limit, limited := strings.Cut(rest, ":")
		status, err := scalar.Word("status", word, client.AllCardStatus)
		column := client.ColumnInput{Name: name, Status: status}
		if !named {
			column.Name = scalar.Spell(status)
		}
		if limited && err == nil {
			var n int64
			n, err = scalar.Number(limit)
			column.WipLimit = new(int(n))
		}
		if err != nil {
			return nil, fault.New(fault.Invalid, "the column %q is not like Doing=running:3: %s", scalar.Clip(spec), fault.From(err).Message)
		}
		columns = append(columns, column)
	}
	return columns, nil
}

// Labels reads a new board's labels, each as NAME or NAME=COLOR.
func Labels(specs []string) []client.LabelInput {
	var labels []client.LabelInput
	for _, spec := range specs {
		name, color, _ := strings.Cut(spec, "=")
		labels = append(labels, client.LabelInput{Name: name, Color: client.Optional(color)})
	}
	return labels
}
