package scalar

import (
	"math"
	"strconv"
	"strings"
	"testing"
	"time"

	"agentboard/store/fault"
)

// accepted fails on an error that is not a short refusal.
func accepted(t *testing.T, err error) bool {
	t.Helper()
	if err != nil && (!fault.Is(err, fault.Invalid) || len(err.Error()) > 1000) {
		t.Fatalf("%v is no short refusal", err)
	}
	return err == nil
}

func FuzzNumbers(f *testing.F) {
	for _, text := range []string{"200,000", "-200_000", "200\u00a0000", "200K", " +7.00 ", "200.000", "9223372036854775808", "$0.42", "1e999", "NaN"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if n, err := Number(text); accepted(t, err) {
			written := strconv.FormatInt(n, 10)
			if again, err := Number(written); err != nil || again != n {
				t.Fatalf("%d reads back as %d, %v", n, again, err)
			}
			whole, _, _ := strings.Cut(text, ".")
			if strings.Trim(digits(whole), "0") != strings.Trim(digits(written), "0") || n != 0 && (n < 0) != strings.Contains(text, "-") {
				t.Fatalf("%d has other digits, or another sign", n)
			}
		}
		if n, err := Decimal(text); accepted(t, err) {
			if again, err := Decimal(strconv.FormatFloat(n, 'f', -1, 64)); err != nil || again != n || math.IsInf(n, 0) {
				t.Fatalf("%g reads back as %g, %v", n, again, err)
			}
		}
	})
}

func digits(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r < '0' || r > '9' }), "")
}

func FuzzTimes(f *testing.F) {
	for _, text := range []string{
		"2027-01-31t09:00:00.5z", "2027/1/31 9pm", "2027-01-31 09:00:00+02", "Tomorrow at 9:30 AM", "wed 14:00", "9am", "now",
		"in 1 hour and 30 minutes", "an hour ago", "+1.5d", "90s", "0", "999999999w", "2027-02-30",
		strings.Repeat("9", 400) + "s", "2027-01-31 09:00+24:00",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if length, err := Duration(text); accepted(t, err) {
			if length < 0 || length < time.Hour && strings.HasPrefix(text, "999999999") {
				t.Fatalf("it lasts %s", length)
			}
			if at, err := Future(strings.TrimSpace(text), now); err != nil || at.Sub(now) != length {
				t.Fatalf("it lasts %s, and as a time is %s, %v", length, at, err)
			}
		}
		future, err := Future(text, now)
		past, pastErr := Past(text, now)
		if accepted(t, err) != accepted(t, pastErr) || past.After(future) {
			t.Fatalf("ahead it is %s, %v; back it is %s, %v", future, err, past, pastErr)
		} else if err != nil {
			return
		}
		written, err := future.MarshalText() // as it goes to the board
		if again, againErr := Future(string(written), now); err != nil || againErr != nil || !again.Equal(future) {
			t.Fatalf("%s is written as %s, %v, and reads back as %s, %v", future, written, err, again, againErr)
		}
	})
}
