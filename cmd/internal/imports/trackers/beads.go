package trackers

import (
	"slices"
	"strings"
)

// A line has an id, a title and a status as many things do, but only beads gives it an issue_type beside them.
func isBeads(s *Source) bool {
	return s.begins(func(row *node) bool {
		return row.has("id", "title") && (row.has("issue_type") || slices.ContainsFunc(row.all("dependencies"), func(link *node) bool { return link.has("depends_on_id") }))
	})
}

func readBeads(s *Source) (items []*item) {
	for _, row := range s.objects() {
		if fold(row.str("status")) == "tombstone" || row.isTrue("ephemeral") {
			s.notes.count("skipped", "deleted and ephemeral items were left out")
			continue
		}
		it := &item{
			row: row, id: row.take("id"), title: row.take("title"), result: row.take("close_reason"), state: s.state(row.str("status")),
			body:   sections(row.take("description"), row, "Design", "Acceptance criteria", "Notes"),
			labels: texts(row.all("labels")), assignee: row.str("assignee"), author: row.str("created_by"),
			created: s.time(row, "created_at"), updated: s.time(row, "updated_at"), closed: s.time(row, "closed_at"),
		}
		if priority := row.str("priority"); priority != "" {
			it.priority = s.priority("P" + strings.TrimLeft(priority, "Pp"))
		}
		for _, link := range row.all("dependencies") {
			switch other := link.str("depends_on_id"); fold(link.str("type")) {
			case "blocks", "conditionalblocks", "waitsfor":
				it.after = append(it.after, other)
			case "parentchild":
				it.parent = other
			default:
				s.notes.count("unplaced", "links that hold nothing back are only in their card's original")
			}
		}
		for _, m := range row.move("comments").all("comments") {
			it.comments = append(it.comments, comment{m.str("author"), m.str("text"), s.time(m, "created_at")})
		}
		items = append(items, it)
	}
	return items
}
