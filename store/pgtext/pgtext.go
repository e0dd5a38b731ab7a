// Package pgtext replaces what PostgreSQL's text cannot hold with U+FFFD.
package pgtext

import (
	"regexp"
	"strings"
)

const replacement = "\uFFFD"

// Clean replaces NULs and invalid UTF-8.
func Clean(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, replacement), "\x00", replacement)
}

// escapes matches a NUL and half of a surrogate pair, as JSON writes them. It also matches an escaped backslash and a
// whole pair, so that no part of those is mistaken for one.
var escapes = regexp.MustCompile(`\\(?:\\|u0000|u(?i:d[89ab][0-9a-f]{2})\\u(?i:d[c-f][0-9a-f]{2})|u(?i:d[89a-f][0-9a-f]{2}))`)

// CleanJSON is Clean for the strings in a JSON document.
func CleanJSON(document string) string {
	document = strings.ToValidUTF8(document, replacement)
	if !strings.Contains(document, `\u0000`) && !strings.Contains(document, `\ud`) && !strings.Contains(document, `\uD`) {
		return document
	}
	return escapes.ReplaceAllStringFunc(document, func(escape string) string {
		if len(escape) == len(`\u0000`) {
			return replacement
		}
		return escape
	})
}
