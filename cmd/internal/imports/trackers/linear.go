package trackers

import "cmp"

func isLinear(s *Source) bool { return s.header().has("ID", "Team", "Title", "Completed", "Canceled") }

// Teams rename statuses, so only a time says that an issue is closed.
func readLinear(s *Source) (items []*item) {
	for _, row := range s.rows(true) {
		it := s.rowItem(row)
		completed, canceled, archived := s.time(row, "Completed"), s.time(row, "Canceled"), s.time(row, "Archived")
		switch it.closed = cmp.Or(completed, canceled, archived); {
		case it.closed.IsZero():
			it.state = openState(row.field("status"))
		case completed.IsZero():
			it.state = cancelled
		case archived.IsZero():
			it.state = done
		default:
			it.state = shelved
		}
		row.field("status") // The times say the same.
		items = append(items, it)
	}
	return items
}
