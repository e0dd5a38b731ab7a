package sandbox

import (
	"bytes"
	"io"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/ansi/parser"

	"agentboard/cmd/internal/plaintext"
)

// longestCode bounds what is held back for a terminal code that never ends.
const longestCode = 2048

// uncoloured reads a stream less its terminal codes, even those that come in two pieces.
type uncoloured struct {
	stream io.Reader
	// held may be the beginning of a code, and ready has none.
	held, ready []byte
	err         error
}

func (u *uncoloured) Read(into []byte) (int, error) {
	for len(u.ready) == 0 {
		if u.err != nil {
			return 0, u.err
		}
		n, err := u.stream.Read(into)
		text := append(u.held, into[:n]...) //nolint:gocritic // held is set anew below.
		whole := len(text)
		if u.err = err; err == nil {
			whole = len(text) - unfinished(text)
		}
		u.ready, u.held = strip(text[:whole]), bytes.Clone(text[whole:])
	}
	n := copy(into, u.ready)
	u.ready = u.ready[n:]
	return n, nil
}

// strip goes line by line, so that a stray escape cannot swallow the lines after it.
func strip(text []byte) (plain []byte) {
	for line := range bytes.Lines(text) {
		if bytes.IndexByte(line, ansi.ESC) < 0 {
			plain = append(plain, line...)
			continue
		}
		words, ended := bytes.CutSuffix(line, []byte("\n"))
		if plain = append(plain, ansi.Strip(string(words))...); ended {
			plain = append(plain, '\n')
		}
	}
	return plain
}

// unfinished is the length of the code or the character that a text ends in the middle of.
func unfinished(text []byte) int {
	line := text[bytes.LastIndexByte(text, '\n')+1:]
	state, start := parser.GroundState, 0
	for i, b := range line {
		if state == parser.GroundState {
			start = i
		}
		if b < 0x80 {
			state, _ = parser.Table.Transition(state, b)
		}
	}
	if state != parser.GroundState && len(line)-start < longestCode {
		return len(line) - start
	}
	return len(text) - len(plaintext.WholeRunes(text))
}
