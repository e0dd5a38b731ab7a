package trackers

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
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
	titles := map[string]bool{}
	for _, it := range items {
		titles[key(it, it.title)] = true
	}
	for _, it := range items {
		it.after = nil
		for _, cell := range texts(it.row.all(headers["after"]...)) {
			it.after = append(it.after, splitLinks(cell, func(text string) bool { return titles[key(it, text)] })...)
		}
	}
	return items
}

var listPart = regexp.MustCompile(`[^,;\n]+`)

// mostTitleParts bounds the search for a title that has commas or semicolons in it.
const mostTitleParts = 12

// splitLinks splits a list of ids and titles, and keeps whole a title that has a separator in it.
func splitLinks(cell string, isTitle func(string) bool) (links []string) {
	if isTitle(cell) {
		return []string{cell}
	}
	for parts := listPart.FindAllStringIndex(cell, -1); len(parts) > 0; {
		taken := min(len(parts), mostTitleParts)
		for taken > 1 && !isTitle(cell[parts[0][0]:parts[taken-1][1]]) {
			taken--
		}
		if link := strings.TrimSpace(cell[parts[0][0]:parts[taken-1][1]]); link != "" {
			links = append(links, link)
		}
		parts = parts[taken:]
	}
	return links
}
