package scalar

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"agentboard/store/fault"
)

const day = 24 * time.Hour

var durationPart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\d+(?:\.\d+)?|an?\b)\s*([a-z]+)[\s,]*(?:and\s+)?`)
})

// Duration reads a length of time such as 90s, 1h30m, 2d or "3 weeks". Only 0 may have no unit.
func Duration(text string) (time.Duration, error) {
	rest := strings.ToLower(strings.TrimSpace(text))
	if rest == "0" {
		return 0, nil
	}
	for total := 0.0; ; {
		match := durationPart().FindStringSubmatch(rest)
		if match == nil {
			break
		}
		count, _ := strconv.ParseFloat(match[1], 64) // Too many digits give infinity.
		if match[1][0] == 'a' {
			count = 1 // "an hour"
		}
		total += count * float64(unit(match[2]))
		if unit(match[2]) == 0 || total >= math.MaxInt64 {
			break
		}
		rest = rest[len(match[0]):]
		if rest == "" {
			return time.Duration(total), nil
		}
	}
	return 0, fault.New(fault.Invalid, "%q is not a duration; write it like 90s, 15m, 1h30m or 2d", Clip(text))
}

func unit(name string) time.Duration {
	if name == "ms" {
		return time.Millisecond
	}
	switch strings.TrimSuffix(name, "s") {
	case "", "sec", "second":
		return time.Second
	case "m", "min", "minute":
		return time.Minute
	case "h", "hr", "hour":
		return time.Hour
	case "d", "day":
		return day
	case "w", "wk", "week":
		return 7 * day
	}
	return 0
}

// Future reads a time. One that names no direction, such as 2h, 9am or friday, is the next such.
// Without a zone it is in now's.
func Future(text string, now time.Time) (time.Time, error) { return instant(text, now, 1) }

// Past is Future for a time that looks back: 7d is seven days ago.
func Past(text string, now time.Time) (time.Time, error) { return instant(text, now, -1) }

func instant(text string, now time.Time, direction int) (time.Time, error) {
	words := strings.Join(strings.Fields(strings.ToLower(text)), " ")
	for _, read := range []func(string, time.Time, int) (time.Time, bool){relative, dated, named} {
		if at, ok := read(words, now, direction); ok {
			return at, nil
		}
	}
	return time.Time{}, fault.New(fault.Invalid,
		`%q is not a time; write it like 2027-01-31T09:00:00+01:00, "2027-01-31 09:00", "tomorrow 9am" or 2h`, Clip(text))
}

func relative(words string, now time.Time, direction int) (time.Time, bool) {
	if rest, ok := strings.CutSuffix(words, " ago"); ok {
		words, direction = rest, -1
	} else if rest := strings.TrimPrefix(strings.TrimPrefix(words, "in "), "+"); rest != words {
		words, direction = rest, 1
	}
	length, err := Duration(words)
	return now.Add(time.Duration(direction) * length), err == nil || words == "now"
}

// dated reads the forms that begin with a year. 01/02/2027 is left out: it has two readings.
func dated(words string, now time.Time, _ int) (time.Time, bool) {
	words = strings.NewReplacer(" UTC", "Z", "/", "-").Replace(strings.ToUpper(words))
	for _, clock := range []string{"T15:04:05", " 15:04:05", "T15:04", " 15:04", " 3:04PM", " 3:04 PM", " 3PM", " 3 PM", ""} {
		for _, zone := range []string{"Z07:00", "Z0700", "Z07", " Z07:00", " Z0700", ""} {
			if at, err := time.Parse("2006-1-2"+clock+zone, words); err == nil && zone == "" {
				return inZone(at, now.Location()), true
			} else if err == nil {
				_, offset := at.Zone()
				return at, (time.Duration(offset) * time.Second).Abs() < day // RFC 3339 can write no larger one.
			}
		}
	}
	return time.Time{}, false
}

// named reads a day's name, a time of day, or both.
func named(words string, now time.Time, direction int) (time.Time, bool) {
	name, clockText, _ := strings.Cut(words, " ")
	days, isDay := daysTo(name, now, direction)
	if !isDay {
		clockText = words
	}
	clock, ok := readClock(clockText)
	if !ok && (!isDay || clockText != "") {
		return time.Time{}, false
	}
	reading := time.Date(now.Year(), now.Month(), now.Day()+days, clock.Hour(), clock.Minute(), clock.Second(), 0, time.UTC)
	if !isDay && inZone(reading, now.Location()).Compare(now) == -direction {
		reading = reading.AddDate(0, 0, direction)
	}
	return inZone(reading, now.Location()), true
}

// inZone takes a date and time that were parsed as UTC, and returns the instant at which a zone's clocks show them.
// A time that daylight saving skips is moved forward by the length of the jump.
func inZone(reading time.Time, zone *time.Location) time.Time {
	at := time.Date(reading.Year(), reading.Month(), reading.Day(),
		reading.Hour(), reading.Minute(), reading.Second(), reading.Nanosecond(), zone)
	_, offset := at.Zone()
	return at.Add(max(0, reading.Sub(at.Add(time.Duration(offset)*time.Second))))
}

func daysTo(name string, now time.Time, direction int) (int, bool) {
	if days, ok := map[string]int{"yesterday": -1, "today": 0, "tomorrow": 1}[name]; ok {
		return days, true
	}
	for days := 1; days <= 7; days++ {
		weekday := strings.ToLower(now.AddDate(0, 0, direction*days).Weekday().String())
		if name == weekday || name == weekday[:3] {
			return direction * days, true
		}
	}
	return 0, false
}

func readClock(text string) (time.Time, bool) {
	text = strings.ReplaceAll(strings.TrimPrefix(text, "at "), " ", "")
	for _, layout := range []string{"15:04:05", "15:04", "3:04pm", "3pm"} {
		if clock, err := time.Parse(layout, text); err == nil {
			return clock, true
		}
	}
	return time.Time{}, false
}
