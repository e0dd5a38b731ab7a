package imports_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

// waits has each card's title, status, scheduled year and dependencies.
const waits = `SELECT concat_ws('|', title, status, extract(year FROM scheduled_for),
	(SELECT string_agg(u.title, ',' ORDER BY u.title) FROM card_deps d JOIN cards u ON u.id = d.depends_on WHERE d.card_id = c.id))
	FROM cards c ORDER BY title COLLATE "C"`

// bead is a line of `bd export`. Its links are a type and an id in turn.
func bead(id, fields string, links ...string) string {
	var dependencies []string
	for i := 0; i < len(links); i += 2 {
		dependencies = append(dependencies, fmt.Sprintf(`{"type": %q, "depends_on_id": %q}`, links[i], links[i+1]))
	}
	return fmt.Sprintf(`{"_type": "issue", "id": %q, "title": %[1]q, %s "issue_type": "task", "dependencies": [%s]}`+"\n", id, fields, strings.Join(dependencies, ","))
}

func TestWhatItsSourceHoldsBackIsNotReady(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ source, want string }{
		"beads' children": {
			bead("a", "") + bead("b", `"status": "closed",`) + bead("c", "", "blocks", "a", "blocks", "b", "blocks", "c1") +
				bead("c1", "", "parent-child", "c") + bead("c2", "", "parent-child", "c") + bead("c21", "", "parent-child", "c2") +
				bead("c3", `"status": "closed",`, "parent-child", "c"),
			"a|ready; b|done; c|todo|a,b,c1; c1|todo|a; c2|todo|a; c21|todo|a; c3|done",
		},
		"a child that its parent's dependency waits for": {
			bead("a", "", "blocks", "b1") + bead("b", "", "blocks", "a") + bead("b1", "", "parent-child", "b"),
			"a|todo|b1; b|todo|a; b1|ready",
		},
		"beads' deferrals": {
			bead("a", `"defer_until": "2140-06-01T00:00:00Z",`) + bead("a1", "", "parent-child", "a") + bead("b", `"defer_until": "2020-06-01T00:00:00Z",`) +
				bead("c", `"status": "deferred",`) + bead("c1", "", "parent-child", "c"),
			"a|scheduled|2140; a1|scheduled|2140; b|ready; c|scheduled; c1|scheduled",
		},
		"bd export --all": {
			`{"_schema": "beads-jsonl/1"}` + strings.Repeat(`{"_type": "memory", "key": "tide", "value": "High at noon"}`+"\n", 30) + bead("a", "") +
				bead("b", `"is_template": true,`) + strings.Replace(bead("c", ""), "task", "message", 1),
			"a|ready",
		},
		"Task Master": {
			`{"tasks": [{"id": 1, "title": "a", "subtasks": []},
				{"id": 2, "title": "b", "status": "pending", "dependencies": [1], "subtasks": [{"id": 1, "title": "b1"}]},
				{"id": 3, "title": "c", "status": "in-progress", "dependencies": [1], "subtasks": [{"id": 1, "title": "c1"}]},
				{"id": 4, "title": "d", "status": "blocked", "subtasks": [{"id": 1, "title": "d1"}]}]}`,
			"a|ready; b|todo|a; b1|todo|a; c|todo|a; c1|ready; d|blocked; d1|scheduled",
		},
		"a sheet": {
			"title,status,after\n\"a; b, c\",open,\nd,open,\ne,open,\"d; a; b, c\"\nf,waiting,\ng,Needs approval,\n",
			"a; b, c|ready; d|ready; e|todo|a; b, c,d; f|blocked; g|blocked",
		},
		"a task list": {
			"- [ ] a\n> - [x] b\n- [!] c\n- [>] d\n- [1] A source\n```\n- [ ] e\n",
			"a|ready; b|done; c|ready; d|scheduled; e|ready",
		},
		"GitHub": {
			`[{"number": 1, "title": "a", "state": "OPEN", "blocking": {"nodes": [{"number": 3}]}},
				{"number": 2, "title": "b", "blockedBy": {"nodes": [{"number": 1}], "totalCount": 1}}, {"number": 3, "title": "c"},
				{"number": 4, "title": "d", "url": "/sea/boat/issues/4", "blockedBy": {"nodes": [{"number": 1, "url": "/sea/dock/issues/1", "state": "OPEN"}]}},
				{"number": 5, "title": "e", "issue_dependencies_summary": {"blocked_by": 1}}]`,
			"a|ready; b|todo|a; c|todo|a; d|blocked; e|blocked",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			s.load(file(t, c.source))
			s.is(waits, c.want)
		})
	}
}

func TestAFolderOfBacklogTasksIsABacklog(t *testing.T) {
	t.Parallel()
	s, project := newSite(t), t.TempDir()
	for path, fields := range map[string]string{
		"completed/a": "id: task-1.1\nstatus: Done", "tasks/b": "id: BACK-1.10\nstatus: To Do",
		"tasks/c":  "id: BACK-2\nstatus: To Do\ndependencies: [task-001.1, 1.10]",
		"drafts/d": "id: DRAFT-2\nstatus: To Do", "archive/tasks/e": "id: BACK-2\nstatus: To Do",
		"archive/tasks/a": "id: task-1.1\nstatus: To Do", "decisions/f": "id: decision-1\nstatus: proposed",
	} {
		save(t, filepath.Join(project, "backlog", path+".md"), fmt.Sprintf("---\ntitle: %s\n%s\n---\n- [ ] It floats\n", filepath.Base(path), fields))
	}
	save(t, filepath.Join(project, "backlog/tasks/readme.md"), "- [ ] An example\n")
	same(t, "the tasks' folder", s.load(filepath.Join(project, "backlog/tasks")).Created, 2)
	s.load(project)
	s.is(waits, "a|done; b|ready; c|todo|a,b; d|triage; e|archived")
	same(t, "the backlog's folder", tally(s.load(filepath.Join(project, "backlog"))), [4]int{0, 0, 5, 0})
}
