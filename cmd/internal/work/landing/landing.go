// Package landing takes approved changes to a repo's base. Any lane that has the repo may do it, under the board's lease.
//
// A lease cannot undo a push. So the base moves only forward, by compare-and-swap, to a commit whose exact tree passed
// the checks, and a lander first looks whether a change is there already.
package landing

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/work/gate"
	"agentboard/store/fault"
)

// Lander lands one repo's changes.
type Lander struct {
	Board *client.Client
	Gate  *gate.Gate
	Lease time.Duration
	// AwaitCurrent, if it is set, returns once the gate is known to have the checks that its file now gives. If they have
	// been replaced, it returns an error.
	AwaitCurrent func(ctx context.Context) error
	// Clock, if it is set, replaces the time by which pull requests are paced.
	Clock func() time.Time

	pulls pullRequests
	// trouble is what stopped its last turn, if anything did.
	trouble setback
	// refused are the changes that the repo's home would not take by themselves, by their head.
	refused map[string]setback
	// edits sums up the person's checkout as it was at the last refusal.
	edits string
	// lostRaces counts the times in a row that the base has moved while a batch was being checked.
	lostRaces  int
	lastLanded time.Time
}

// setback is something that is tried again, less and less often.
type setback struct {
	text        string
	first, last time.Time
}

func (s setback) again(text string) setback {
	if s.text, s.last = text, time.Now(); s.first.IsZero() {
		s.first = s.last
	}
	return s
}

func (s setback) due() bool {
	const longestWait = 5 * time.Minute
	return s.last.IsZero() || time.Since(s.last) >= min(s.last.Sub(s.first)/4, longestWait)
}

// Once takes the lease if anything waits, and does what can be done now. It reports whether that changed anything.
func (l *Lander) Once(ctx context.Context) (progress bool, err error) {
	if !l.trouble.due() {
		return false, nil
	}
	l.tidyPullRequests(ctx)
	answer, err := client.LandingClaim(ctx, l.Board.WithRetry(0, nil), client.LandingClaimInput{Repo: l.Gate.Name, LeaseSeconds: new(int(l.Lease.Seconds()))})
	if err != nil || answer.LandingClaim == nil {
		return false, err
	}
	changes := answer.LandingClaim.Changes
	t := &turn{Lander: l, fence: answer.LandingClaim.Fence, unsure: map[string]bool{}, unlanded: map[string]client.ChangeState{}, last: client.LandingStepEnd}
	for _, change := range changes {
		t.unsure[change.Card.Id], t.unlanded[change.Card.Id] = change.State == client.ChangeStateLanding, change.State
	}
	leased, lose := context.WithCancel(ctx)
	defer lose()
	go t.keepLease(leased, lose)

	if err = t.land(leased, changes); err == nil {
		l.trouble = setback{}
	} else if leased.Err() == nil && !fault.Is(err, fault.LeaseLost) {
		t.holdAll(leased, changes, err)
	}
	if t.progress || ctx.Err() != nil {
		t.last = client.LandingStepEnd
	}
	parting, cancel := client.WithGrace(ctx, l.Lease, 2*time.Second)
	defer cancel()
	_ = t.report(parting, client.LandingReportInput{Step: t.last}) // A lease that is not ended expires by itself.
	return t.progress && err == nil, err
}

// turn is one lease.
type turn struct {
	*Lander
	fence  string
	squash bool
	// progress says that a change has landed or gone back.
	progress bool
	// unsure are the cards whose push may or may not have got through.
	unsure map[string]bool
	// unlanded has the state of each of the turn's changes, until it lands.
	unlanded map[string]client.ChangeState
	// last is the step that ends the lease.
	last client.LandingStep
}

