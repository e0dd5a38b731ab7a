// Package secretscan finds private keys, tokens of well-known forms, and known values in a file of any kind or size.
// Nothing in the file can turn the search off.
package secretscan

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"

	"agentboard/cmd/internal/work/sandbox/environment"
)

const (
	// A large file is searched in pieces. They overlap by more than the length of any key.
	pieceBytes   = 4 << 20
	overlapBytes = 64 << 10
)

// Finding is one secret at one place.
type Finding struct {
	Line int
	// Kind says what it is, and may be shown. Secret may not.
	Kind, Secret string
}

// Scanner knows the values of some variables, beside the well-known forms.
type Scanner struct {
	values map[string]environment.Secrets
}

// New takes secret values by their variables' names.
func New(variables map[string]string) Scanner {
	s := Scanner{map[string]environment.Secrets{}}
	for name, value := range variables {
		// The lines that frame a key are the same in every key.
		s.values[name] = slices.DeleteFunc(environment.Secrets{}.With(value), func(line []byte) bool {
			return bytes.HasPrefix(line, []byte("-----")) && bytes.Count(line, []byte("-----")) == 2
		})
	}
	return s
}

// Scan reads content to its end, and returns its secrets in the order of their lines.
func (s Scanner) Scan(content io.Reader) ([]Finding, error) {
	var found []Finding
	var piece bytes.Buffer
	for line, wide := 1, false; ; {
		_, err := io.CopyN(&piece, content, pieceBytes)
		last := errors.Is(err, io.EOF)
		if err != nil && !last {
			return nil, err
		}
		text := piece.Bytes()
		if wide = wide || bytes.HasPrefix(text, []byte("\xff\xfe")) || bytes.HasPrefix(text, []byte("\xfe\xff")); wide {
			text = bytes.ReplaceAll(text, []byte{0}, nil) // This leaves the ASCII of UTF-16.
		}
		if found = append(found, s.search(text, line)...); last {
			break
		}
		line += bytes.Count(piece.Next(piece.Len()-overlapBytes), []byte("\n"))
	}
	slices.SortFunc(found, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Line, b.Line), strings.Compare(a.Kind, b.Kind), strings.Compare(a.Secret, b.Secret))
	})
	return slices.Compact(found), nil
}

// search gives the first place of each known value, and every place of a well-known form.
func (s Scanner) search(text []byte, firstLine int) (found []Finding) {
	for name, spellings := range s.values {
		for _, value := range spellings {
			if before, _, there := bytes.Cut(text, value); there {
				found = append(found, Finding{firstLine + bytes.Count(before, []byte("\n")), "the value of " + name, string(value)})
			}
		}
	}
	lower := bytes.ToLower(text)
	for _, f := range forms() {
		line, counted := firstLine, 0
		for _, span := range f.find(text, lower) {
			line, counted = line+bytes.Count(text[counted:span[0]], []byte("\n")), span[0]
			found = append(found, Finding{line, f.ID, string(text[span[0]:span[1]])})
		}
	}
	return found
}
