package environment

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"agentboard/cmd/internal/plaintext"
)

// The dotenv libraries quote a bad line in their errors, which here go on a card, and turn the unknown
// $word in a password into nothing. This reader does neither.

const envName = `[A-Za-z_][A-Za-z0-9_]*`

// ParseFile adds a file of NAME=VALUE lines to env. A value may use the variables that env has by then.
func ParseFile(content []byte, env map[string]string) error {
	text := plaintext.Text(content)
	if strings.ContainsRune(text, 0) || !utf8.ValidString(text) {
		return errors.New("it is not text; save it as UTF-8")
	}
	assignment := regexp.MustCompile(`^(?:export[ \t]+)?(` + envName + `)[ \t]*=`)
	for rest := text; ; {
		if rest = strings.TrimLeftFunc(rest, unicode.IsSpace); rest == "" {
			return nil
		}
		if rest[0] == '#' {
			_, rest, _ = strings.Cut(rest, "\n")
			continue
		}
		line := 1 + strings.Count(text[:len(text)-len(rest)], "\n")
		match := assignment.FindStringSubmatch(rest)
		if match == nil {
			return fmt.Errorf("line %d is not of the form NAME=VALUE", line)
		}
		value, after, err := envValue(rest[len(match[0]):], env)
		if err != nil {
			return fmt.Errorf("line %d: %w", line, err)
		}
		env[match[1]], rest = value, after
	}
}

// envValue reads the value that text begins with, and returns the lines after it.
func envValue(text string, env map[string]string) (value, rest string, err error) {
	start := strings.TrimLeftFunc(text, func(r rune) bool { return r != '\n' && unicode.IsSpace(r) })
	first, _ := utf8.DecodeRuneInString(start)
	switch first {
	case '“', '”', '‘', '’':
		return "", "", errors.New("the value is in curly quotes; use straight ones")
	case '\'', '"':
	default:
		value, rest, _ = strings.Cut(text, "\n")
		value = withoutComment(value)
		if value == "~" || strings.HasPrefix(value, "~/") {
			value = "${HOME}" + value[1:]
		}
		value, err = expand(value, env)
		return value, rest, err
	}

	end := 1
	for ; end < len(start) && start[end] != start[0]; end++ {
		if first == '"' && start[end] == '\\' {
			end++
		}
	}
	if end >= len(start) {
		return "", "", errors.New("a quote is never closed")
	}
	after, rest, _ := strings.Cut(start[end+1:], "\n")
	if withoutComment(after) != "" {
		return "", "", errors.New("there is text after the closing quote")
	}
	if value = start[1:end]; first == '"' {
		value, err = expand(value, env)
	}
	return value, rest, err
}

func withoutComment(line string) string {
	line, _, _ = strings.Cut(line, " #")
	line, _, _ = strings.Cut(line, "\t#")
	return strings.TrimSpace(line)
}

// expand replaces $NAME, ${NAME} and the escapes \$, \", \\ and \`.
func expand(value string, env map[string]string) (_ string, err error) {
	special := regexp.MustCompile(`\\[$"\\\x60]|\$` + envName + `|\$\{` + envName + `\}|\$[({]|\x60`)
	value = special.ReplaceAllStringFunc(value, func(found string) string {
		if found[0] == '\\' {
			return found[1:]
		}
		known, ok := env[strings.Trim(found, "${}")]
		if !ok {
			err = errors.New("the value uses a command, or a variable that is not set; to mean the characters themselves, put it in single quotes")
		}
		return known
	})
	return value, err
}
