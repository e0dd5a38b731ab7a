package trackers

// gh prints only the fields that it was asked for, so a number and a title are all that can be counted on.
func isGitHub(s *Source) bool {
	return s.begins(func(row *node) bool {
		return row.has("number", "title") && row.hasAny("state", "body", "labels", "url", "author", "createdAt")
	})
}

func readGitHub(s *Source) (items []*item) {
	for _, row := range s.objects() {
		if row.hasAny("pull_request", "headRefName", "merged_at") {
			s.notes.count("skipped", "pull requests were left out")
			continue
		}
		it := &item{
			row: row, id: row.take("number"), title: row.take("title"), body: row.take("body"), state: s.state(row.str("state")), labels: texts(row.all("labels")),
			assignee: append(texts(row.all("assignees", "assignee")), "")[0], author: row.str("author", "user"),
			created: s.time(row, "createdAt"), updated: s.time(row, "updatedAt"), closed: s.time(row, "closedAt"),
		}
		if !row.has("state") {
			s.notes.add("assumed", "the file has no state, so all its issues are open")
		} else if it.state == done && states[fold(row.str("stateReason"))] == cancelled {
			it.state = cancelled
		}
		for _, m := range row.all("comments") {
			if m.kind == object {
				row.move("comments")
				it.comments = append(it.comments, comment{m.str("author"), m.str("body"), s.time(m, "createdAt")})
			} else if m.text != "0" {
				s.notes.add("skipped", "the REST API's list only counts comments; `gh issue list --json` has them")
			}
		}
		items = append(items, it)
	}
	return items
}
