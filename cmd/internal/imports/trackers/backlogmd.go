package trackers

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"agentboard/store/pgtext"
)

// BacklogMD is the format of Backlog.md, which keeps each task in a Markdown file that begins with YAML.
const BacklogMD Format = "backlog-md"

var (
	frontMatter    = regexp.MustCompile(`(?s)^(\s*---[ \t]*\n.*?\n)(?:---[ \t]*(?:\n|$)(.*)|$)`)
	frontMatterKey = regexp.MustCompile(`(?m)^["']?(\w+)["']?\s*:`)
	// Backlog.md takes a name such as @jo without the quotes that YAML wants.
	peopleLines = regexp.MustCompile(`(?m)^(assignee|reporter):.*(\n\s*- .*)*`)
	bareHandle  = regexp.MustCompile(`([:\[,]\s*|\n\s*- +)@`)
	// These are comments by which Backlog.md finds its sections again.
	sectionMarker = regexp.MustCompile(`(?m)^<!-- [A-Z_:]+:(BEGIN|END) -->[ \t]*\n?`)
	taskNumber    = regexp.MustCompile(`^(?:(\pL+)-)?(\d+(?:\.\d+)*)$`)
	leadingZeros  = regexp.MustCompile(`\b0+(\d)`)
	taskFolder    = regexp.MustCompile(`(^|/)(archive/)?(tasks|completed|drafts)$`)
)

// A file whose YAML is broken is claimed too, so that it is refused and never taken for a task list.
func isBacklogTask(s *Source) bool {
	found := frontMatter.FindStringSubmatch(s.text + "\n")
	if found == nil {
		return false
	}
	keys := &node{}
	for _, key := range frontMatterKey.FindAllStringSubmatch(found[1], -1) {
		keys.keys = append(keys.keys, fold(key[1]))
	}
	return keys.has("id") && keys.hasAny("status", "dependencies")
}

func readBacklogTask(s *Source) []*item {
	found := frontMatter.FindStringSubmatch(s.text + "\n")
	if found == nil || found[0] == found[1] {
		s.err = errors.New("this does not begin with YAML between two lines of ---; is the file cut short?")
		return nil
	}
	var document yaml.Node
	head := peopleLines.ReplaceAllStringFunc(found[1], func(lines string) string { return bareHandle.ReplaceAllString(lines, "$1") })
	if err := yaml.Unmarshal([]byte(head), &document); err != nil {
		s.err = fmt.Errorf("its front matter is not valid: %w", err)
		return nil
	}
	row := fromYAML(document.Content[0])
	s.inUTC, s.Dates = true, cmp.Or(s.Dates, DayFirst)
	it := &item{
		row: row, id: backlogID(row.str("id")), title: row.take("title"), body: strings.TrimSpace(sectionMarker.ReplaceAllString(found[2], "")),
		state: s.state(row.str("status")), priority: s.priority(row.str("priority")), labels: texts(row.all("labels")),
		assignee: strings.TrimPrefix(append(texts(row.all("assignee")), "")[0], "@"), author: strings.TrimPrefix(row.str("reporter"), "@"),
		parent:  backlogID(row.str("parent_task_id")),
		created: s.time(row, "created_date"), updated: s.time(row, "updated_date"), closed: s.time(row, "completed_date"),
	}
	for _, id := range texts(row.all("dependencies")) {
		it.after = append(it.after, backlogID(id))
	}
	// Tasks with an ordinal come before the others, the least first.
	if ordinal, err := strconv.ParseFloat(row.str("ordinal"), 64); err == nil && ordinal >= 0 {
		it.rank = 1 / (1 + ordinal)
	}
	it.placeByFolder(filepath.ToSlash(filepath.Dir(s.Path)))
	return []*item{it}
}

// placeByFolder applies what a task's folder says. Backlog.md moves a file there, and leaves its status as it was.
func (it *item) placeByFolder(dir string) {
	it.origin = dir
	found := taskFolder.FindStringSubmatch(dir)
	if found == nil {
		return
	}
	it.origin = strings.TrimSuffix(dir, found[0]) + "/"
	switch archived, folder := found[2] != "", found[3]; {
	case archived && it.state == done:
		it.state = shelved
	case archived:
		it.state = cancelled
	case folder == "completed" && it.isOpen():
		it.state = done
	case folder == "drafts" && it.isOpen():
		it.state = triage
	}
}

// backlogID is the same for 7, task-007 and BACK-7, since a project may change its prefix and leave its links as they are.
func backlogID(id string) string {
	found := taskNumber.FindStringSubmatch(id)
	if found == nil {
		return id
	}
	prefix := "task-"
	if strings.EqualFold(found[1], "draft") {
		prefix = "draft-"
	}
	return prefix + leadingZeros.ReplaceAllString(found[2], "$1")
}

// fromYAML keeps each value as it is written, so that the id 1.10 is not the number 1.1.
func fromYAML(y *yaml.Node) *node {
	n := &node{line: y.Line}
	switch {
	case y.Kind == yaml.MappingNode:
		n.kind = object
		for i := 0; i+1 < len(y.Content); i += 2 {
			name := pgtext.Clean(y.Content[i].Value)
			n.names, n.keys, n.parts = append(n.names, name), append(n.keys, fold(name)), append(n.parts, fromYAML(y.Content[i+1]))
		}
	case y.Kind == yaml.SequenceNode:
		n.kind = list
		for _, part := range y.Content {
			n.parts = append(n.parts, fromYAML(part))
		}
	case y.Kind == yaml.AliasNode:
		n.text = pgtext.Clean(y.Alias.Value)
	case y.Tag != "!!null":
		n.text = pgtext.Clean(y.Value)
	}
	return n
}
