package hermes

import (
	"bytes"
	"encoding/json"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// object is a JSON object whose values may be of any type, since agents write to Hermes's database with raw SQL.
type object map[string]json.RawMessage

func (o object) has(key string) bool { return len(o[key]) > 0 && string(o[key]) != "null" }

// text returns a string's content, any other value as it is written, and "" for null.
func (o object) text(key string) string { return textOf(o[key]) }

func textOf(value json.RawMessage) string {
	switch {
	case len(value) == 0 || string(value) == "null":
		return ""
	case value[0] != '"':
		return string(value)
	case !bytes.ContainsRune(value, '\\'):
		return string(value[1 : len(value)-1])
	}
	var text string
	_ = json.Unmarshal(value, &text) // It is a string of a document that was parsed.
	return text
}

// word returns text that is compared with a fixed set of words.
func (o object) word(key string) string { return strings.ToLower(strings.TrimSpace(o.text(key))) }

func (o object) number(key string) (float64, bool) {
	number, err := strconv.ParseFloat(o.word(key), 64)
	return number, err == nil && !math.IsNaN(number) && !math.IsInf(number, 0)
}

// count returns a whole number from 1 to most, or 0 if the field holds none.
func (o object) count(key string, most float64) int {
	if number, ok := o.number(key); ok && number >= 1 {
		return int(min(number, most))
	}
	return 0
}

// object returns a nested object, and wraps any other value in one.
func (o object) object(key string) object {
	var nested object
	if o.has(key) && json.Unmarshal(o[key], &nested) != nil {
		return object{"value": o[key]}
	}
	return nested
}

// without returns the fields that have a value, less some.
func (o object) without(keys ...string) object {
	rest := object{}
	for key, value := range o {
		if o.has(key) {
			rest[key] = value
		}
	}
	for _, key := range keys {
		delete(rest, key)
	}
	return rest
}

// set is for values that always marshal.
func set[T any](o object, key string, value T) { o[key], _ = json.Marshal(value) }

const (
	// leastMilliseconds is in the year 5138 as seconds, and in 1973 as milliseconds.
	leastMilliseconds = 1e11
	mostMilliseconds  = 1e14
)

// instant reads Unix seconds or milliseconds, or an ISO 8601 time. One with no zone is taken as UTC, as SQLite writes it.
func (o object) instant(key string) (at time.Time, zoned, ok bool) {
	if number, isNumber := o.number(key); isNumber {
		if number >= leastMilliseconds {
			return time.UnixMilli(int64(number)).UTC(), true, number < mostMilliseconds
		}
		return time.UnixMicro(int64(math.Round(number * 1e6))).UTC(), true, number >= 0
	}
	text := strings.ReplaceAll(strings.Replace(strings.ToUpper(o.word(key)), " ", "T", 1), " ", "")
	for _, clock := range []string{"2006-01-02T15:04:05", "2006-01-02T15:04", "2006-01-02"} {
		for _, zone := range []string{"Z07:00", "Z0700", "Z07", "UTC", ""} {
			if at, err := time.Parse(clock+zone, text); err == nil {
				return at.UTC().Truncate(time.Microsecond), zone != "", at.Unix() >= 0 && at.Unix() < leastMilliseconds
			}
		}
	}
	return time.Time{}, false, false
}

// pattern compiles on first use, so that other verbs do not pay for it as they start.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
