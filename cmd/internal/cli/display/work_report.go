package display

import (
	"fmt"
	"strings"

	"agentboard/cmd/internal/cli/scalar"
	"agentboard/cmd/internal/client"
)

// WorkReport is a card's report under the names of its sections. Each shows its last mostItems entries, cut to
// mostChars characters; 0 is no bound.
func WorkReport(entries []client.ReportEntry, mostItems, mostChars int) string {
	sections := map[client.ReportSection][]client.ReportEntry{}
	for _, entry := range entries {
		sections[entry.Section] = append(sections[entry.Section], entry)
	}
	var text strings.Builder
	for _, section := range client.AllReportSection {
		shown, hint := sections[section], ""
		if len(shown) == 0 {
			continue
		}
		if mostItems > 0 && len(shown) > mostItems {
			shown, hint = shown[len(shown)-mostItems:], fmt.Sprintf(" (the last %d of %d)", mostItems, len(shown))
		}
		fmt.Fprintf(&text, "  %s%s\n", scalar.Spell(section), hint)
		for _, entry := range shown {
			fmt.Fprintln(&text, indent(join(" ", around("", client.Value(entry.ItemId), ":"),
				around("[", scalar.Spell(client.Value(entry.State)), "]"), Cut(entry.Text, mostChars), "("+entry.Author.Name+")")))
		}
	}
	return text.String()
}

func (p *page) workReport(entries []client.ReportEntry, more string) {
	const items, chars = 10, 300
	shown, hint := WorkReport(entries, items, chars), ""
	if shown != WorkReport(entries, 0, 0) {
		hint = " (in full: " + more + ")"
	}
	p.WriteString(around("\nReport"+hint+"\n", shown, ""))
}

func (p *page) attachments(files []client.Attachment) {
	var lines []string
	for _, file := range files {
		lines = append(lines, Line(fmt.Sprintf("%s: %s, %d bytes, from %s", file.Id, file.Name, file.Size, file.UploadedBy.Name)))
	}
	p.list("Attachments", lines)
}
