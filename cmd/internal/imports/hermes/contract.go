package hermes

import (
	"encoding/json"
	"strconv"
	"strings"
)

type contract struct {
	Objective    string           `json:"objective,omitempty"`
	Returns      []string         `json:"returns,omitempty"`
	Budget       map[string]int64 `json:"budget,omitempty"`
	Scope        []string         `json:"scope,omitempty"`
	Verification string           `json:"verification,omitempty"`
}

const (
	// maxContract is well within what the board takes. The sections of a longer one are still in the body.
	maxContract = 15000
	maxBudget   = 1e9
)

var (
	heading  = pattern(`^\s{0,3}(?:#{1,6}\s+(.*?)[\s#:]*|\*\*(.*?):?\*\*:?\s*)$`)
	bullet   = pattern(`^\s*(?:[-*+]|\d+[.)])\s+`)
	budgeted = pattern(`(?i)(?:^|[^\d.,])(\d{1,3}(?:,\d{3})+|\d{1,9})(k?)\s*(turn|token|min|wake|run)`)
)

var budgetUnits = map[string]string{"turn": "turns", "token": "tokens", "min": "minutes", "wake": "wakes", "run": "wakes"}

// contractIn reads the sections Objective, Returns, Budget, Scope and Verification of a body.
func contractIn(body string) contract {
	found := sections(body)
	c := contract{
		Objective: strings.TrimSpace(found["objective"]), Returns: items(found["returns"]), Budget: map[string]int64{},
		Scope: items(found["scope"]), Verification: strings.TrimSpace(found["verification"]),
	}
	for _, match := range budgeted().FindAllStringSubmatch(found["budget"], -1) {
		amount, _ := strconv.ParseInt(strings.ReplaceAll(match[1], ",", ""), 10, 32) // Too large a one is the largest.
		if match[2] != "" {
			amount *= 1000
		}
		if amount > 0 {
			c.Budget[budgetUnits[strings.ToLower(match[3])]] = min(amount, maxBudget)
		}
	}
	if text, _ := json.Marshal(c); len(text)+len(c.Returns)+len(c.Scope) > maxContract {
		return contract{Budget: c.Budget}
	}
	return c
}

// sections returns the text under each heading, by the heading in lower case.
func sections(body string) map[string]string {
	lines := map[string][]string{}
	name, fenced := "", false
	for line := range strings.Lines(body) {
		line = strings.TrimRight(line, "\r\n")
		if strings.HasPrefix(line, "```") {
			fenced = !fenced
		}
		if match := heading().FindStringSubmatch(line); match != nil && !fenced {
			name = strings.ToLower(match[1] + match[2])
		} else if name != "" {
			lines[name] = append(lines[name], line)
		}
	}
	found := map[string]string{}
	for name, section := range lines {
		found[name] = strings.Join(section, "\n")
	}
	return found
}

// items splits a section at its bullets. A line without one goes on with the item before it.
func items(section string) (list []string) {
	for line := range strings.Lines(section) {
		text := strings.TrimSpace(bullet().ReplaceAllString(line, ""))
		switch {
		case text == "":
		case len(list) == 0 || bullet().MatchString(line):
			list = append(list, text)
		default:
			list[len(list)-1] += " " + text
		}
	}
	return list
}
