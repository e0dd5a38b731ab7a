package scalar

import (
	"cmp"
	"strings"
	"time"

	"github.com/thlib/go-timezone-local/tzlocal"
)

// LocalZone names this machine's time zone. One with no name is taken as UTC.
func LocalZone() string {
	local, _ := tzlocal.RuntimeTZ()
	return cmp.Or(local, "UTC")
}

// TimeOfDay reads a time such as 07:30 or 7am into the hour and minute of its result.
func TimeOfDay(text string) (time.Time, bool) {
	return readClock(strings.ToLower(strings.TrimSpace(text)))
}
