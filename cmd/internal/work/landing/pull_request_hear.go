package landing

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/plaintext"
	"agentboard/cmd/internal/work/github"
)

const (
	// reasonRoom is how many characters of the reason for a round fit in a brief.
	reasonRoom = 5400
	// remarksInReport keeps a report within a request's size.
	remarksInReport = 20
	mostLogs        = 3
)

// hear copies to the card what is new on the pull request, and sends the change back if any of that is for its author.
// The board keeps a key for each thing, so that none starts two rounds. It reports whether the change no longer waits to land.
func (v *visit) hear(ctx context.Context) (gone bool, err error) {
	answer, err := client.PullRequestCard(ctx, v.Board, v.change.Card.Id)
	if err != nil {
		return false, err
	}
	now := client.Value(client.Value(answer.Card).Change)
	if now.State != client.ChangeStatePullRequest || now.Head != v.change.Head {
		return true, nil // It was withdrawn or revised during this turn.
	}
	remarks, reasons := v.newRemarks(now.Heard)
	failures, err := v.newFailures(ctx, now.Heard)
	if err != nil {
		return false, err
	}
	if v.conflicts() {
		reasons = append(reasons, fmt.Sprintf("It conflicts with %s.", v.Gate.Base))
	}
	share := reasonRoom / max(1, len(reasons)+len(failures))
	for i, reason := range reasons {
		reasons[i] = plaintext.CutMiddle(reason, max(share, 200))
	}
	for _, f := range failures {
		remarks, reasons = append(remarks, client.RemarkInput{Key: f.key}), append(reasons, f.text(share))
	}
	if len(reasons) > 0 || len(v.read.Objectors) > 0 {
		if err := v.host.Halt(ctx, v.read, "It needs more work."); err != nil && !github.IsRefusal(err) {
			return false, err
		}
	}
	// What starts the round is last, so that it is recorded together with the round.
	for len(remarks) > remarksInReport || len(remarks) > 0 && len(reasons) == 0 {
		count := min(remarksInReport, len(remarks))
		if len(reasons) > 0 {
			count = min(count, len(remarks)-remarksInReport)
		}
		if err := v.report(ctx, client.LandingReportInput{Step: client.LandingStepRenew, Remarks: remarks[:count]}, v.change); err != nil {
			return false, err
		}
		remarks = remarks[count:]
	}
	if len(reasons) == 0 {
		return false, nil
	}
	why := fmt.Sprintf("Its pull request, %s, needs more work.\n\n%s", v.read.URL, strings.Join(reasons, "\n\n"))
	v.progress, v.halted = true, true
	v.Gate.Say("%s goes back to its author: %s", v.change.Card.Id, display.Cut(display.Line(why), 200))
	return true, v.report(ctx, client.LandingReportInput{Step: client.LandingStepReturned, Text: &why, Remarks: remarks}, v.change)
}

// newRemarks lists those that the card has not had, with the ones that want more work last, and the reasons that they give.
func (v *visit) newRemarks(heard []string) (remarks []client.RemarkInput, reasons []string) {
	var pending []client.RemarkInput
	var onLines []string
	for _, r := range v.read.Remarks {
		key, verb := r.ID, "wrote"
		if r.LastEditedAt != nil && r.Author.Type != "Bot" { // A bot may rewrite one comment at every push.
			key += " " + r.LastEditedAt.Format(time.RFC3339)
		}
		if slices.Contains(heard, key) {
			continue
		}
		if r.Requests {
			verb = "asked for changes"
			reasons = append(reasons, strings.TrimSpace(fmt.Sprintf("%s asks for changes.\n%s", r.Author, r.Body)))
		} else if r.Pending && !slices.Contains(onLines, r.Author.String()) {
			onLines = append(onLines, r.Author.String())
		}
		remark := client.RemarkInput{Key: key, Body: new(strings.TrimSpace(fmt.Sprintf("%s %s on GitHub:\n\n%s", r.Author, verb, plaintext.CutMiddle(r.Body, 7500))))}
		if r.Path != "" {
			remark.File, remark.Line, remark.RemovedLine, remark.Head = &r.Path, client.Optional(r.Line), &r.OnOldFile, client.Optional(r.Commit)
		}
		if remark.ByPerson = new(r.Pending && r.Author.Type != "Bot"); r.Pending {
			pending = append(pending, remark)
		} else {
			remarks = append(remarks, remark)
		}
	}
	if len(onLines) > 0 {
		reasons = append(reasons, fmt.Sprintf("There are new comments on its lines, by %s.", strings.Join(onLines, " and ")))
	}
	return append(remarks, pending...), reasons
}

// failure is a check that has failed on the host.
type failure struct{ key, heading, output string }

// text keeps as much of the end of its output as there is room for.
func (f failure) text(room int) string {
	output := []rune(strings.TrimSpace(f.output))
	if room -= len(f.heading); len(output) == 0 || room <= 0 {
		return f.heading
	}
	return f.heading + "\nIts output ends:\n" + string(output[max(0, len(output)-room):])
}

// newFailures lists the failed checks that the author has not had at this head, those of the merge queue among them.
func (v *visit) newFailures(ctx context.Context, heard []string) (failures []failure, err error) {
	checks := v.read.Checks
	if removal := v.read.Removal; removal != nil && removal.BeforeCommit.Oid != "" {
		inQueue, err := v.host.ChecksOf(ctx, removal.BeforeCommit.Oid)
		if err != nil {
			return nil, err
		}
		checks = slices.Concat(checks, inQueue)
	}
	v.unheard = nil
	for i, check := range checks {
		f := failure{key: fmt.Sprintf("check %s at %.12s", check.Key(), v.change.Head)}
		if check.Outcome != github.Failed || slices.Contains(heard, f.key) {
			continue
		}
		if hears, err := v.host.HearsCheck(ctx, check); err != nil {
			return nil, err
		} else if !hears {
			v.unheard = cmp.Or(check.By, &github.Actor{Login: "a deleted account"})
			continue
		}
		name, link := check.Name()
		if f.heading = fmt.Sprintf("The check %q failed on the host: %s", name, link); i >= len(v.read.Checks) {
			f.heading = fmt.Sprintf("The check %q failed in the merge queue, with %s merged in: %s", name, v.Gate.Base, link)
		}
		if len(failures) < mostLogs {
			if f.output, err = v.host.Output(ctx, check); err == nil {
				f.output, err = v.Gate.WithoutSecrets(ctx, f.output)
			}
			if err != nil {
				return nil, err
			}
		}
		failures = append(failures, f)
	}
	return failures, nil
}
