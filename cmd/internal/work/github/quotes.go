package github

import (
	"context"
	"regexp"
	"strings"
)

// Unheard joins the words of those comments whose authors are not heard.
func (r Repo) Unheard(ctx context.Context, comments []Comment) (string, error) {
	var words strings.Builder
	for _, c := range comments {
		if heard, err := r.Hears(ctx, c.Author); err != nil {
			return "", err
		} else if !heard {
			words.WriteString(lettersOf(c.Body) + "\n")
		}
	}
	return words.String(), nil
}

var (
	quotedLine = regexp.MustCompile(`(?m)^ {0,3}>.*$`)
	notLetters = regexp.MustCompile(`[^\pL\pN]+`)
)

// lettersOf leaves out the marks and spaces, since the host rewrites those when it quotes a comment for a reply.
func lettersOf(text string) string { return notLetters.ReplaceAllString(text, "") }

// WithoutQuotesOf takes out of a writer's text the lines that quote what Unheard has given.
func WithoutQuotesOf(unheard, text string) string {
	return quotedLine.ReplaceAllStringFunc(text, func(line string) string {
		if letters := lettersOf(line); letters != "" && strings.Contains(unheard, letters) {
			return "> (a line by someone who may not write to the repository)"
		}
		return line
	})
}
