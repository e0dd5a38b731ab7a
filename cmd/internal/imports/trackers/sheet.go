package trackers

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"agentboard/cmd/internal/cli/scalar"
)

// headers has, for each field, what sheets call it. Jira's follow its user's language. The first that a row fills is used.
//
//nolint:misspell // They are not all English.
var headers = map[string][]string{
	"title":    {"Title", "Summary", "Resumen", "Zusammenfassung", "Résumé", "Resumo", "Task", "Task name", "Subject", "Titel", "Título", "Titre", "Name"},
	"body":     {"Body", "Description", "Descripción", "Beschreibung", "Descrição", "Details", "Notes"},
	"id":       slices.Concat(jiraKeys, []string{"ID", "Key", "Task ID"}),
	"status":   {"Status", "State", "Estado", "État"},
	"done":     {"Done", "Complete", "Finished"},
	"priority": {"Priority", "Prioridad", "Priorität", "Priorité", "Prioridade"},
	"labels":   {"Labels", "Label", "Tags", "Etiquetas", "Stichwörter", "Étiquettes", "Categorias"},
	"assignee": {"Assignee", "Assigned to", "Owner", "Persona asignada", "Zugewiesene Person", "Bearbeiter", "Personne assignée", "Responsable", "Responsável"},
	"author":   {"Author", "Reporter", "Creator", "Created by", "Informador", "Creador", "Autor", "Ersteller", "Rapporteur", "Relator"},
	"created":  {"Created", "Created at", "Created on", "Creada", "Erstellt", "Création", "Criado"},
	"updated":  {"Updated", "Updated at", "Last modified", "Actualizada", "Aktualisiert", "Mise à jour", "Atualizado", "Atualizado(a)"},
	"closed":   {"Closed", "Closed at", "Completed", "Completed at", "Resolved", "Resuelta", "Erledigt", "Résolue", "Resolvido"},
	"parent":   {"Parent key", "Clave principal", "Parent", "Parent id", "Parent issue", "Parent task", "Principal", "Custom field (Epic Link)"},
	"after":    {"After", "Blocked by", "Depends on", "Dependencies"},
}

// Fields are what a column can be named as.
func Fields() []string { return slices.Sorted(maps.Keys(headers)) }

// ParseColumns reads pairs such as title=Summary.
func ParseColumns(pairs []string) (map[string]string, error) {
	columns := map[string]string{}
	for _, pair := range pairs {
		name, header, _ := strings.Cut(pair, "=")
		field, err := scalar.Word("a column's field", strings.TrimSpace(name), Fields())
		if err != nil {
			return nil, err
		} else if strings.TrimSpace(header) == "" {
			return nil, fmt.Errorf("say which column it is, as in %s=HEADER", field)
		}
		columns[field] = header
	}
	return columns, nil
}

// sheet is a file's delimiter and header.
type sheet struct {
	delimiter rune
	header    *node
	known     int
}

// headerRows is how far down a header is looked for.
const headerRows = 20

func newCSVReader(text string, delimiter rune, lazy bool) *csv.Reader {
	in := csv.NewReader(strings.NewReader(text))
	in.Comma, in.FieldsPerRecord, in.LazyQuotes, in.TrimLeadingSpace = delimiter, -1, lazy, delimiter != '\t'
	return in
}

// findSheet finds the row near the top that names a title and the most other fields. It is nil if there is none.
func findSheet(text string, columns map[string]string) (best *sheet) {
	for _, delimiter := range ",;\t" {
		in := newCSVReader(text, delimiter, true)
		for number := range headerRows {
			cells, err := in.Read()
			if err != nil {
				break
			}
			found := &sheet{delimiter: delimiter, header: headerOf(cells, columns)}
			found.header.line, _ = in.FieldPos(0)
			for _, names := range headers {
				if found.header.hasAny(names...) {
					found.known++
				}
			}
			// Alone, a name may be anybody's, and a word on a line may be a heading.
			sure := found.known > 1 || number == 0 && (found.header.hasAny("Title", "Summary", "Task") && !strings.HasPrefix(cells[0], "#")) ||
				found.header.has("Title") && (len(cells) > 1 || len(columns) > 0)
			if sure && found.header.hasAny(headers["title"]...) && (best == nil || found.known > best.known) {
				best = found
			}
		}
	}
	return best
}

// headerOf gives a column that the person has named the first key of its field, and takes that key from any other.
func headerOf(cells []string, columns map[string]string) *node {
	header := &node{kind: object}
	for i, cell := range cells {
		name, key := strings.TrimSpace(cell), fold(cell)
		if name == "" {
			name = fmt.Sprint("Column ", i+1)
		}
		for _, field := range slices.Sorted(maps.Keys(columns)) {
			if first := fold(headers[field][0]); fold(columns[field]) == fold(cell) {
				key = first
				break
			} else if key == first {
				key = ""
			}
		}
		header.names, header.keys = append(header.names, name), append(header.keys, key)
	}
	return header
}

