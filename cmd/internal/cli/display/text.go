// Package display writes the board's records as plain text, for the CLI and MCP alike. Whatever a
// card holds comes out as text: nothing in it can steer a terminal.
package display

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"
)

// Text keeps lines and tabs, and replaces other control characters with U+FFFD.
func Text(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && steersTerminal(r) {
			return utf8.RuneError
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

// Line is Text on one line and with no tabs, so that it stays in its column.
func Line(text string) string {
	return strings.Map(func(r rune) rune {
		if r == '\n' || r == '\t' {
			return ' '
		}
		return r
	}, Text(text))
}

var colourOrMovement = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\x1b\[[0-?]*[ -/]*[@-~]`) })

// Log is Text for a program's output: colours are dropped, and each redraw of a line is a new line.
func Log(text string) string {
	text = strings.ReplaceAll(colourOrMovement().ReplaceAllString(text, ""), "\r\n", "\n")
	return Text(strings.ReplaceAll(text, "\r", "\n"))
}

// steersTerminal is true of control characters, and of those that reverse the text after them.
func steersTerminal(r rune) bool {
	overridesDirection := r >= '\u202a' && r <= '\u202e'
	isolatesDirection := r >= '\u2066' && r <= '\u2069'
	return unicode.IsControl(r) || overridesDirection || isolatesDirection
}

// Cut keeps the first most characters of a text, and says how many it left out. 0 keeps all.
func Cut(text string, most int) string {
	if runes := []rune(text); most > 0 && len(runes) > most {
		return fmt.Sprintf("%s [… %d more characters]", string(runes[:most]), len(runes)-most)
	}
	return text
}

// JSON writes a value on one line, with every character that could steer a terminal escaped.
func JSON(value any) ([]byte, error) {
	var plain, escaped bytes.Buffer
	encoder := json.NewEncoder(&plain)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	for _, r := range plain.String() {
		if r != '\n' && steersTerminal(r) {
			fmt.Fprintf(&escaped, `\u%04x`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.Bytes(), nil
}

// Time writes an instant in RFC 3339, in the local zone. Nil is empty.
func Time(at *time.Time) string {
	if at == nil {
		return ""
	}
	return at.Local().Format(time.RFC3339)
}

// Length writes a duration in its two largest units, such as 3h5m.
func Length(d time.Duration) string {
	const day = 24 * time.Hour
	switch d = d.Round(time.Second); {
	case d >= day:
		return fmt.Sprintf("%dd%dh", d/day, d%day/time.Hour)
	case d >= time.Hour:
		return fmt.Sprintf("%dh%dm", d/time.Hour, d%time.Hour/time.Minute)
	}
	return d.String()
}

// Number writes a nullable whole number. Nil is empty.
func Number[T int | int64](n *T) string {
	if n == nil {
		return ""
	}
	return fmt.Sprint(*n)
}

// Dollars writes a nullable cost. Nil is empty.
func Dollars(cost *float64) string {
	if cost == nil {
		return ""
	}
	return fmt.Sprintf("$%.2f", *cost)
}

// join puts the parts that are not empty together.
func join(separator string, parts ...string) string {
	var kept []string
	for _, part := range parts {
		if part != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, separator)
}

// around wraps text that is not empty.
func around(before, text, after string) string {
	if text == "" {
		return ""
	}
	return before + text + after
}

// indent sets users' text apart, so that none of its lines can pass for one of ours.
func indent(text string) string {
	return "    " + strings.ReplaceAll(strings.TrimRight(Text(text), "\n"), "\n", "\n    ")
}
