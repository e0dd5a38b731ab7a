package landing

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/plaintext"
	"agentboard/cmd/internal/work/github"
)

// open makes the change's pull request, or takes up the one of an earlier round.
func (v *visit) open(ctx context.Context) (wait, error) {
	if slices.ContainsFunc(v.below, func(c client.ChangeRef) bool { return c.PullRequest == nil }) {
		return waitFor("The change below it has no pull request yet."), nil
	}
	if err := v.fetch(ctx); err != nil {
		return wait{}, err
	}
	repo := v.Gate.Repo()
	all, err := v.host.From(ctx, v.change.Branch)
	if err != nil {
		return wait{}, err
	}
	for _, p := range all {
		if p.State != github.Merged || p.BaseRefName != v.Gate.Base {
			continue
		} else if v.hasMerged(ctx, p, v.change.Head) {
			return wait{}, v.merged(ctx, p.MergeCommit.Oid)
		} else if err := v.mergedByHand(ctx, v.host, v.change, p); err != nil { // It has an earlier round.
			return wait{}, err
		}
	}
	description, err := v.describe(ctx)
	if err != nil {
		return wait{}, err
	}
	p, err := v.takeUp(ctx, all, description)
	if err == nil && p.ID == "" {
		var title string
		if title, err = v.quiet(ctx, cmp.Or(repo.Subject(ctx, v.change.Base, v.change.Head), display.Line(v.change.Card.Title))); err == nil {
			p, err = v.host.Create(ctx, v.change.Branch, v.target(), title, description)
		}
	}
	if err != nil {
		return wait{}, err
	}
	v.Gate.Say("%s has its pull request: %s", v.change.Card.Id, p.URL)
	v.headSince, v.read, v.refusals = v.now(), nil, 0
	v.change.PullRequest, v.change.Note, v.change.Stuck = &p.URL, nil, false
	v.changes[v.change.Card.Id] = v.change
	return wait{}, v.report(ctx, client.LandingReportInput{Step: client.LandingStepOpened, Text: &p.URL}, v.change)
}

// fetch gets the change's commits, if another machine has made them.
func (v *visit) fetch(ctx context.Context) (err error) {
	if repo := v.Gate.Repo(); repo.Pushed(ctx, v.change.Card.Id) != v.change.Head {
		_, err = repo.Sync(ctx)
	}
	return err
}

// takeUp gives a new description to the branch's open pull request, or to its last if that can be opened again.
// If there is neither, it returns an empty summary.
func (v *visit) takeUp(ctx context.Context, all []github.Summary, description string) (none github.Summary, err error) {
	at := slices.IndexFunc(all, func(p github.Summary) bool { return p.State == github.Open })
	if at < 0 {
		if len(all) == 0 || all[0].State != github.Closed {
			return none, nil
		} else if err := v.host.Reopen(ctx, all[0]); github.IsRefusal(err) { // Its branch has been rewritten, or its base is gone.
			return none, nil
		} else if err != nil {
			return none, err
		}
		at = 0
	}
	whole, err := v.host.Read(ctx, all[at].Number)
	if err == nil {
		err = v.host.Resume(ctx, whole, "Its card on Board is open again.")
	}
	if err != nil {
		return none, err
	}
	return all[at], v.host.Describe(ctx, whole, description)
}

// describe writes Board's part of the body. Only the card's own title and body can close an issue.
func (v *visit) describe(ctx context.Context) (string, error) {
	const mostAsked, mostDone = 12000, 12000
	answer, err := client.PullRequestCard(ctx, v.Board, v.change.Card.Id)
	if err != nil || answer.Card == nil {
		return "", err
	}
	card := answer.Card
	whole := strings.TrimSpace(client.Value(card.Body) + "\n\n" + client.Value(card.Contract.Objective))
	asked, done := plaintext.CutMiddle(whole, mostAsked), github.WithoutClosing(plaintext.CutMiddle(client.Value(v.change.Result), mostDone))
	title := display.Line(v.change.Card.Title)
	var checks string
	for _, check := range client.Value(card.Change).Checks {
		checks += fmt.Sprintf("- %s: passed", github.WithoutClosing(display.Line(check.Name)))
		if check.Flaky {
			checks += " on the second try"
		}
		checks += "\n"
	}
	for _, text := range []*string{&title, &asked, &done, &checks} {
		if *text, err = v.quiet(ctx, *text); err != nil {
			return "", err
		}
	}
	parts := []string{"## What was asked", title, asked}
	shown := github.ClosingPhrases(title + "\n" + asked)
	for _, phrase := range github.ClosingPhrases(v.change.Card.Title + "\n" + whole) {
		if !slices.Contains(shown, phrase) {
			parts = append(parts, phrase)
		}
	}
	parts = append(parts, "## What was done", cmp.Or(done, "The agent gave no summary."),
		"## Checks", cmp.Or(checks, "Board has no checks for this repository."))
	for _, lower := range v.below {
		parts = append(parts, fmt.Sprintf("It is built on %s, and is merged after that.", *lower.PullRequest))
	}
	parts = append(parts, fmt.Sprintf("This is the card %s on Board, which checked %s.", cardLink(cmp.Or(client.Value(answer.Server.PublicUrl), v.Board.URL()), v.change.Card.Id), v.change.Head))
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n"), nil
}

// quiet makes a text from the board fit for the host.
func (v *visit) quiet(ctx context.Context, text string) (string, error) {
	text, err := v.Gate.WithoutSecrets(ctx, text)
	return github.Quiet(plaintext.Text([]byte(text))), err
}

// cardLink is only the id where the lane has no server.
func cardLink(site, card string) string {
	address, err := url.Parse(site)
	if err != nil || address.Host == "" {
		return card
	}
	address.User = nil
	return fmt.Sprintf("[%s](%s)", card, address.JoinPath("cards", card))
}
