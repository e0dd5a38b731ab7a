package scalar

import (
	"testing"
	"time"

	"agentboard/store/fault"
)

// A Wednesday.
var now = time.Date(2027, 1, 27, 10, 0, 0, 0, time.FixedZone("", 3600))

func TestTimesAreReadAsPeopleWriteThem(t *testing.T) {
	for text, want := range map[string]string{
		"2027-01-31T09:00:00-05:00": "2027-01-31T09:00:00-05:00",
		"2027-01-31t09:00:00.5z":    "2027-01-31T09:00:00Z",
		"2027-01-31 09:00 UTC":      "2027-01-31T09:00:00Z",
		"2027-01-31 09:00:00+02":    "2027-01-31T09:00:00+02:00",
		"2027/1/31 9pm":             "2027-01-31T21:00:00+01:00",
		"2027-01-31":                "2027-01-31T00:00:00+01:00",
		"Tomorrow at 9:30 AM":       "2027-01-28T09:30:00+01:00",
		"wednesday 14:00":           "2027-02-03T14:00:00+01:00",
		"9am":                       "2027-01-28T09:00:00+01:00",
		"11:00":                     "2027-01-27T11:00:00+01:00",
		"in 1 hour and 30 minutes":  "2027-01-27T11:30:00+01:00",
		"an hour ago":               "2027-01-27T09:00:00+01:00",
		"+1.5d":                     "2027-01-28T22:00:00+01:00",
		"90s":                       "2027-01-27T10:01:30+01:00",
		"now":                       "2027-01-27T10:00:00+01:00",
	} {
		if got, err := Future(text, now); err != nil || got.Format(time.RFC3339) != want {
			t.Errorf("%q is %v, %v; want %s", text, got, err, want)
		}
	}
	if got, err := Past("7d", now); err != nil || !got.Equal(now.AddDate(0, 0, -7)) {
		t.Errorf("7d in the past is %v, %v", got, err)
	}
	for _, text := range []string{"", "01/02/2027", "30", "2027-02-30", "3 months", "999999999w", "soon", "2027-01-31 09:00 EST"} {
		if got, err := Future(text, now); !fault.Is(err, fault.Invalid) {
			t.Errorf("%q is %v, want a refusal", text, got)
		}
	}
}

func TestNumbersWithOneReadingAreAccepted(t *testing.T) {
	for _, text := range []string{"200000", "200,000", "200_000", "200 000", "200k", "200000.0", " +200000 "} {
		if got, err := Number(text); err != nil || got != 200_000 {
			t.Errorf("%q is %d, %v", text, got, err)
		}
	}
	for _, text := range []string{"200.000", "1,5", "0,500", "2.5", "", "99999999999999999999"} {
		if got, err := Number(text); err == nil {
			t.Errorf("%q is %d, want a refusal", text, got)
		}
	}
}

func TestATimeThatDaylightSavingSkipsIsNeverEarly(t *testing.T) {
	for name, day := range map[string]time.Time{
		"America/New_York": time.Date(2027, 3, 14, 0, 0, 0, 0, time.UTC),
		"Europe/Berlin":    time.Date(2027, 3, 28, 0, 0, 0, 0, time.UTC),
		"Pacific/Auckland": time.Date(2027, 9, 26, 0, 0, 0, 0, time.UTC),
	} {
		zone, err := time.LoadLocation(name)
		if err != nil {
			t.Fatal(err)
		}
		eve := time.Date(2027, day.Month(), day.Day()-1, 20, 0, 0, 0, zone)
		for _, text := range []string{"tomorrow 2:30am", "2:30", day.Format(time.DateOnly) + " 02:30"} {
			if got, err := Future(text, eve); err != nil || got.Format("2006-01-02 15:04") != day.Format(time.DateOnly)+" 03:30" {
				t.Errorf("in %s, %q is %v, %v", name, text, got, err)
			}
		}
	}
}