// holdAll says why no change can land. People are told only if that has stopped two turns in a row.
func (t *turn) holdAll(ctx context.Context, changes []client.ChangeRef, cause error) {
	why, step := fmt.Sprintf("No change can land in %s: %v", t.Gate.Name, cause), client.LandingStepRepoStuck
	if t.trouble.text == "" {
		step = client.LandingStepHeld
	}
	if why != t.trouble.text {
		t.Gate.Say("%s", why)
	}
	t.trouble = t.trouble.again(why)
	// A change whose push may have got through stays marked as landing, until a lander can look.
	held := slices.DeleteFunc(slices.Clone(changes), func(c client.ChangeRef) bool { return t.unsure[c.Card.Id] })
	_ = t.report(ctx, client.LandingReportInput{Step: step, Text: &why}, held...) // The operator has been told.
	if len(held) < len(changes) {
		t.Gate.Troubled(cause)
	}
}

func (t *turn) keepLease(ctx context.Context, lose func()) {
	for client.Sleep(ctx, t.Lease/4) == nil {
		renewing, cancel := context.WithTimeout(ctx, t.Lease*3/4)
		if t.report(renewing, client.LandingReportInput{Step: client.LandingStepRenew}) != nil {
			lose()
		}
		cancel()
	}
}

func (t *turn) report(ctx context.Context, input client.LandingReportInput, changes ...client.ChangeRef) error {
	input.Repo, input.Fence = t.Gate.Name, t.fence
	for _, change := range changes {
		input.Changes = append(input.Changes, client.LandingChangeInput{Card: change.Card.Id, Head: change.Head})
	}
	_, err := client.LandingReport(ctx, t.Board.WithRetry(client.RetryForever, nil), input)
	return err
}

func (t *turn) land(ctx context.Context, changes []client.ChangeRef) error {
	answer, err := client.RepoList(ctx, t.Board)
	at := slices.IndexFunc(answer.Repos, func(p client.Repo) bool { return p.Name == t.Gate.Name })
	switch {
	case err != nil || at < 0:
		return err
	case answer.Repos[at].Base != t.Gate.Base:
		return errors.New("this lane's board.yaml names another base than the board does")
	case answer.Repos[at].Land == client.LandPullRequest:
		t.last = client.LandingStepRest
		return t.followPullRequests(ctx, changes)
	}
	t.squash = answer.Repos[at].Land == client.LandSquash
	return t.mergeQueue(ctx, changes)
}

// waitsBelow reports whether a change is stacked on one that has not landed, and does not come with it.
func (t *turn) waitsBelow(change client.ChangeRef, with ...client.ChangeRef) bool {
	return slices.ContainsFunc(change.StandsOn, func(lower client.ChangeBelow) bool {
		return t.unlanded[lower.CardId] != "" && !slices.ContainsFunc(with, func(c client.ChangeRef) bool { return c.Card.Id == lower.CardId })
	})
}

// confirmChecks must pass before the base is moved.
func (t *turn) confirmChecks(ctx context.Context) error {
	if t.AwaitCurrent == nil {
		return nil
	}
	return t.AwaitCurrent(ctx)
}

func (t *turn) landed(ctx context.Context, commit string, change client.ChangeRef) error {
	if err := t.report(ctx, client.LandingReportInput{Step: client.LandingStepLanded, Commit: &commit}, change); err != nil {
		return err
	}
	delete(t.unlanded, change.Card.Id)
	t.progress, t.lostRaces, t.lastLanded = true, 0, time.Now()
	t.Gate.Say("%s landed on %s, in %.12s.", change.Card.Id, t.Gate.Base, commit)
	t.Gate.Repo().DropBranch(ctx, change.Card.Id, change.Head)
	return nil
}

func (t *turn) sendBack(ctx context.Context, change client.ChangeRef, why string, checks gate.Results) error {
	t.progress = true
	t.Gate.Say("%s goes back to its author: %s", change.Card.Id, display.Cut(display.Line(why), 200))
	return t.report(ctx, client.LandingReportInput{Step: client.LandingStepReturned, Text: &why, Checks: checks}, change)
}
