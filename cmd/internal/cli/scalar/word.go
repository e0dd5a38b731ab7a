// Package scalar reads single values as people and agents type them: words in any letter case, numbers, times and
// durations. It checks form only; the board checks meaning.
package scalar

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"agentboard/store/fault"
)

// Spell writes an enum value as SQL and the command line do: NEEDS_OWNER is needs-owner.
func Spell[T ~string](value T) string {
	return strings.ReplaceAll(strings.ToLower(string(value)), "_", "-")
}

// SpellAll is Spell for each value.
func SpellAll[T ~string](values []T) []string {
	words := make([]string, len(values))
	for i, value := range values {
		words[i] = Spell(value)
	}
	return words
}

// Word finds text among an enum's values, whatever its letter case and separators. what names the
// field in the error.
func Word[T ~string](what, text string, choices []T) (T, error) {
	for _, choice := range choices {
		if Fold(string(choice)) == Fold(text) {
			return choice, nil
		}
	}
	return "", fault.New(fault.Invalid, "%s %q is not one of: %s", what, Clip(text), strings.Join(SpellAll(choices), ", "))
}

// Words reads a comma-separated list of an enum's values. Empty text gives nil.
func Words[T ~string](what, text string, choices []T) ([]T, error) {
	var words []T
	for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' }) {
		word, err := Word(what, part, choices)
		if err != nil {
			return nil, err
		}
		words = append(words, word)
	}
	return words, nil
}

// Bool reads yes or no in their usual spellings.
func Bool(text string) (bool, error) {
	switch Fold(text) {
	case "true", "yes", "y", "on", "1":
		return true, nil
	case "false", "no", "n", "off", "0":
		return false, nil
	}
	return false, fault.New(fault.Invalid, "%q is neither true nor false", Clip(text))
}

// Patterns are compiled on first use, since every command pays for what a package does at start-up.
var wholeNumber = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([+-]?(?:\d+|[1-9]\d{0,2}(?:[,_ \x{a0}\x{202f}]\d{3})+))(?:\.0{1,2})?(k?)$`)
})

// Number reads a whole number such as 200000, 200,000, 200_000 or 200k. It refuses 200.000, which is
// 200 to some people and 200,000 to others.
func Number(text string) (int64, error) {
	if match := wholeNumber().FindStringSubmatch(strings.ToLower(strings.TrimSpace(text))); match != nil {
		digits := strings.NewReplacer(",", "", "_", "", " ", "", "\u00a0", "", "\u202f", "").Replace(match[1])
		if match[2] == "k" {
			digits += "000"
		}
		if n, err := strconv.ParseInt(digits, 10, 64); err == nil {
			return n, nil
		}
	}
	return 0, fault.New(fault.Invalid, "%q is not a whole number; write it like 3 or 200000", Clip(text))
}

// Decimal reads a number that may have a fraction, or a dollar sign before it.
func Decimal(text string) (float64, error) {
	n, err := strconv.ParseFloat(strings.TrimPrefix(text, "$"), 64)
	if err != nil || math.IsNaN(n) || math.IsInf(n, 0) {
		return 0, fault.New(fault.Invalid, "%q is not a number; write it like 0.42", Clip(text))
	}
	return n, nil
}

// Fold drops letter case and separators, so that ship_now, ship-now and shipNow are one word.
func Fold(text string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || r == ' ' {
			return -1
		}
		return r
	}, strings.ToLower(strings.TrimSpace(text)))
}

// Clip keeps a value short enough to quote in an error.
func Clip(text string) string {
	const most = 60
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most]) + "…"
	}
	return text
}
