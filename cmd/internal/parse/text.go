package parse

import (
	"bytes"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Text reads a file as editors save it: UTF-8, or UTF-16 with a byte order mark, with any system's
// line ends. Bytes that are not text are kept, for the caller to refuse or clean.
func Text(content []byte) string {
	if rest, marked := bytes.CutPrefix(content, []byte("\uFEFF")); marked {
		content = rest
	} else if decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content); err == nil {
		content = decoded
	}
	text := strings.ReplaceAll(string(content), "\r\n", "\n")
	if !strings.Contains(text, "\n") {
		return strings.ReplaceAll(text, "\r", "\n")
	}
	return text
}
