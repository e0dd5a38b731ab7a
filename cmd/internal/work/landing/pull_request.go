package landing

import (
	"context"
	"fmt"
	"strings"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/work/github"
)

func (t *turn) host() github.Remote {
	return github.Remote{URL: t.Gate.Repo().URL(), Environ: t.Gate.Environ}
}

// findPullRequest returns a card's one pull request, or nil. One that landed an earlier head is over and done with.
func (t *turn) findPullRequest(ctx context.Context, change client.ChangeRef) (*github.PullRequest, error) {
	all, err := t.host().PullRequests(ctx, change.Branch, t.Gate.Base)
	for _, found := range all {
		if found.State != "MERGED" || found.HeadRefOid == change.Head || change.State == client.ChangeStatePullRequest {
			return &found, nil
		}
	}
	return nil, err
}

func (t *turn) followPullRequests(ctx context.Context, changes []client.ChangeRef) error {
	for _, change := range changes {
		if err := t.follow(ctx, change); ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			if err.Error() != client.Value(change.Note) {
				t.Gate.Say("%s waits: %s", change.Card.Id, display.Line(err.Error()))
			}
			if err := t.report(ctx, client.LandingReportInput{Step: client.LandingStepHeld, Text: new(err.Error())}, change); err != nil {
				return err
			}
		}
	}
	return nil
}

// follow takes one step with a change's pull request. An error says what it waits for.
func (t *turn) follow(ctx context.Context, change client.ChangeRef) error {
	found, err := t.findPullRequest(ctx, change)
	switch {
	case err != nil:
		return err
	case found != nil && found.State == "MERGED":
		return t.landed(ctx, found.MergeCommit.Oid, change)
	case change.State != client.ChangeStatePullRequest || found == nil:
		return t.open(ctx, change, found)
	case found.State == "CLOSED":
		return t.report(ctx, client.LandingReportInput{Step: client.LandingStepClosed}, change)
	case found.HeadRefOid != change.Head:
		return fmt.Errorf("its branch is at %.12s, which is not the commit that was approved here", found.HeadRefOid)
	}

	if why := t.host().Objections(ctx, found); why != "" {
		return t.sendBack(ctx, change, fmt.Sprintf("Its pull request, %s, cannot be merged.%s", found.URL, why), nil)
	} else if found.MergeStateStatus != "CLEAN" && found.MergeStateStatus != "HAS_HOOKS" {
		return fmt.Errorf("the host calls it %s", strings.ToLower(found.MergeStateStatus))
	}
	if err := t.host().Merge(ctx, found); err != nil {
		return err
	}
	if found, err = t.findPullRequest(ctx, change); found != nil && found.State == "MERGED" {
		return t.landed(ctx, found.MergeCommit.Oid, change)
	}
	return err
}

// open makes the pull request, or takes up the one that an earlier round made. It is merged no sooner than the next turn,
// so that the host's checks have begun.
func (t *turn) open(ctx context.Context, change client.ChangeRef, found *github.PullRequest) (err error) {
	if found == nil {
		if err = t.host().Create(ctx, change.Branch, t.Gate.Base, display.Line(change.Card.Title), "Board-Card: "+change.Card.Id); err == nil {
			found, err = t.findPullRequest(ctx, change)
		}
	} else if found.State == "CLOSED" {
		err = t.host().Reopen(ctx, found)
	}
	if err != nil || found == nil {
		return err
	}
	t.Gate.Say("%s has its pull request: %s", change.Card.Id, found.URL)
	return t.report(ctx, client.LandingReportInput{Step: client.LandingStepOpened, Text: &found.URL}, change)
}
