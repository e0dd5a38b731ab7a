package trackers

import (
	"cmp"
	"fmt"
)

func isSheet(s *Source) bool { return s.sheet != nil && (s.sheet.known > 1 || !isPlan(s)) }

var ticks = byWord(map[bool]string{true: "yes, y, true, x, 1, done", false: "no, n, false, 0"})

func readSheet(s *Source) (items []*item) {
	// `board list --csv` writes its times in UTC.
	ours := s.header().has("id", "board", "title", "block_kind", "scheduled_for")
	s.inUTC = ours
	seen := map[string]int{}
	for _, row := range s.rows(false) {
		it := s.rowItem(row)
		it.state, it.alias = s.state(row.field("status")), it.title
		if it.id == "" {
			seen[it.title]++
			it.id = fmt.Sprintf("%s #%d", it.title, seen[it.title])
		}
		// A column such as Completed may hold ticks or times.
		ticked := cmp.Or(row.field("done"), row.field("closed"))
		finished, isTick := ticks[fold(ticked)]
		if finished = finished || ticked == "✓" || ticked == "✔" || ticked == "✅"; !isTick && !finished {
			it.closed = s.time(row, append([]string{"Done"}, headers["closed"]...)...)
		}
		switch finished = finished || !it.closed.IsZero() && row.field("status") == ""; {
		case it.state == cancelled && (finished || ours && !it.closed.IsZero()):
			it.state = shelved
		case finished:
			it.state = done
		}
		if ours {
			it.board, it.result = row.take("board"), row.take("result")
			it.deferUntil(s.time(row, "scheduled_for"))
		}
		items = append(items, it)
	}
	return items
}
