// Package plaintext reads text as editors save it, and cuts it to size.
package plaintext

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode reads UTF-8, or UTF-16 that has its byte order mark. With no mark, bytes pass as they are.
func Decode(in io.Reader) io.Reader {
	return transform.NewReader(in, unicode.BOMOverride(transform.Nop))
}

// DecodeBytes is Decode for a whole file or request.
func DecodeBytes(content []byte) []byte {
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), content) // It replaces what it cannot read.
	return decoded
}

// Text is DecodeBytes that also turns any system's line ends into \n.
func Text(content []byte) string {
	text := strings.ReplaceAll(string(DecodeBytes(content)), "\r\n", "\n")
	if !strings.Contains(text, "\n") {
		return strings.ReplaceAll(text, "\r", "\n")
	}
	return text
}

// CutMiddle keeps the beginning and the end of a text, keep characters in all, and marks the cut.
func CutMiddle(text string, keep int) string {
	cut := utf8.RuneCountInString(text) - keep
	if cut <= 0 {
		return text
	}
	head, tail := 0, len(text)
	for range keep / 2 {
		_, size := utf8.DecodeRuneInString(text[head:])
		head += size
	}
	for range keep - keep/2 {
		_, size := utf8.DecodeLastRuneInString(text[:tail])
		tail -= size
	}
	return fmt.Sprintf("%s\n[… %d characters cut …]\n%s", text[:head], cut, text[tail:])
}

// WholeRunes drops a character whose last bytes are missing from the end of text.
func WholeRunes(text []byte) []byte {
	for start := len(text) - 1; start >= max(0, len(text)-utf8.UTFMax); start-- {
		if utf8.RuneStart(text[start]) {
			if !utf8.FullRune(text[start:]) {
				return text[:start]
			}
			break
		}
	}
	return text
}
