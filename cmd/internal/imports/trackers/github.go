package trackers

import (
	"path"
	"regexp"
	"strings"
)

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
		s.gitHubLinks(it)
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

// repoInURL finds the same part in an issue's web address and in its REST address.
var repoInURL = regexp.MustCompile(`/[^/]+/[^/]+/issues/`)

// gitHubLinks reads an issue's links. One that waits for something that we cannot link comes in blocked.
func (s *Source) gitHubLinks(it *item) {
	row, waitsUnseen := it.row, false
	it.repo = repoInURL.FindString(strings.ToLower(row.str("url")))
	// A number means nothing outside its repository.
	isNear := func(other *node) bool {
		return other.str("url") == "" || row.str("url") == "" || path.Dir(other.str("url")) == path.Dir(row.str("url"))
	}
	for _, other := range gitHubIssues(row, "blockedBy") {
		isOpen := fold(other.str("state")) != "closed"
		if !isNear(other) {
			waitsUnseen = waitsUnseen || isOpen
			continue
		}
		it.after = append(it.after, other.str("number"))
		if isOpen {
			it.openBlockers = append(it.openBlockers, other.str("number"))
		}
	}
	for _, other := range gitHubIssues(row, "blocking") {
		if isNear(other) {
			it.before = append(it.before, other.str("number"))
		}
	}
	if parent := row.get("parent"); isNear(parent) {
		it.parent = parent.str("number")
	}
	if url := row.str("parent_issue_url"); url != "" && path.Dir(url) == path.Dir(row.str("url")) {
		it.parent = path.Base(url)
	}
	// The REST API only counts the open issues that block this one.
	waitsUnseen = waitsUnseen || len(it.after) == 0 && number(row.get("issue_dependencies_summary").str("blocked_by")) > 0
	if waitsUnseen && it.state == ready {
		it.state = blocked
		s.notes.count("assumed", "issues that wait for one that is unnamed, or in another repository, came in blocked")
	}
}

// gitHubIssues opens a field that is a list of issues, or an object with such a list as its nodes.
func gitHubIssues(row *node, name string) []*node {
	if field := row.get(name); field.has("nodes") {
		return field.all("nodes")
	}
	return row.all(name)
}
