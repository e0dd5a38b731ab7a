// Package trackers reads the exports of other trackers, and sheets and plans. Each format has one file, which turns its
// rows into items. What they share comes before and after: node.go and sheet.go read rows, and convert.go writes records.
package trackers

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"agentboard/cmd/internal/plaintext"
	"agentboard/store/pgtext"
)

// MaxBytes is the largest source. It is read whole.
const MaxBytes = 100 << 20

// Format is a tracker's name.
type Format string

// DateOrder settles whether 01/02/2027 is in February.
type DateOrder string

// The two orders.
const (
	DayFirst   DateOrder = "day-first"
	MonthFirst DateOrder = "month-first"
)

// Options steer the reading.
type Options struct {
	// Zone is that of the times that give none.
	Zone  *time.Location
	Dates DateOrder
	// Columns has, for some of Fields, the header that a sheet gives it.
	Columns map[string]string
}

// reader is one format. It claims only what is surely its own.
type reader struct {
	format Format
	claims func(*Source) bool
	read   func(*Source) []*item
}

// In the order in which they are asked.
var readers = []reader{
	{"beads", isBeads, readBeads}, {"task-master", isTaskMaster, readTaskMaster}, {"github", isGitHub, readGitHub}, {"trello", isTrello, readTrello},
	{BacklogMD, isBacklogTask, readBacklogTask}, {"jira", isJira, readJira}, {"linear", isLinear, readLinear}, {"csv", isSheet, readSheet}, {"markdown", isPlan, readPlan},
}

// Formats lists what can be read.
func Formats() (formats []Format) {
	for _, r := range readers {
		formats = append(formats, r.format)
	}
	return formats
}

// LineError is a mistake on a line of a source.
type LineError struct {
	Line  int
	Cause error
}

func (e LineError) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Cause) }
func (e LineError) Unwrap() error { return e.Cause }

// Source is one file. Reading goes on past a mistake, and the first is kept.
type Source struct {
	Options
	// Path is the file's, or the name that stands for it.
	Path    string
	content []byte
	text    string
	// values are those of a JSON file, with its outer lists opened. Where that is broken they are what came before.
	values []*node
	broken error
	sheet  *sheet
	err    error

	notes   tally
	columns []column
	// inUTC is for a format whose times are in UTC without saying so. In any other, such times are gathered in localTimes.
	inUTC      bool
	localTimes []time.Time
}

var (
	openingFence   = regexp.MustCompile("^```(json|jsonl|csv|tsv|markdown|md)\n")
	openingComment = regexp.MustCompile(`^(\s*(//|#).*\n)+`)
)

// Open looks a file over. Its text is already decoded.
func Open(content []byte, options Options) *Source {
	s := &Source{Options: options, content: content, text: strings.ReplaceAll(pgtext.Clean(plaintext.Text(content)), "\r", "\n")}
	// As it is copied from a chat. The lines keep their numbers.
	if opening := openingFence.FindString(s.text); opening != "" && strings.HasSuffix(strings.TrimSpace(s.text), "\n```") {
		s.text = strings.TrimSuffix(strings.TrimSpace(s.text), "```")[len(opening)-1:]
	}
	if comment := openingComment.FindString(s.text); looksLikeJSON(s.text[len(comment):]) {
		s.text = strings.Repeat("\n", strings.Count(comment, "\n")) + s.text[len(comment):]
		s.values, s.broken = parseJSON(s.text)
	} else {
		s.sheet = findSheet(s.text, options.Columns)
	}
	return s
}

// Format is that of the reader that claims the source, or empty.
func (s *Source) Format() Format {
	for _, r := range readers {
		if r.claims(s) {
			return r.format
		}
	}
	return ""
}

// Fits reports whether someone may insist on a format. Any sheet is a csv, and what nobody claims may be anything.
func (s *Source) Fits(format Format) bool {
	found := s.Format()
	return found == "" || found == format || s.sheet != nil && (format == "csv" || found == "csv")
}

func (s *Source) fail(at *node, format string, args ...any) {
	if s.err == nil {
		s.err = LineError{at.line, fmt.Errorf(format, args...)}
	}
}

// first is the first value of a JSON file, or nil.
func (s *Source) first() *node {
	if len(s.values) == 0 {
		return nil
	}
	return s.values[0]
}

// begins reports whether any of a JSON file's first values passes a test. One of them may be a bad row.
func (s *Source) begins(test func(*node) bool) bool {
	return slices.ContainsFunc(s.values[:min(len(s.values), headerRows)], test)
}

// objects are a JSON file's values, which must all be objects.
func (s *Source) objects() []*node {
	if s.err = s.broken; s.err == nil && !looksLikeJSON(s.text) {
		s.err = errors.New("this is not JSON")
	}
	for _, value := range s.values {
		if value.kind != object {
			s.fail(value, "this is not an object")
		}
	}
	return s.values
}

// Backlog is all that was read for one import.
type Backlog struct {
	Options
	items      []*item
	columns    []column
	notes      tally
	localTimes []time.Time
}

// Add reads a source as a format.
func (b *Backlog) Add(s *Source, format Format) error {
	line := 1
	for text := range bytes.Lines(s.content) {
		if !utf8.Valid(text) {
			return LineError{line, errors.New(`this is not UTF-8 text; in a spreadsheet, save it as "CSV UTF-8"`)}
		}
		line++
	}
	s.notes = b.notes
	before := len(b.items)
	for _, r := range readers {
		if r.format != format {
			continue
		}
		for _, it := range r.read(s) {
			if it.format = format; it.title == "" {
				s.fail(it.row, "this has no title")
			} else if it.id == "" {
				s.fail(it.row, "this has no id")
			}
			it.origin = cmp.Or(it.origin, s.Path)
			b.items = append(b.items, it)
		}
	}
	if len(b.items) == before {
		s.notes.add("skipped", "a file was read as "+string(format)+", and has no item to bring")
	}
	b.columns, b.notes = append(b.columns, s.columns...), s.notes
	b.localTimes = append(b.localTimes, s.localTimes...)
	return s.err
}
