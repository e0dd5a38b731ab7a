// Package recur works out the times of a cron expression in a time zone.
package recur

import (
	"cmp"
	"strings"
	"time"
	_ "time/tzdata" // A container may have no zones of its own.

	"github.com/netresearch/go-cron"

	"agentboard/store/fault"
)

// As in cron itself, a day of the month and a day of the week together mean either.
var parser = cron.MustNewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor | cron.DowOrDom)

const (
	everyHour = 1<<24 - 1
	// The 29th of February can be eight years away.
	searchYears = 9
)

// Times is a cron expression in a zone.
type Times struct {
	spec cron.SpecSchedule
	zone *time.Location
}

// Zone finds a time zone by its name. An empty one is UTC.
func Zone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(cmp.Or(name, "UTC"))
	if err != nil || name == "Local" {
		return nil, fault.About("timeZone", "%q is unknown; give a name such as Europe/Berlin, or UTC", name)
	}
	return zone, nil
}

// Parse refuses an expression that has no times.
func Parse(expression, zone string) (t Times, err error) {
	refuse := func(why any) (Times, error) {
		return t, fault.About("cron", `%q cannot be used: %v. Give minute, hour, day, month and weekday, as in "0 7 * * 1-5"`, expression, why)
	}
	if t.zone, err = Zone(zone); err != nil {
		return t, err
	} else if strings.Contains(expression, "=") {
		return refuse("the zone is given apart")
	}
	parsed, err := parser.Parse(strings.TrimSpace(expression))
	if err != nil {
		return refuse(err)
	}
	spec, onTheClock := parsed.(*cron.SpecSchedule)
	if !onTheClock {
		return refuse("it names no time of day")
	}
	t.spec = *spec
	t.spec.MaxSearchYears = searchYears
	if t.Next(time.Now()).IsZero() {
		return refuse("that day never comes")
	}
	return t, nil
}

// Next returns the first time after this one, or zero if there is none.
//
// When daylight saving begins or ends, an expression that matches every hour follows real time. For any other, a time
// that the clock shows twice comes due only the first time, and a skipped time is moved forward by the length of the jump.
func (t Times) Next(after time.Time) time.Time {
	spec := t.spec
	spec.Location = time.UTC
	for from := t.reading(after).Add(-2 * time.Hour); ; {
		reading := spec.Next(from)
		if reading.IsZero() {
			return reading
		}
		// Near a change of the clocks, a later reading can be an earlier time.
		var first time.Time
		for limit := reading.Add(4 * time.Hour); !reading.IsZero() && !reading.After(limit); from, reading = reading, spec.Next(reading) {
			for _, at := range t.instants(reading) {
				if at.After(after) && (first.IsZero() || at.Before(first)) {
					first = at
				}
			}
		}
		if !first.IsZero() {
			return first
		}
	}
}

// First returns the first n times after this one.
func (t Times) First(n int, after time.Time) (times []time.Time) {
	for after = t.Next(after); len(times) < n && !after.IsZero(); after = t.Next(after) {
		times = append(times, after)
	}
	return times
}

// reading is what the zone's clock shows, written as a time in UTC.
func (t Times) reading(at time.Time) time.Time { return at.UTC().Add(t.offset(at)) }

func (t Times) offset(at time.Time) time.Duration {
	_, seconds := at.In(t.zone).Zone()
	return time.Duration(seconds) * time.Second
}

// instants are the times at which a reading of the clock comes due.
func (t Times) instants(reading time.Time) []time.Time {
	const day = 24 * time.Hour
	// These differ only near a change of the clocks: one uses the offset before it, and the other the offset since.
	before := reading.Add(-t.offset(reading.Add(-day)))
	since := reading.Add(-t.offset(reading.Add(day)))
	shownBefore := t.reading(before).Equal(reading)
	shownSince := t.reading(since).Equal(reading)
	switch {
	case shownBefore && shownSince && t.spec.Hour&everyHour == everyHour:
		return []time.Time{before, since}
	case shownSince && !shownBefore:
		return []time.Time{since}
	}
	return []time.Time{before}
}
