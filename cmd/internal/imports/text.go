package imports

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"agentboard/cmd/internal/imports/trackers"
)

const (
	byteOrderMark = "\ufeff"
	// maxValue bounds the memory for one card or record. PostgreSQL takes no JSON value that is much larger.
	maxValue = 200 << 20
)

// splitter finds the JSON objects in what a program printed: one after another, in arrays, or between lines of
// warnings, as docs/import.md promises. json.Decoder reads each object, but could not skip what lies between them.
type splitter struct {
	in   *bufio.Reader
	line int
	// depth counts the open arrays, in which last is the last thing seen: '[', ',' or '}' for a value.
	depth int
	last  byte
	// sawJSON is set by the first object or array.
	sawJSON bool
	// noise has the numbers of the lines that were passed over.
	noise []int
}

func newSplitter(in *bufio.Reader) *splitter { return &splitter{in: in, line: 1} }

func (s *splitter) fail(format string, args ...any) error {
	return trackers.LineError{Line: s.line, Cause: fmt.Errorf(format, args...)}
}

// next returns the next object and the line on which it begins, or io.EOF.
func (s *splitter) next() (object []byte, line int, err error) {
	for {
		b, err := s.in.ReadByte()
		switch {
		case errors.Is(err, io.EOF) && s.depth > 0:
			return nil, 0, s.fail("the file is cut short: its list is never closed")
		case err != nil:
			return nil, 0, err
		case b == '\n':
			s.line++
		case b == ' ', b == '\t', b == '\r':
		case b == byteOrderMark[0] && begins(s.in, 0, byteOrderMark[1:]): // Files that were joined each have their own.
			_, _ = s.in.Discard(len(byteOrderMark) - 1) // These were just seen.
		case b == '{' && (s.depth == 0 || s.last != '}'):
			s.sawJSON, s.last = true, '}'
			line = s.line
			object, err = s.object()
			return object, line, err
		default:
			if err := s.between(b); err != nil {
				return nil, 0, err
			}
		}
	}
}

// between takes a byte that is outside every object.
func (s *splitter) between(b byte) error {
	switch {
	case b == '[' && (s.depth == 0 && s.opensList() || s.depth > 0 && s.last != '}'):
		s.sawJSON, s.depth, s.last = true, s.depth+1, b
	case b == ']' && s.depth > 0 && s.last != ',':
		s.depth, s.last = s.depth-1, '}'
	case b == ',' && s.depth > 0 && s.last == '}':
		s.last = b
	case b == ']' && s.depth > 0:
		return s.fail("this is not valid JSON: a comma comes before the list's end")
	case s.depth > 0:
		return s.fail("this is not a list of cards: it has %q where it cannot", string(rune(b)))
	case bytes.IndexByte([]byte(`",]}`), b) >= 0:
		return s.fail("this is not whole JSON: %q is outside any list or object; is the beginning missing?", string(rune(b)))
	default:
		return s.skipLine()
	}
	return nil
}

// opensList tells a list of cards from a warning that begins like "[WARN]".
func (s *splitter) opensList() bool {
	ahead, _ := s.in.Peek(256) // Less at the end of the file.
	ahead = bytes.TrimSpace(ahead)
	return len(ahead) == 0 || bytes.IndexByte([]byte(`{[]"/`), ahead[0]) >= 0
}

func (s *splitter) skipLine() error {
	s.noise = append(s.noise, s.line)
	for {
		b, err := s.in.ReadByte()
		if err != nil {
			return err
		}
		if b == '\n' || b == '\r' {
			return s.in.UnreadByte()
		}
	}
}

// object reads up to the brace that closes the one just read.
func (s *splitter) object() ([]byte, error) {
	object, start := []byte{'{'}, s.line
	quoted, escaped := false, false
	for depth := 1; depth > 0; {
		b, err := s.in.ReadByte()
		switch {
		case errors.Is(err, io.EOF):
			return nil, s.unclosed(object, start)
		case err != nil:
			return nil, err
		case len(object) == maxValue:
			return nil, trackers.LineError{Line: start, Cause: fmt.Errorf("this object is over %d MiB", maxValue>>20)}
		case b == '\n':
			s.line++
		case escaped:
			escaped = false
		case quoted:
			quoted, escaped = b != '"', b == '\\'
		case b == '"':
			quoted = true
		case b == '{':
			depth++
		case b == '}':
			depth--
		}
		object = append(object, b)
	}
	if !json.Valid(object) {
		return nil, syntaxError(object, start, json.Unmarshal(object, new(json.RawMessage)))
	}
	return object, nil
}

// unclosed explains an object that the file ends in, which a stray quote can cause as well.
func (s *splitter) unclosed(object []byte, start int) error {
	err := json.NewDecoder(bytes.NewReader(bytes.TrimSpace(object))).Decode(new(json.RawMessage))
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return s.fail("the file is cut short, in the object that begins on line %d", start)
	}
	return syntaxError(object, start, err)
}

func syntaxError(object []byte, line int, err error) error {
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok && syntax.Offset > 0 {
		line += bytes.Count(object[:syntax.Offset-1], []byte("\n"))
	}
	return trackers.LineError{Line: line, Cause: fmt.Errorf("this is not valid JSON: %w", err)}
}
