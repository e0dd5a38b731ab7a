package recur_test

import (
	"strings"
	"testing"
	"time"

	"agentboard/store/fault"
	"agentboard/store/recur"
)

func TestTimes(t *testing.T) {
	for name, c := range map[string]struct{ cron, zone, after, want string }{
		"weekdays":                {"0 7 * * 1-5", "Europe/Berlin", "2027-01-01T06:00:00Z", "01-04 06:00, 01-05 06:00"},
		"a time that is left out": {"30 2 * * *", "Europe/Berlin", "2027-03-27T00:00:00Z", "03-27 01:30, 03-28 01:30, 03-29 00:30"},
		"the same, in the west":   {"30 2 * * *", "America/New_York", "2027-03-13T12:00:00Z", "03-14 07:30, 03-15 06:30"},
		"a time that comes twice": {"30 2 * * *", "Europe/Berlin", "2027-10-30T12:00:00Z", "10-31 00:30, 11-01 01:30"},
		"no midnight":             {"@daily", "America/Santiago", "2027-09-04T12:00:00Z", "09-05 04:00, 09-06 03:00"},
		"half an hour's change":   {"15 2 * * *", "Australia/Lord_Howe", "2027-10-02T00:00:00Z", "10-02 15:45, 10-03 15:15"},
		"hourly, going back":      {"30 * * * *", "Europe/Berlin", "2027-10-30T23:00:00Z", "10-30 23:30, 10-31 00:30, 10-31 01:30, 10-31 02:30"},
		"hourly, going forward":   {"30 * * * *", "Europe/Berlin", "2027-03-28T00:00:00Z", "03-28 00:30, 03-28 01:30, 03-28 02:30"},
		"either day":              {"0 0 13 * FRI", "", "2027-01-07T00:00:00Z", "01-08 00:00, 01-13 00:00, 01-15 00:00"},
		"Sunday as 7":             {" 0 0 * * 7 ", "UTC", "2027-01-01T00:00:00Z", "01-03 00:00"},
	} {
		times, err := recur.Parse(c.cron, c.zone)
		after, _ := time.Parse(time.RFC3339, c.after)
		if err != nil {
			t.Fatal(name, err)
		}
		var got []string
		for _, at := range times.First(strings.Count(c.want, ",")+1, after) {
			got = append(got, at.UTC().Format("01-02 15:04"))
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: %q, want %s", name, got, c.want)
		}
	}
}

func TestWhatHasNoTimesIsRefusedWithTheCause(t *testing.T) {
	for _, c := range [][3]string{
		{"0 25 * * *", "", "25"}, {"0 7 * *", "", "5 fields"}, {"0 0 30 2 *", "", "never comes"}, {"@every 1s", "", "no time of day"},
		{"TZ=UTC", "", "given apart"}, {"", "", "cannot be used"}, {"@daily", "Mars/Olympus", "Europe/Berlin"}, {"@daily", "Local", "unknown"},
	} {
		if _, err := recur.Parse(c[0], c[1]); !fault.Is(err, fault.Invalid) || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%q: %v", c, err)
		}
	}
}

func FuzzADailyCardComesOnceADayAndNeverEarly(f *testing.F) {
	zones := []string{"Europe/Berlin", "America/New_York", "America/Santiago", "Australia/Lord_Howe", "Africa/Cairo", "Asia/Kolkata"}
	for zone := range zones {
		f.Add(uint8(zone), uint8(0), uint8(0))
		f.Add(uint8(zone), uint8(2), uint8(15))
	}
	f.Fuzz(func(t *testing.T, which, hour, minute uint8) {
		zone, err := recur.Zone(zones[int(which)%len(zones)])
		if err != nil {
			t.Fatal(err)
		}
		clock := time.Date(2027, 1, 1, int(hour%24), int(minute%60), 0, 0, time.UTC)
		times, err := recur.Parse(clock.Format("4 15 * * *"), zone.String())
		if err != nil {
			t.Fatal(err)
		}
		for day, at := range times.First(365, time.Date(2026, 12, 31, 23, 59, 59, 0, zone)) {
			shown, _ := time.Parse(time.DateTime, at.In(zone).Format(time.DateTime))
			if late := shown.Sub(clock.AddDate(0, 0, day)); late < 0 || late > time.Hour {
				t.Fatalf("day %d comes at %s", day, at.In(zone))
			}
		}
	})
}
