package github

import (
	"regexp"
	"strings"
)

// MostCharacters is the host's limit for a body or a comment.
const MostCharacters = 65536

const markStart = "<!-- board "

// Mark begins each comment that Board writes, and is not shown. It tells that comment from those of the person whose
// sign-in it is. The key says which comment it is. Anyone can copy a mark, so read it with KeyOf.
func Mark(key string) string { return markStart + key + " -->\n" }

// A mention is an at sign, however Markdown spells it, that is not within a word.
var mention = regexp.MustCompile(`(?i)(^|[^a-z0-9])((?:@|&commat;|&#0*64;|&#x0*40;)+)`)

// WithoutMentions puts a space of no width after each at sign that could notify a person or a team.
func WithoutMentions(text string) string {
	return mention.ReplaceAllString(text, "$1$2\u200b")
}

// Quiet makes Markdown from the board fit to stand in a body or a comment. It notifies nobody, and it can neither
// imitate a mark nor hide what follows it.
func Quiet(text string) string {
	text = strings.ReplaceAll(WithoutMentions(strings.TrimSpace(text)), "<!--", "<\u200b!--")
	open := ""
	for _, line := range fence.FindAllStringSubmatch(text, -1) {
		if open == "" {
			open = line[1]
		} else if strings.HasPrefix(line[1], open) && strings.TrimSpace(line[2]) == "" {
			open = ""
		}
	}
	return strings.TrimSpace(text + "\n" + open)
}

var fence = regexp.MustCompile("(?m)^ {0,3}(`{3,}|~{3,})([^`\n]*)$")
