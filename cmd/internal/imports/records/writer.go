package records

import (
	"cmp"
	"encoding/json"
	"io"
	"strings"
	"time"
	"unicode"
)

// Writer writes one file in the export format. It keeps the first error, and writes nothing after it.
type Writer struct {
	out    *json.Encoder
	err    error
	count  int
	labels map[Label]string
}

// Header is what a converter says of its whole source.
type Header struct {
	Source string `json:"source"`
	// LocalTimes are the times that gave no zone, and Zone is the one that they were read in.
	Zone       string      `json:"zone,omitempty"`
	LocalTimes []time.Time `json:"local_times,omitempty"`
}

// NewWriter begins a file that was converted from a source.
func NewWriter(w io.Writer, header Header) *Writer {
	writer := &Writer{out: json.NewEncoder(w), labels: map[Label]string{}}
	writer.out.SetEscapeHTML(false)
	writer.err = writer.out.Encode(struct {
		Format  string `json:"format"`
		Version int    `json:"version"`
		Header
	}{"board-export", 1, header})
	return writer
}

// Add writes a record.
func (w *Writer) Add(r Record) {
	if w.err == nil {
		w.count++
		w.err = w.out.Encode(struct {
			Type string `json:"type"`
			Data Record `json:"data"`
		}{r.recordType(), r})
	}
}

// Fail ends the writing.
func (w *Writer) Fail(err error) { w.err = cmp.Or(w.err, err) }

// Err is the first error so far.
func (w *Writer) Err() error { return w.err }

// End writes the last record.
func (w *Writer) End() error {
	w.Add(end{Records: w.count})
	return w.err
}

// Caption makes text fit for the name of a label or a column. It may be left empty.
func Caption(text string) string {
	const most = 50
	letters := []rune(strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) || unicode.IsControl(r) }), " "))
	return strings.TrimSpace(string(letters[:min(len(letters), most)]))
}

// Label puts labels on a card, and on its board. Labels differ by more than their case, so the first spelling stands for all.
func (w *Writer) Label(card Card, names ...string) {
	given := map[Label]bool{}
	for _, name := range names {
		name = Caption(name)
		key := Label{Board: card.Board, Name: strings.ToLower(name)}
		if name == "" || given[key] {
			continue
		}
		if given[key] = true; w.labels[key] == "" {
			w.labels[key] = name
			w.Add(Label{Board: card.Board, Name: name})
		}
		w.Add(cardLabel{Card: card.ID, Board: card.Board, Label: w.labels[key]})
	}
}
