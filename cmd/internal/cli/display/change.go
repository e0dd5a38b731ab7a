package display

import (
	"fmt"
	"strings"

	"agentboard/cmd/internal/cli/scalar"
	"agentboard/cmd/internal/client"
)

// Policy says in one line how a repo's changes reach its base.
func Policy(r client.Repo) string {
	checks, review := "no checks", "no review"
	if r.Checked {
		checks = "checks"
	}
	if r.Reviewer != nil {
		review = "review by " + r.Reviewer.Name
	}
	return fmt.Sprintf("base %s, %s, %s, land: %s", r.Base, checks, review, scalar.Spell(r.Land))
}

// Change describes a change without its patch.
func Change(change client.CardChange) string {
	var p page
	p.change(&change, len(change.Files))
	return strings.TrimPrefix(p.String(), "\n")
}

func (p *page) change(change *client.CardChange, mostFiles int) {
	if change == nil {
		return
	}
	lines := []string{fmt.Sprintf("%s at %.12s: %s", change.Branch, change.Head, scalar.Spell(change.State))}
	if change.LandedAt != nil {
		lines[0] += fmt.Sprintf(" %s in %.12s", Time(change.LandedAt), client.Value(change.LandedCommit))
	}
	for _, text := range []*string{change.PullRequest, change.Note} {
		if text != nil {
			lines = append(lines, Cut(Line(*text), shownCommentChars))
		}
	}
	for _, check := range change.Checks {
		if check.Passed {
			lines = append(lines, fmt.Sprintf("passed  %s (%.0f s)", Line(check.Name), check.Seconds))
		} else {
			lines = append(lines, fmt.Sprintf("FAILED  %s (%.0f s)\n%s", Line(check.Name), check.Seconds, indent(Cut(check.Output, 2000))))
		}
	}
	shown := change.Files[:min(len(change.Files), mostFiles)]
	for _, file := range shown {
		counts := fmt.Sprintf("+%d -%d", file.Added, file.Removed)
		if file.Binary {
			counts = "binary"
		} else if file.LeftOut {
			counts += ", too large to show"
		}
		lines = append(lines, Line(fmt.Sprintf("%s%s (%s)", around("", client.Value(file.OldPath), " → "), file.Path, counts)))
	}
	if more := change.FileCount - len(shown); more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more files", more))
	}
	p.list("Change", lines)
}

// Place says where in a change a comment is, after a space. It is empty for a comment on the card itself.
func Place(comment client.Comment) string {
	if comment.File == nil {
		return ""
	}
	place := " on " + Line(*comment.File)
	if comment.Line != nil {
		place += fmt.Sprint(", line ", *comment.Line)
	}
	if comment.RemovedLine {
		place += " of the old file"
	}
	return place
}
