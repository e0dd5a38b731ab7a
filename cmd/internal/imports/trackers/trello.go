package trackers

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"agentboard/cmd/internal/imports/records"
)

// A file that is cut short may have only the keys that come first.
func isTrello(s *Source) bool {
	cards := s.first().all("cards")
	return s.first().has("lists") && len(cards) > 0 && cards[0].has("idList") || s.first().has("shortLink", "prefs")
}

func readTrello(s *Source) (items []*item) {
	for _, top := range s.objects() {
		if !top.has("lists", "cards") {
			s.fail(top, `this has no "lists" and "cards"; export the whole board`)
		}
		lists, members := map[string]column{}, map[string]string{}
		for _, list := range inPlace(top.all("lists")) {
			lists[list.str("id")] = s.trelloColumn(list)
		}
		for _, member := range top.all("members") {
			members[member.str("id")] = member.String()
		}
		checklists, comments := trelloChecklists(top), s.trelloComments(top)
		for _, row := range top.all("cards") {
			it := s.trelloCard(row, lists[row.take("idList")])
			it.body, it.comments = strings.TrimSpace(it.body+checklists[it.id]), comments[it.id]
			it.assignee = members[append(texts(row.all("idMembers")), "")[0]]
			if number(row.get("badges").str("comments")) > len(it.comments) {
				s.notes.count("skipped", "some cards have comments that the export lacks, since it holds only the last 1,000 actions")
			}
			items = append(items, it)
		}
	}
	return items
}

func position(n *node) float64 {
	at, _ := strconv.ParseFloat(n.str("pos"), 32) // What has none comes first.
	if at > -1e30 && at < 1e30 {
		return at
	}
	return 0
}

func inPlace(nodes []*node) []*node {
	return slices.SortedStableFunc(slices.Values(nodes), func(a, b *node) int { return cmp.Compare(position(a), position(b)) })
}

// trelloColumn has no name for a list that is archived, or whose status has a column of that name anyway.
func (s *Source) trelloColumn(list *node) column {
	k := column{records.Caption(list.str("name")), cmp.Or(states[fold(list.str("name"))], ready)}
	lower := strings.ToLower(k.name)
	if lower == "archive" || lower == "archived" { // It is where finished cards go, and Trello has not archived them.
		k.state = done
	}
	switch {
	case list.isTrue("closed") && k.state == done:
		return column{state: shelved}
	case list.isTrue("closed") || k.state == cancelled:
		return column{state: cancelled}
	case lower == string(k.state) || k.name == "" || k.name == "*":
		return column{state: k.state}
	case lower == "todo" || lower == "running" || lower == "archived":
		k.name += " list"
	}
	s.columns = append(s.columns, k)
	return k
}

func (s *Source) trelloCard(row *node, list column) *item {
	it := &item{
		row: row, id: row.take("id"), title: row.take("name"), body: row.take("desc"), state: list.state, column: list.name, rank: -position(row),
		updated: s.time(row, "dateLastActivity"),
	}
	row.move("email") // Whoever has that address can post as the member who exported it.
	if seconds, err := strconv.ParseUint(it.id[:min(8, len(it.id))], 16, 32); err == nil {
		it.created = time.Unix(int64(seconds), 0).UTC()
	}
	for _, label := range row.all("labels") {
		it.labels = append(it.labels, label.str("name", "color"))
	}
	switch finished := row.isTrue("dueComplete") || it.state == done || it.state == shelved; {
	case finished && (row.isTrue("closed") || it.state == cancelled || it.state == shelved):
		it.state, it.column = shelved, ""
	case row.isTrue("closed"):
		it.state, it.column = cancelled, ""
	case finished && it.state != done:
		it.state, it.column = done, ""
	}
	return it
}

// trelloChecklists gives each card's as Markdown.
func trelloChecklists(top *node) map[string]string {
	byCard := map[string]string{}
	for _, checklist := range inPlace(top.all("checklists")) {
		lines := []string{"", "", "## " + checklist.str("name"), ""}
		for _, entry := range inPlace(checklist.all("checkItems")) {
			box := "- [ ] "
			if entry.str("state") == "complete" {
				box = "- [x] "
			}
			lines = append(lines, box+entry.str("name"))
		}
		byCard[checklist.str("idCard")] += strings.Join(lines, "\n")
	}
	return byCard
}

func (s *Source) trelloComments(top *node) map[string][]comment {
	byCard := map[string][]comment{}
	for _, action := range top.all("actions") {
		if data := action.get("data"); action.str("type") == "commentCard" {
			card := data.get("card").str("id")
			byCard[card] = append(byCard[card], comment{action.str("memberCreator"), data.str("text"), s.time(action, "date")})
		}
	}
	return byCard
}
