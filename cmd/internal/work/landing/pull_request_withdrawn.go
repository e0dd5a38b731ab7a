package landing

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/work/github"
)

// tidyPullRequests looks after those whose cards have left the queue, and for which there is thus no lease. The host
// must not merge one by itself, one whose card is archived is closed, and one that a person merges is a landing all the
// same. After an error, a later call tries again.
func (l *Lander) tidyPullRequests(ctx context.Context) {
	if l.Gate.Remote == "" || !l.pulls.allows(l.now()) {
		return
	}
	maps.DeleteFunc(l.pulls.watches, func(_ string, w *watch) bool { return time.Since(w.used) > watchLife })
	answer, err := client.RepoPullRequests(ctx, l.Board.WithRetry(0, nil), l.Gate.Name)
	if err != nil {
		return
	}
	isNews := false
	var aside []client.CardClosed
	for _, card := range client.Value(answer.Repo).WithPullRequests {
		w, change := l.pulls.watch(card.Id), client.Value(card.Change)
		if change.PullRequest != nil && change.State != client.ChangeStateQueued && change.State != client.ChangeStatePullRequest {
			aside, isNews = append(aside, card), isNews || w.needsStopping(card) && w.failures == 0
		}
	}
	if len(aside) > 0 && (isNews || !l.now().Before(l.pulls.nextTidying)) {
		l.tidy(ctx, aside)
	}
}

// needsStopping reports whether a pull request that is out of the queue is yet to be halted, or closed.
func (w *watch) needsStopping(card client.CardClosed) bool {
	return !w.halted || card.Status == client.CardStatusArchived
}

func (l *Lander) tidy(ctx context.Context, cards []client.CardClosed) {
	var addresses []string
	for _, card := range cards {
		addresses = append(addresses, *card.Change.PullRequest)
	}
	var summaries map[string]github.Summary
	host, unread := l.hosted(ctx)
	pause := time.Minute
	if unread == nil {
		summaries, unread = host.Poll(ctx, addresses)
		pause = pollPeriod(host)
	}
	l.pulls.nextTidying = l.now().Add(pause)
	for _, card := range cards {
		err := unread
		if err == nil && l.pulls.allows(l.now()) {
			err = l.tidyOne(ctx, host, card, summaries[*card.Change.PullRequest])
		}
		l.noteTidying(ctx, card, err)
	}
}

func (l *Lander) tidyOne(ctx context.Context, host github.Repo, card client.CardClosed, p github.Summary) error {
	w, change := l.pulls.watch(card.Id), *card.Change
	isOwn, archived := p.HeadRefName == change.Branch, card.Status == client.CardStatusArchived
	isOpen := isOwn && p.State == github.Open
	settles := archived || card.Status == client.CardStatusDone && !isOpen
	switch {
	case isOwn && p.State == github.Merged && p.BaseRefName == l.Gate.Base:
		return l.mergedByHand(ctx, host, change, p)
	case w.halted && !settles:
		return nil
	case isOpen:
		if err := withdraw(ctx, host, p, archived); err != nil {
			return err
		}
	}
	report := client.PullRequestReportInput{Card: card.Id, Address: *change.PullRequest, Step: client.PullRequestStepHalted}
	if settles {
		report.Step = client.PullRequestStepSettled
	}
	_, err := client.PullRequestReport(ctx, l.Board, report)
	w.halted = err == nil
	return err
}

// noteTidying tells people of a pull request that could not be stopped twice in a row.
func (l *Lander) noteTidying(ctx context.Context, card client.CardClosed, err error) {
	w := l.pulls.watch(card.Id)
	if limit, ok := errors.AsType[*github.LimitError](err); err == nil {
		w.failures = 0
	} else if ok && time.Until(limit.Until) < shortLimit || !w.needsStopping(card) {
		w.failures = max(w.failures, 1)
	} else if w.failures++; w.failures == 2 && ctx.Err() == nil {
		l.Gate.Say("%s: its pull request could not be stopped: %s", card.Id, display.Line(err.Error()))
		report := client.PullRequestReportInput{Card: card.Id, Address: *card.Change.PullRequest, Step: client.PullRequestStepTrouble, Text: new(err.Error())}
		if _, err := client.PullRequestReport(ctx, l.Board, report); err != nil {
			w.failures--
		}
	}
}

func withdraw(ctx context.Context, host github.Repo, summary github.Summary, archived bool) error {
	p, err := host.Read(ctx, summary.Number)
	switch {
	case err != nil || p.State != github.Open:
		return err
	case archived && p.WasClosedByBoard(): // A person has opened it again.
		return nil
	case archived:
		return host.Close(ctx, p, "Its card on Board was archived.")
	}
	return host.Halt(ctx, p, "Its change is no longer approved on Board.")
}

// hasMerged reports whether a merged pull request had a commit. Its branch may be gone, with a last commit of a person's.
func (l *Lander) hasMerged(ctx context.Context, p github.Summary, commit string) bool {
	repo := l.Gate.Repo()
	if p.HeadRefOid != commit && repo.Store.Commit(ctx, p.HeadRefOid) == "" {
		_ = repo.FetchRef(ctx, fmt.Sprintf("refs/pull/%d/head", p.Number)) // Without it, the commit does not count as merged.
	}
	return repo.Store.Contains(ctx, p.HeadRefOid, commit)
}

// mergedByHand records a pull request that was merged into the base while the board did not have it in the queue.
func (l *Lander) mergedByHand(ctx context.Context, host github.Repo, change client.ChangeRef, p github.Summary) error {
	repo := l.Gate.Repo()
	report := client.PullRequestReportInput{Card: change.Card.Id, Address: p.URL, Step: client.PullRequestStepMerged, Commit: &p.MergeCommit.Oid}
	if stored := client.Value(change.PullRequest); github.NumberOf(stored) == p.Number { // The repository may have been renamed.
		report.Address = stored
	}
	if l.hasMerged(ctx, p, change.Head) {
		report.Head = &change.Head
		if err := l.retargetAbove(ctx, host, change); err != nil {
			return err
		}
	}
	answer, err := client.PullRequestReport(ctx, l.Board, report)
	if err == nil && report.Head != nil && answer.PullRequestReport.Card.Status == client.CardStatusDone {
		l.Gate.Say("%s was merged on the host, in %.12s.", change.Card.Id, p.MergeCommit.Oid)
		repo.DropBranch(ctx, change.Card.Id, change.Head)
	}
	return err
}
