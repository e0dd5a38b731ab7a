package trackers

import (
	"slices"
	"strings"
	"time"
)

// A line has an id, a title and a status as many things do, but only beads gives it an issue_type beside them.
func isBeads(s *Source) bool {
	return s.begins(func(row *node) bool {
		return beadsRecord(row) == "memory" || row.has("id", "title") && (row.has("issue_type") || slices.ContainsFunc(row.all("dependencies"), func(link *node) bool { return link.has("depends_on_id") }))
	})
}

// beadsRecord is the kind of a line of `bd export`. Older versions wrote only issues, and did not say so.
func beadsRecord(row *node) string {
	if slices.Contains(row.names, "_schema") && !row.has("title") {
		return "header"
	} else if i := slices.Index(row.names, "_type"); i >= 0 {
		row.parts[i].placed = true
		return row.parts[i].String()
	}
	return "issue"
}

// beadsMachinery are the types of issue in which beads keeps its own state, and that `bd export --all` adds.
var beadsMachinery = []string{"agent", "rig", "role", "message"}

func readBeads(s *Source) (items []*item) {
	for _, row := range s.objects() {
		issueType := ""
		if i := slices.Index(row.keys, "issuetype"); i >= 0 {
			issueType = row.parts[i].String()
		}
		if beadsRecord(row) != "issue" || row.isTrue("is_template") || slices.Contains(beadsMachinery, issueType) {
			s.notes.count("skipped", "lines that are not work, such as memories, messages and templates, were left out")
			continue
		}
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
		it.deferUntil(s.time(row, "defer_until"))
		// beads never offers these as work: a pinned issue is for reference, and a gate is there to hold others back.
		pinned := row.isTrue("pinned") || fold(row.str("status")) == "pinned"
		if it.state == ready && (pinned || issueType == "gate") {
			it.state, it.notBefore = parked, time.Time{}
		}
		it.holdsChildren = it.isOpen() && !pinned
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
