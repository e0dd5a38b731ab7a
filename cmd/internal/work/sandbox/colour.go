package sandbox

import (
	"io"
	"unicode/utf8"

	// Not the package above it, whose table of widths would slow every start of this program.
	"github.com/charmbracelet/x/ansi/parser"
)

// uncoloured reads a stream less its terminal codes, even those that come in two pieces.
type uncoloured struct {
	stream io.Reader
	state  parser.State
}

func (u *uncoloured) Read(into []byte) (kept int, err error) {
	for kept == 0 && err == nil && len(into) > 0 {
		var n int
		n, err = u.stream.Read(into)
		for _, b := range into[:n] {
			if u.isText(b) {
				into[kept] = b
				kept++
			}
		}
	}
	return kept, err
}

func (u *uncoloured) isText(b byte) bool {
	before := u.state
	if b == '\n' { // A stray escape must not swallow the lines after it.
		u.state = parser.GroundState
		return true
	} else if b < utf8.RuneSelf {
		u.state, _ = parser.Table.Transition(u.state, b)
	}
	return before == parser.GroundState && u.state == parser.GroundState
}
