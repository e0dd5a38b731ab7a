package trackers

import (
	"cmp"
	"slices"
	"strings"
)

// tags are the lists of tasks in a file, by name. Task Master itself takes a file with no tags as the tag master.
func tags(top *node) (names []string, lists []*node) {
	if top.has("tasks") && !top.get("tasks").has("tasks") {
		return []string{"master"}, []*node{top}
	}
	for i := 0; top != nil && i < len(top.names); i++ {
		if top.parts[i].has("tasks") {
			names, lists = append(names, top.names[i]), append(lists, top.parts[i])
		}
	}
	return names, lists
}

func isTaskMaster(s *Source) bool {
	_, lists := tags(s.first())
	return slices.ContainsFunc(lists, func(tag *node) bool {
		return slices.ContainsFunc(tag.all("tasks"), func(task *node) bool {
			return task.has("id", "title") && (task.hasAny("testStrategy", "subtasks") || task.has("dependencies", "status"))
		})
	})
}

func readTaskMaster(s *Source) (items []*item) {
	for _, top := range s.objects() {
		names, lists := tags(top)
		if len(lists) == 0 {
			s.fail(top, `this has no "tasks"`)
		}
		for i, tag := range names {
			for _, row := range lists[i].all("tasks") {
				task := s.task(row, tag, tag+"/")
				// Once a task is in progress, Task Master offers its subtasks whatever the task waits for.
				task.holdsChildren = task.state != done && fold(row.str("status")) != "inprogress"
				items = append(items, task)
				for _, row := range row.move("subtasks").all("subtasks") {
					subtask := s.task(row, tag, task.id+".")
					subtask.parent, subtask.priority = task.id, cmp.Or(subtask.priority, task.priority)
					items = append(items, subtask)
				}
			}
		}
	}
	return items
}

// Ids start again in each tag and each task. One with no dot names a sibling, and those of siblings begin with level.
func (s *Source) task(row *node, tag, level string) *item {
	whole := func(id string) string {
		if id == "" {
			return ""
		} else if strings.Contains(id, ".") {
			return tag + "/" + id
		}
		return level + id
	}
	it := &item{
		row: row, id: whole(row.take("id")), title: row.take("title"), state: s.state(row.str("status")), priority: s.priority(row.str("priority")),
		body:     sections(row.take("description"), row, "Details", "Acceptance criteria", "Test strategy"),
		assignee: row.str("assignee"), created: s.time(row, "createdAt"), updated: s.time(row, "updatedAt"),
	}
	row.fields("parentId", "parentTaskId") // Its place in the file says the same.
	if tag != "master" {
		it.labels = []string{tag}
	}
	for _, id := range texts(row.all("dependencies")) {
		it.after = append(it.after, whole(id))
	}
	return it
}
