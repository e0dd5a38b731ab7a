// Package landing takes approved changes to a repo's base. Any lane that has the repo may do it, under the board's lease.
//
// A lease cannot undo a push. So the base moves only forward, to a commit whose exact tree passed the checks, and a lander
// first looks whether a change is there already.
package landing

import (
	"context"
	"errors"
	"slices"
	"time"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/work/repo"
	"agentboard/store/fault"
)

// lookPeriod is how often a lane asks whether anything waits to land.
const lookPeriod = time.Second

// Lander lands one repo's changes.
type Lander struct {
	Board *client.Client
	Repo  *repo.Repo
	Shell repo.Shell
	Lease time.Duration
	// Environ is for gh.
	Environ []string
	Say     func(format string, args ...any)

	// results are those of recent checks, by tree, so that a change which must wait is not checked again at each look.
	results map[string]result
	// lastTrouble is what it said last, which it does not repeat.
	lastTrouble string
}

// Run lands until ctx ends.
func (l *Lander) Run(ctx context.Context) {
	for ctx.Err() == nil {
		if landed, _ := l.Once(ctx); !landed { // It has said what went wrong.
			_ = client.Sleep(ctx, lookPeriod)
		}
	}
}

// Once takes the lease if anything waits, and does what can be done now. It reports whether that changed anything.
func (l *Lander) Once(ctx context.Context) (progress bool, err error) {
	answer, err := client.LandingClaim(ctx, l.Board.WithRetry(0, nil), client.LandingClaimInput{Repo: l.Repo.Name, LeaseSeconds: new(int(l.Lease.Seconds()))})
	if err != nil || answer.LandingClaim == nil {
		return false, err
	}
	t := &turn{Lander: l, fence: answer.LandingClaim.Fence, unsure: map[string]bool{}}
	for _, change := range answer.LandingClaim.Changes {
		t.unsure[change.Card.Id] = change.State == client.ChangeStateLanding
	}
	leased, lose := context.WithCancel(ctx)
	defer lose()
	go t.keepLease(leased, lose)

	err = t.land(leased, answer.LandingClaim.Changes)
	switch {
	case err == nil:
		l.lastTrouble = ""
	case leased.Err() == nil && !fault.Is(err, fault.LeaseLost):
		if err.Error() != l.lastTrouble {
			l.Say("%s: changes cannot land yet: %v", l.Repo.Name, err)
		}
		l.lastTrouble = err.Error()
		// A change whose push may have got through stays marked as landing, until a lander can look.
		held := slices.DeleteFunc(answer.LandingClaim.Changes, func(c client.ChangeRef) bool { return t.unsure[c.Card.Id] })
		_ = t.report(leased, client.LandingReportInput{Step: client.LandingStepHeld, Text: new(err.Error())}, held...) // It was said here.
	}
	last := client.LandingStepRest
	if progress = t.progress && err == nil; progress || ctx.Err() != nil {
		last = client.LandingStepEnd
	}
	parting, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	_ = t.report(parting, client.LandingReportInput{Step: last}) // Or else it runs out.
	return progress, err
}

// turn is one lease.
type turn struct {
	*Lander
	fence string
	// progress says that a change has landed or gone back.
	progress bool
	// unsure are the cards whose push may or may not have got through.
	unsure map[string]bool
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
	input.Repo, input.Fence = t.Repo.Name, t.fence
	for _, change := range changes {
		input.Changes = append(input.Changes, client.LandingChangeInput{Card: change.Card.Id, Head: change.Head})
	}
	_, err := client.LandingReport(ctx, t.Board.WithRetry(client.RetryForever, nil), input)
	return err
}

func (t *turn) land(ctx context.Context, changes []client.ChangeRef) error {
	answer, err := client.RepoList(ctx, t.Board)
	at := slices.IndexFunc(answer.Repos, func(p client.Repo) bool { return p.Name == t.Repo.Name })
	switch {
	case err != nil || at < 0:
		return err
	case answer.Repos[at].Base != t.Repo.Base:
		return errors.New("this lane's board.yaml names another base than the board does")
	case answer.Repos[at].Land == client.LandPullRequest:
		return t.followPullRequests(ctx, changes)
	}
	return t.merge(ctx, changes[:min(len(changes), mostInBatch)])
}

func (t *turn) landed(ctx context.Context, commit string, changes ...client.ChangeRef) error {
	if err := t.report(ctx, client.LandingReportInput{Step: client.LandingStepLanded, Commit: &commit}, changes...); err != nil {
		return err
	}
	for _, change := range changes {
		t.progress = true
		t.Say("%s landed on %s, in %.12s.", change.Card.Id, t.Repo.Base, commit)
		t.Repo.DropBranch(ctx, change.Card.Id, change.Head)
	}
	return nil
}

func (t *turn) sendBack(ctx context.Context, change client.ChangeRef, why string, checks []client.CheckInput) error {
	t.progress = true
	t.Say("%s goes back to its author: %.200q", change.Card.Id, why)
	return t.report(ctx, client.LandingReportInput{Step: client.LandingStepReturned, Text: &why, Checks: checks}, change)
}