func (s *Source) header() *node {
	if s.sheet == nil {
		return nil
	}
	return s.sheet.header
}

// Spreadsheets, Linear and `board list --csv` put this before text that looks like a formula.
var formulaGuard = regexp.MustCompile(`^'(\s*[-+=@<>∑√∏＝＋－＠＜＞]|[\t\n])`)

// rows are those under the header, less empty ones and repeats of it. With whole, each must have every column.
func (s *Source) rows(whole bool) []*node {
	if s.sheet == nil {
		s.err = errors.New("no column of titles was found; name it, as in --column title=Summary")
		return nil
	}
	for field, name := range s.Columns {
		if !slices.ContainsFunc(s.sheet.header.names, func(header string) bool { return fold(header) == fold(name) }) {
			s.fail(s.sheet.header, "there is no column %q for %s; there are: %s", name, field, strings.Join(s.sheet.header.names, ", "))
		}
	}
	rows, err := s.readRows(whole, false)
	if errors.Is(err, csv.ErrBareQuote) { // As someone types it: a 5" disk.
		rows, err = s.readRows(whole, true)
	}
	if mistake, ok := errors.AsType[*csv.ParseError](err); ok {
		s.fail(&node{line: mistake.StartLine}, "this row has a quote that is never closed, or text after one; is the file cut short?")
	}
	if last := len(rows) - 1; last > 0 && slices.Contains([]string{"total", "totals", "grandtotal", "sum"}, fold(rows[last].parts[0].text)) {
		s.notes.add("skipped", "the last row was taken for a total, and left out")
		rows = rows[:last]
	}
	s.settleDates(rows)
	return rows
}

func (s *Source) readRows(whole, lazy bool) (rows []*node, err error) {
	header, in := s.sheet.header, newCSVReader(s.text, s.sheet.delimiter, lazy)
	for ragged := false; ; {
		cells, err := in.Read()
		if errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return nil, err
		}
		row := &node{kind: object, names: header.names, keys: header.keys}
		row.line, _ = in.FieldPos(0)
		if row.line <= header.line || strings.TrimSpace(strings.Join(cells, "")) == "" || s.isHeader(cells) {
			continue
		}
		short, last := len(cells) < len(header.names), int(in.InputOffset()) == len(s.text)
		switch {
		case short && (whole || last && !ragged && len(rows) > 0 && !strings.HasSuffix(s.text, "\n")):
			s.fail(row, "this row has %d of the %d columns; is the file cut short?", len(cells), len(header.names))
		case !short && strings.TrimSpace(strings.Join(cells[len(header.names):], "")) != "":
			s.fail(row, "this row has %d columns, and the header %d; put quotes around text that has a %q", len(cells), len(header.names), s.sheet.delimiter)
		}
		for _, cell := range cells[:min(len(cells), len(header.names))] {
			if strings.HasPrefix(cell, "'") && formulaGuard.MatchString(cell) {
				cell = cell[1:]
			}
			row.parts = append(row.parts, &node{line: row.line, text: cell})
		}
		rows, ragged = append(rows, row), ragged || short
	}
}

func (s *Source) isHeader(cells []string) bool {
	names := s.sheet.header.names
	return len(cells) == len(names) && slices.EqualFunc(cells, names, func(cell, name string) bool {
		return fold(cell) == fold(name) || cell == "" && strings.HasPrefix(name, "Column ")
	})
}

func (n *node) field(name string) string { return n.str(headers[name]...) }

// listed splits the cells of a field at their commas.
func (n *node) listed(name string) (all []string) {
	for _, cell := range texts(n.all(headers[name]...)) {
		for part := range strings.FieldsFuncSeq(cell, func(r rune) bool { return r == ',' || r == ';' || r == '\n' }) {
			if part = strings.TrimSpace(part); part != "" {
				all = append(all, part)
			}
		}
	}
	return all
}

// rowItem reads what every sheet may have, but for its state and the time of that.
func (s *Source) rowItem(row *node) *item {
	return &item{
		row: row, id: row.field("id"), title: row.take(headers["title"]...), body: row.take(headers["body"]...), priority: s.priority(row.field("priority")),
		labels: row.listed("labels"), assignee: row.field("assignee"), author: row.field("author"), parent: row.field("parent"), after: row.listed("after"),
		created: s.time(row, headers["created"]...), updated: s.time(row, headers["updated"]...),
	}
}
