package github

import (
	"regexp"
	"slices"
)

var (
	// A closing phrase is a keyword, and then an issue's number, with or without its repository, or its address.
	closingPhrase = regexp.MustCompile(`(?i)\b(close[sd]?|fix(?:e[sd])?|resolve[sd]?)(:? +(?:(?:[\w.-]+/[\w.-]+)?#|GH-|https?://[\w./-]+/issues/)\d+)\b`)
	code          = regexp.MustCompile("(?s)```.*?(?:```|$)|`[^`\n]*`")
)

// ClosingPhrases lists those such as "Fixes #12" in some Markdown. The host does not heed one that is in code.
func ClosingPhrases(text string) []string {
	return slices.Compact(slices.Sorted(slices.Values(closingPhrase.FindAllString(code.ReplaceAllString(text, "\n"), -1))))
}

// WithoutClosing keeps a text from closing any issue, with a space of no width after each keyword.
func WithoutClosing(text string) string { return closingPhrase.ReplaceAllString(text, "$1\u200b$2") }
