package landing

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"time"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/work/repo"
	"agentboard/store/fault"
)

const (
	// mostInBatch keeps the search for a culprit to five halvings.
	mostInBatch = 32
	// resultAge is how long a result stands for its tree. After that, a base that failed by chance is tried again.
	resultAge = 10 * time.Minute
)

type result struct {
	checks []client.CheckInput
	at     time.Time
}

// check runs the checks on a commit, unless they have just run on its tree. A change that was sent back and comes again is
// never failed for an old result: only those that pass, and those of a base that fails, are kept.
func (t *turn) check(ctx context.Context, commit string) (checks []client.CheckInput, keep func(), err error) {
	tree, err := t.Repo.Tree(ctx, commit)
	if err != nil {
		return nil, nil, err
	}
	maps.DeleteFunc(t.results, func(_ string, r result) bool { return time.Since(r.at) > resultAge })
	if known, ok := t.results[tree]; ok {
		return known.checks, func() {}, nil
	}
	if checks, err = t.Repo.RunChecks(ctx, t.Shell, commit); err != nil {
		return nil, nil, err
	}
	keep = func() {
		if t.results == nil {
			t.results = map[string]result{}
		}
		t.results[tree] = result{checks, time.Now()}
	}
	if repo.Failed(checks) == nil {
		keep()
	}
	return checks, keep, nil
}

// merge lands a batch together. If it fails the checks, its halves are tried in turn.
func (t *turn) merge(ctx context.Context, changes []client.ChangeRef) error {
	base, err := t.Repo.FetchBase(ctx)
	if err != nil {
		return err
	}
	tip, batch, err := t.stack(ctx, base, changes)
	if err != nil || len(batch) == 0 {
		return err
	}
	checks, keep, err := t.check(ctx, tip)
	switch {
	case err != nil:
		return err
	case repo.Failed(checks) == nil:
		return t.push(ctx, base, tip, batch, checks)
	case len(batch) > 1:
		if err := t.merge(ctx, batch[:len(batch)/2]); err != nil {
			return err
		}
		return t.merge(ctx, batch[len(batch)/2:])
	}

	own, keepOwn, err := t.check(ctx, base)
	if err != nil {
		return err
	}
	if failed := repo.Failed(own); failed == nil || failed.Name != repo.Failed(checks).Name {
		return t.sendBack(ctx, batch[0], fmt.Sprintf("It passed its checks alone, and fails them once merged with %s as that now stands.", t.Repo.Base), checks)
	}
	keep()
	keepOwn()
	why := fmt.Sprintf("%s fails its own checks in %s, at %.12s. Only a change that mends it can land.", t.Repo.Base, t.Repo.Name, base)
	return t.report(ctx, client.LandingReportInput{Step: client.LandingStepBaseFails, Text: &why, Checks: own}, batch[0])
}

// stack merges changes onto the base in order, and returns the result with those that are in it. One that is in the base
// already has landed, and one that conflicts with the base goes back. One that conflicts only with the others waits.
func (t *turn) stack(ctx context.Context, base string, changes []client.ChangeRef) (tip string, batch []client.ChangeRef, err error) {
	tip = base
	for _, change := range changes {
		found, err := t.Repo.Obtain(ctx, change.Card.Id, change.Head)
		t.unsure[change.Card.Id] = t.unsure[change.Card.Id] && err != nil
		switch {
		case err != nil:
		case !found:
			err = t.sendBack(ctx, change, fmt.Sprintf("Its commit %s is no longer on the branch %s.", change.Head, change.Branch), nil)
		case t.Repo.Contains(ctx, base, change.Head):
			commit := client.Value(change.LandedCommit)
			if !t.Repo.Contains(ctx, base, commit) {
				commit = base
			}
			err = t.landed(ctx, commit, change)
		default:
			var merged string
			if merged, err = t.mergeOne(ctx, base, tip, change); merged != "" {
				tip, batch = merged, append(batch, change)
			}
		}
		if err != nil {
			return "", nil, err
		}
	}
	return tip, batch, nil
}

func (t *turn) mergeOne(ctx context.Context, base, tip string, change client.ChangeRef) (string, error) {
	message := fmt.Sprintf("Land %s: %s", change.Card.Id, display.Line(change.Card.Title))
	merged, conflicts, err := t.Repo.Merge(ctx, tip, change.Head, message)
	if len(conflicts) > 0 && tip != base {
		_, conflicts, err = t.Repo.Merge(ctx, base, change.Head, message)
	}
	if err == nil && len(conflicts) > 0 {
		err = t.sendBack(ctx, change, fmt.Sprintf("It conflicts with %s in:\n%s", t.Repo.Base, strings.Join(conflicts, "\n")), nil)
	}
	return merged, err
}

// push moves the base to a tip that has passed. If someone else has moved it first, the next turn begins again.
func (t *turn) push(ctx context.Context, base, tip string, batch []client.ChangeRef, checks []client.CheckInput) error {
	err := t.report(ctx, client.LandingReportInput{Step: client.LandingStepPushing, Commit: &tip, Checks: checks}, batch...)
	if fault.Is(err, fault.Conflict) { // A card was taken out of the queue meanwhile.
		t.progress = true
		return nil
	} else if err != nil {
		return err
	}
	refused := t.Repo.Advance(ctx, tip)
	if refused == nil {
		return t.landed(ctx, tip, batch...)
	}
	switch now, err := t.Repo.FetchBase(ctx); {
	case err != nil:
		for _, change := range batch {
			t.unsure[change.Card.Id] = true
		}
	case t.Repo.Contains(ctx, now, tip): // Only its answer was lost.
		return t.landed(ctx, tip, batch...)
	case now != base:
		t.progress = true
		return t.report(ctx, client.LandingReportInput{Step: client.LandingStepHeld}, batch...)
	}
	return refused
}
