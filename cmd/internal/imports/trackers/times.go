package trackers

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/goodsign/monday"
)

var (
	clockPattern = regexp.MustCompile(`(?i)T?(\d{1,2}):(\d\d)(?::(\d\d)([.,]\d+)?)?[\s\pZ]*(?:([ap])\.?[\s\pZ]?m\.?)?\s*(z|utc|gmt)?\s*(?:([+-]\d\d):?(\d\d)?)?\s*(?:\(.*\))?$`)
	datePieces   = regexp.MustCompile(`\d+|\pL+`)
	// Nobody writes the month first with dots.
	doubtfulDate = regexp.MustCompile(`^\s*(\d{1,2})[/-](\d{1,2})[/-]\d{2,4}\b`)
	serialDate   = regexp.MustCompile(`^[2-7]\d{4}([.,]\d+)?$`)
)

// months has each language's names, whole and short. One that means two months in two languages is left out.
var months = sync.OnceValue(func() map[string]int {
	months := map[string]int{}
	for _, locale := range monday.ListLocales() {
		for month := time.January; month <= time.December; month++ {
			for _, layout := range []string{"Jan", "January"} {
				name := fold(monday.Format(time.Date(2000, month, 1, 0, 0, 0, 0, time.UTC), layout, locale))
				if known, taken := months[name]; taken && known != int(month) {
					months[name] = 0
				} else {
					months[name] = int(month)
				}
			}
		}
	}
	for month := time.January; month <= time.December; month++ {
		months[fold(month.String()[:3])] = int(month)
	}
	months["sept"] = int(time.September)
	return months
})

// settleDates finds the order of day and month from any cell that is a date which leaves no doubt.
func (s *Source) settleDates(rows []*node) {
	if s.Dates != "" {
		return
	}
	var witness *node
	for _, row := range rows {
		for _, cell := range row.parts {
			const longest = 40
			if len(cell.text) > longest {
				continue
			}
			found := doubtfulDate.FindStringSubmatch(cell.text)
			if found == nil || strings.Trim(clockPattern.ReplaceAllString(cell.text[len(found[0]):], ""), " ,") != "" || number(found[1]) > 12 == (number(found[2]) > 12) {
				continue
			}
			order := MonthFirst
			if number(found[1]) > 12 {
				order = DayFirst
			}
			if witness == nil {
				s.Dates, witness = order, cell
			} else if order != s.Dates {
				s.fail(cell, "%q is %s, and %q on line %d is not; write them all one way", cell.text, order, witness.text, witness.line)
			}
		}
	}
}

func number(digits string) int {
	n, _ := strconv.Atoi(digits) // What is left out is 0.
	return n
}

// time is zero for a field that is empty.
func (s *Source) time(row *node, names ...string) time.Time {
	field := row.get(names...)
	if word := fold(field.String()); word == "" || word == "na" || word == "none" {
		return time.Time{}
	}
	at, ok := s.readTime(field, field.String())
	if !ok {
		s.fail(field, "%.60q is not a time; write it like 2027-01-31 09:30", field.String())
	}
	return at
}

func (s *Source) readTime(at *node, text string) (time.Time, bool) {
	if exact, err := time.Parse(time.RFC3339Nano, text); err == nil {
		// Go's zero time stands for none in the tools that are written in it.
		return exact.UTC(), exact.IsZero() || exact.Year() >= 1970 && exact.Year() < 9000
	}
	zone, clock := s.Zone, make([]string, clockPattern.NumSubexp()+1)
	if serialDate.MatchString(text) { // A spreadsheet's count of days.
		days, _ := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
		text = time.Date(1899, 12, 30, 0, 0, int(days*86400+0.5), 0, time.UTC).Format(time.DateTime)
	}
	if found := clockPattern.FindStringSubmatch(text); found != nil {
		clock, text = found, strings.TrimSuffix(text, found[0])
	}
	hour, minute, second := number(clock[1]), number(clock[2]), number(clock[3])
	if clock[5] != "" && hour <= 12 {
		hour = hour%12 + 12*strings.Index("ap", strings.ToLower(clock[5]))
	}
	if clock[6]+clock[7] != "" || s.inUTC {
		zone = time.FixedZone("", number(clock[7])*3600+number(clock[7][:min(1, len(clock[7]))]+clock[8])*60)
	}
	year, month, day, ok := s.readDate(at, text)
	if !ok || hour > 23 || minute > 59 || second > 60 {
		return time.Time{}, false
	}
	fraction, _ := strconv.ParseFloat("0"+strings.Replace(clock[4], ",", ".", 1), 64)
	read := time.Date(year, time.Month(month), day, hour, minute, second, int(fraction*1e6+0.5)*1000, zone).UTC()
	if clock[6]+clock[7] == "" && !s.inUTC {
		s.localTimes = append(s.localTimes, read)
	}
	return read, true
}

func (s *Source) readDate(at *node, text string) (year, month, day int, ok bool) {
	var digits []string
	for _, piece := range datePieces.FindAllString(text, -1) {
		if piece[0] <= '9' {
			digits = append(digits, piece)
		} else {
			month = cmp.Or(months()[fold(piece)], month) // The last, since "mar" is also a Tuesday.
		}
	}
	if month != 0 && len(digits) == 2 {
		digits = slices.Insert(digits, 1, strconv.Itoa(month))
	} else if month != 0 || len(digits) != 3 {
		return 0, 0, 0, false
	}
	day, month, year = number(digits[0]), number(digits[1]), number(digits[2])
	switch doubtful := doubtfulDate.MatchString(text) && day != month; {
	case len(digits[0]) == 4:
		day, year = year, day
	case doubtful && (s.Dates == MonthFirst || s.Dates == "" && month > 12):
		day, month = month, day
	case doubtful && s.Dates == "" && day <= 12:
		s.fail(at, "in %q, and in the whole file, either number could be the month; say which with --dates day-first or --dates month-first", strings.TrimSpace(text))
	}
	if year < 100 {
		year += 2000
	}
	date := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	return year, month, day, year >= 1970 && year < 9000 && date.Day() == day && int(date.Month()) == month
}
