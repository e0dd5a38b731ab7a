package trackers

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A plan is read by its lines and their indentation. A strict parser would take items that are indented as people do it
// for text, and lose them without a word.
var (
	taskLine    = regexp.MustCompile(`^[\s\pZ>]*(?:[-*+]|\d+[.)])[\s\pZ]*\[([\pZ\pP\pSxX]?)\](?:[\s\pZ]+(.*))?$`)
	headingLine = regexp.MustCompile(`^#{1,6}\s+(.*?)[\s#]*$`)
	fenceLine   = regexp.MustCompile("^\\s*(```+|~~~+|<!--)")
	quoteMarks  = regexp.MustCompile(`^([ \t]*)(?:> ?)+`)
)

// A sheet whose cells hold task lists is no plan.
func isPlan(s *Source) bool {
	lines := strings.Split(strings.TrimSpace(s.text), "\n")
	if looksLikeJSON(s.text) || !slices.ContainsFunc(lines, taskLine.MatchString) {
		return false
	}
	return !slices.ContainsFunc([]rune(",;\t"), func(delimiter rune) bool {
		in := newCSVReader(s.text, delimiter, false)
		in.FieldsPerRecord = 0
		rows, err := in.ReadAll()
		return err == nil && len(rows[0]) > 1 && !taskLine.MatchString(lines[0])
	})
}

// step is an item whose lines may go on.
type step struct {
	*item
	indent int
	lines  []string
}

type plan struct {
	items   []*step
	open    []*step
	heading string
	seen    map[string]int
}

func readPlan(s *Source) (items []*item) {
	p, closing := &plan{seen: map[string]int{}}, ""
	lines, inQuote, unclosed := strings.Split(s.text, "\n"), false, map[string]bool{}
	for i, line := range lines {
		// From its first task on, a block quote is read as if it were none.
		if inQuote = quoteMarks.MatchString(line) && (inQuote || closing == "" && taskLine.MatchString(line)); inQuote {
			line = quoteMarks.ReplaceAllString(line, "$1")
		}
		text := strings.TrimLeft(line, " \t\u00a0")
		indent := len([]rune(strings.ReplaceAll(line[:len(line)-len(text)], "\t", "    ")))
		quoted := closing != ""
		for !quoted && text != "" && len(p.open) > 0 && indent <= p.open[len(p.open)-1].indent {
			p.open = p.open[:len(p.open)-1]
		}
		if fence := fenceLine.FindStringSubmatch(text); quoted && strings.Contains(text, closing) {
			closing = ""
		} else if !quoted && fence != nil {
			if closing = strings.Replace(fence[1], "<!--", "-->", 1); strings.Contains(text[len(fence[1]):], closing) {
				closing = ""
			} else if unclosed[closing] || !slices.ContainsFunc(lines[i+1:], func(later string) bool { return strings.Contains(later, closing) }) {
				// A fence that is never closed hides nothing.
				unclosed[closing], closing = true, ""
			}
		}
		switch task, heading := taskLine.FindStringSubmatch(text), headingLine.FindStringSubmatch(text); {
		case task != nil && !quoted:
			p.add(i+1, indent, task[1], strings.TrimSpace(task[2]))
		case len(p.open) > 0:
			last := p.open[len(p.open)-1]
			last.lines = append(last.lines, strings.Repeat(" ", indent)+text)
		case heading != nil && !quoted:
			p.heading = heading[1]
		case text != "":
			s.notes.count("skipped", "lines that belong to no item were left out")
		}
	}
	for _, step := range p.items {
		step.body, items = dedent(step.lines), append(items, step.item)
	}
	if len(items) == 0 {
		s.err = errors.New("this has no item such as: - [ ] Write the tests")
	}
	return items
}

// An item is known by its title and what it stands under, so that it is the same one wherever its line moves.
func (p *plan) add(line, indent int, mark, title string) {
	row := &node{kind: object, line: line, names: []string{"heading"}, keys: []string{"heading"}, parts: []*node{{text: p.heading}}}
	it := &item{row: row, title: title, id: p.heading, state: map[string]state{"x": done, "X": done, "-": cancelled, ">": parked}[mark]}
	if len(p.open) > 0 {
		it.parent = p.open[len(p.open)-1].id
		it.id = it.parent
	}
	it.id += "/" + title
	if p.seen[strings.ToLower(it.id)]++; p.seen[strings.ToLower(it.id)] > 1 {
		it.id += fmt.Sprintf(" #%d", p.seen[strings.ToLower(it.id)])
	}
	added := &step{item: it, indent: indent}
	p.items, p.open = append(p.items, added), append(p.open, added)
}

func dedent(lines []string) string {
	least := -1
	for _, line := range lines {
		if indent := len(line) - len(strings.TrimLeft(line, " ")); indent < len(line) && (least < 0 || indent < least) {
			least = indent
		}
	}
	for i, line := range lines {
		lines[i] = line[min(len(line), max(least, 0)):]
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}
