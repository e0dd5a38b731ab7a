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
	if name := Assignee(r.Reviewer, r.AnyReviewer); name != "" {
		review = "review by " + name
	}
	text := fmt.Sprintf("base %s, %s, %s, land: %s", r.Base, checks, review, scalar.Spell(r.Land))
	if r.Stack {
		text += ", stacks"
	}
	return text
}

// Change describes a change without its patch.
func Change(change client.CardChange) string {
	var p page
	p.change(&change, len(change.Files))
	return strings.TrimPrefix(p.String(), "\n")
}

// Round lists the files that differ since a change's last round.
func Round(change client.ChangeDetail) string {
	lines := []string{"No file has changed."}
	if len(change.RoundFiles) > 0 {
		lines = fileLines(change.RoundFiles)
	}
	var p page
	p.list(fmt.Sprintf("Since the last round, from %.12s to %.12s", client.Value(change.PreviousHead), change.Head), lines)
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
	if change.Reverted {
		lines[0] += ", and since reverted"
	}
	if below := change.StandsOn; len(below) > 0 && change.LandedAt == nil {
		cards := make([]string, len(below))
		for i, lower := range below {
			cards[i] = lower.CardId
		}
		lines = append(lines, "Built on "+strings.Join(cards, ", ")+", whose work is not in this diff.")
	}
	if change.Outdated {
		lines = append(lines, "What it is built on has changed, so it will be brought up to date and checked again.")
	}
	for _, text := range []*string{change.PullRequest, change.Note} {
		if text != nil {
			lines = append(lines, Cut(Line(*text), shownCommentChars))
		}
	}
	for _, check := range change.Checks {
		lines = append(lines, checkLine(check))
	}
	shown := change.Files[:min(len(change.Files), mostFiles)]
	lines = append(lines, fileLines(shown)...)
	if more := change.FileCount - len(shown); more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more files", more))
	}
	p.list("Change", lines)
}

func checkLine(check client.Check) string {
	name := fmt.Sprintf("%s (%.0f s)", Line(check.Name), check.Seconds)
	switch {
	case check.Flaky:
		return "passed  " + name + ", flaky: it failed at first"
	case check.Passed:
		return "passed  " + name
	case check.FailsOnBase:
		name += ", and the base fails it too"
	}
	return "FAILED  " + name + "\n" + indent(Cut(check.Output, 2000))
}

func fileLines(files []client.ChangedFile) []string {
	lines := make([]string, len(files))
	for i, file := range files {
		counts := fmt.Sprintf("+%d -%d", file.Added, file.Removed)
		if file.Binary {
			counts = "binary"
		} else if file.LeftOut {
			counts += ", too large to show"
		}
		if file.OldMode != nil && file.NewMode != nil {
			counts += fmt.Sprintf(", mode %s → %s", *file.OldMode, *file.NewMode)
		}
		if file.Protected {
			counts += ", protected"
		}
		lines[i] = Line(fmt.Sprintf("%s%s (%s)", around("", client.Value(file.OldPath), " → "), file.Path, counts))
	}
	return lines
}

func (p *page) objection(card *client.CardDetail) {
	objection := card.Objection
	if objection == nil || objection.Allowed {
		return
	}
	if !strings.HasSuffix(client.Value(card.BlockReason), objection.Text) {
		p.prose("Its lane will not take its work", &objection.Text)
	}
	fmt.Fprintf(p, "  → A person may allow it as it is: board resolve %s approve\n", objection.Item)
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
