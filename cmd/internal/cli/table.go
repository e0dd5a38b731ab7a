package cli

import (
	"strings"

	"github.com/rivo/uniseg"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/client"
)

const (
	columnGap = 2
	// leastLastColumn is kept even on a terminal too narrow for it, where the line then wraps.
	leastLastColumn = 24
)

// table is how one kind of record is listed: aligned under headings on a terminal, and as whole
// tab-separated lines, with no headings, in a pipe.
type table[T any] struct {
	columns []string
	row     func(T) []string
	// empty is said on a terminal when there are no rows.
	empty string
	// wraps keeps the last column whole on a terminal, where it is otherwise cut to fit.
	wraps bool
}

var cardTable = table[client.CardSummary]{
	columns: display.CardColumns, row: display.CardRow, empty: `No cards match. Add one with: board create "TITLE"`,
}

// list prints records, or with --json an array of them.
func (t table[T]) list(a *App, records []T) error {
	if len(records) == 0 && a.Columns > 0 && !a.json {
		a.note("%s", t.empty)
		return nil
	}
	return a.print(records, t.text(a, records))
}

// one prints one record, or with --json value.
func (t table[T]) one(a *App, value any, record T) error {
	return a.print(value, t.text(a, []T{record}))
}

// written prints the record that a write returned, unless the write failed.
func (t table[T]) written(a *App, record T, err error) error {
	if err != nil {
		return err
	}
	return t.one(a, &record, record)
}

func (t table[T]) text(a *App, records []T) string {
	var rows [][]string
	for _, record := range records {
		row := t.row(record)
		for i := range row {
			row[i] = display.Line(row[i])
		}
		rows = append(rows, row)
	}
	if a.Columns > 0 {
		return t.align(append([][]string{t.columns}, rows...), a.Columns)
	}
	var out strings.Builder
	for _, row := range rows {
		out.WriteString(strings.Join(row, "\t") + "\n")
	}
	return out.String()
}

func (t table[T]) align(rows [][]string, columns int) string {
	last := len(t.columns) - 1
	widths := make([]int, last)
	for i := range widths {
		for _, row := range rows {
			widths[i] = max(widths[i], uniseg.StringWidth(row[i])+columnGap)
		}
		columns -= widths[i]
	}
	var out strings.Builder
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row[:last] {
			line.WriteString(cell + strings.Repeat(" ", widths[i]-uniseg.StringWidth(cell)))
		}
		if t.wraps {
			line.WriteString(row[last])
		} else {
			line.WriteString(fit(row[last], max(columns, leastLastColumn)))
		}
		out.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
	return out.String()
}

func fit(text string, room int) string {
	if uniseg.StringWidth(text) <= room {
		return text
	}
	for letters := uniseg.NewGraphemes(text); letters.Next(); {
		room -= letters.Width()
		if room < 1 {
			at, _ := letters.Positions()
			return text[:at] + "…"
		}
	}
	return text
}
