package landing

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/work/gate"
	"agentboard/cmd/internal/work/workspace"
	"agentboard/store/fault"
)

const (
	// mostInBatch keeps the search for a culprit to five halvings.
	mostInBatch = 32
	// mostLostRaces is how often in a row the base may move during the checks, before people are told.
	mostLostRaces = 3
)

// errBaseFails is the answer of a first try, for a batch that fails only as the base does.
var errBaseFails = errors.New("the base fails too")

// mergeQueue goes through the whole queue until something lands or goes back. A change that was refused before is tried
// last and alone, so that it holds up no other.
func (t *turn) mergeQueue(ctx context.Context, changes []client.ChangeRef) error {
	maps.DeleteFunc(t.refused, func(head string, _ setback) bool {
		return !slices.ContainsFunc(changes, func(c client.ChangeRef) bool { return c.Head == head })
	})
	if len(t.refused) > 0 && t.edits != t.Gate.Repo().Edits(ctx) { // The person may have moved what was in the way.
		for head, refusal := range t.refused {
			refusal.last = time.Time{}
			t.refused[head] = refusal
		}
	}
	var fresh []client.ChangeRef
	var later [][]client.ChangeRef
	for _, change := range changes {
		if refusal, refused := t.refused[change.Head]; !refused || t.unsure[change.Card.Id] {
			fresh = append(fresh, change)
		} else if refusal.due() {
			later = append(later, []client.ChangeRef{change})
		}
	}
	// The mend of a broken base may be in any batch, so each is tried whole before any is taken apart.
	for batch := range slices.Chunk(fresh, mostInBatch) {
		if err := t.merge(ctx, batch, true); errors.Is(err, errBaseFails) {
			later = append(later, batch)
		} else if err != nil {
			return err
		} else if t.progress {
			break
		}
	}
	for _, batch := range later {
		if t.progress && len(batch) > 1 {
			continue // The next turn sees it on the new base.
		}
		if err := t.merge(ctx, batch, false); err != nil {
			return err
		}
	}
	return nil
}

// merge lands together the changes that fit together. If those are all held, the ones that waited for them get their turn.
func (t *turn) merge(ctx context.Context, changes []client.ChangeRef, firstTry bool) error {
	base, err := t.Gate.Repo().Sync(ctx)
	if err != nil {
		return err
	}
	batch, waiting, err := t.stack(ctx, base, changes)
	if err != nil || len(batch) == 0 {
		return err
	}
	if err := t.mergeBatch(ctx, base, batch, firstTry); err != nil || t.progress || len(waiting) == 0 {
		return err
	}
	return t.merge(ctx, waiting, false)
}

// mergeBatch lands a batch. If it fails the checks or is refused, its halves are tried in turn.
func (t *turn) mergeBatch(ctx context.Context, base string, batch []gate.Landing, firstTry bool) error {
	results, onlyWithOwn, err := t.Gate.JudgeBatch(ctx, base, batch, gate.Progress{})
	if err == nil && results.Failed() == nil && onlyWithOwn == "" {
		if err = t.push(ctx, base, batch, results); err == nil {
			return nil
		}
	}
	refusal, refused := errors.AsType[workspace.RefusedError](err)
	switch {
	case err != nil && !refused:
		return err
	case firstTry && results.FailsOnBase():
		return errBaseFails
	case len(batch) > 1:
		changes := changesOf(batch)
		if err := t.merge(ctx, changes[:len(changes)/2], false); err != nil {
			return err
		}
		return t.merge(ctx, changes[len(changes)/2:], false)
	case refused:
		return t.holdRefused(ctx, batch[0].ChangeRef, refusal)
	case onlyWithOwn != "":
		return t.askPerson(ctx, batch[0].ChangeRef, onlyWithOwn)
	case results.FailsOnBase():
		why := fmt.Sprintf("%s fails its own checks in %s, at %.12s. Only a change that mends it can land.", t.Gate.Base, t.Gate.Name, base)
		return t.report(ctx, client.LandingReportInput{Step: client.LandingStepBaseFails, Text: &why, Checks: results}, batch[0].ChangeRef)
	case base == batch[0].Base:
		return t.sendBack(ctx, batch[0].ChangeRef, "It fails its checks as they are now.", results)
	}
	return t.sendBack(ctx, batch[0].ChangeRef, fmt.Sprintf("It passed its checks alone, and fails them once merged with %s as that now stands.", t.Gate.Base), results)
}

// askPerson takes out of the queue a change that has come to pass only with its own protected files.
func (t *turn) askPerson(ctx context.Context, change client.ChangeRef, why string) error {
	t.progress = true
	t.Gate.Say("%s waits for a person, since it now passes only with its own protected files.", change.Card.Id)
	return t.report(ctx, client.LandingReportInput{Step: client.LandingStepOwnFiles, Text: &why}, change)
}

func changesOf(batch []gate.Landing) (changes []client.ChangeRef) {
	for _, l := range batch {
		changes = append(changes, l.ChangeRef)
	}
	return changes
}

// holdRefused tells people of a refusal. A remote that has taken nothing since it began to refuse may refuse every
// change, and so is one item for the repo.
func (t *turn) holdRefused(ctx context.Context, change client.ChangeRef, refusal error) error {
	if t.refused == nil {
		t.refused = map[string]setback{}
	}
	why, step := refusal.Error(), client.LandingStepStuck
	if t.refused[change.Head].text == "" {
		t.Gate.Say("%s cannot land yet: %s", change.Card.Id, why)
	}
	t.refused[change.Head], t.edits = t.refused[change.Head].again(why), t.Gate.Repo().Edits(ctx)
	if t.Gate.Remote != "" && t.lastLanded.Before(t.refused[change.Head].first) {
		step = client.LandingStepRepoStuck
		if !t.squash {
			why += "\nIf it takes no merge commits, set `land: squash`. If it takes only pull requests, set `land: pull-request`."
		}
	}
	return t.report(ctx, client.LandingReportInput{Step: step, Text: &why}, change)
}

// stack puts changes on the base in order, and returns those that fit. One that conflicts with the base goes back, and
// one that conflicts only with the others waits, as does one whose stack lacks a change below it.
func (t *turn) stack(ctx context.Context, base string, changes []client.ChangeRef) (batch []gate.Landing, waiting []client.ChangeRef, err error) {
	tip := base
	for i, change := range changes {
		if settled, err := t.settle(ctx, base, change); err != nil {
			return nil, nil, err
		} else if settled {
			continue
		}
		if t.waitsBelow(change, changesOf(batch)...) {
			if err := t.requeue(ctx, change); err != nil {
				return nil, nil, err
			}
			waiting = append(waiting, change)
			continue
		}
		l, refusal, err := t.Gate.Prepare(ctx, change, tip, t.squash)
		if err == nil && refusal == "" {
			tip, batch = l.Commit, append(batch, l)
			if t.Gate.ChangesFleetFile(ctx, change) { // Those behind it must pass the checks that it brings.
				return batch, append(waiting, changes[i+1:]...), nil
			}
			continue
		}
		if err == nil && t.waitsBelow(change) {
			continue // The base alone lacks what it is built on, so a later turn must tell.
		} else if err == nil && tip != base {
			_, refusal, err = t.Gate.Prepare(ctx, change, base, t.squash)
		}
		if err == nil && refusal == "" {
			waiting = append(waiting, change)
		} else if err := t.turnAway(ctx, change, refusal, err); err != nil {
			return nil, nil, err
		}
	}
	return batch, waiting, nil
}

// turnAway acts on what Prepare said of a change. It returns only trouble that is not the change's own.
func (t *turn) turnAway(ctx context.Context, change client.ChangeRef, refusal string, failure error) error {
	if failure != nil && ctx.Err() == nil && !errors.As(failure, new(workspace.RepoError)) {
		return t.holdRefused(ctx, change, fmt.Errorf("it cannot be merged: %w", failure))
	} else if failure == nil {
		return t.sendBack(ctx, change, refusal, nil)
	}
	return failure
}

// requeue takes the mark of being pushed off those of some changes that have it. They are known not to be in the base.
func (t *turn) requeue(ctx context.Context, changes ...client.ChangeRef) error {
	for _, change := range changes {
		if t.unlanded[change.Card.Id] == client.ChangeStateLanding {
			if err := t.report(ctx, client.LandingReportInput{Step: client.LandingStepHeld}, change); err != nil {
				return err
			}
			t.unlanded[change.Card.Id] = client.ChangeStateQueued
		}
	}
	return nil
}

// settle deals with a change that is not to be merged now: it has landed already, is gone, or has newer commits.
func (t *turn) settle(ctx context.Context, base string, change client.ChangeRef) (bool, error) {
	repo := t.Gate.Repo()
	commit, err := t.Gate.Landed(ctx, change.Card.Id, change, base)
	if err != nil {
		return false, err
	}
	t.unsure[change.Card.Id] = false
	switch {
	case commit != "":
		return true, t.landed(ctx, commit, change)
	case repo.Store.Commit(ctx, change.Head) == "":
		return true, t.sendBack(ctx, change, fmt.Sprintf("Its commit %s is no longer on the branch %s.", change.Head, change.Branch), nil)
	case repo.Store.Contains(ctx, base, change.Head): // Someone has merged it by hand.
		return true, t.landed(ctx, base, change)
	case t.branchMoved(ctx, change):
		return true, t.report(ctx, client.LandingReportInput{Step: client.LandingStepHeld, Text: new("Its branch has new commits, which are being checked.")}, change)
	}
	return false, nil
}

func (t *turn) branchMoved(ctx context.Context, change client.ChangeRef) bool {
	pushed := t.Gate.Repo().Pushed(ctx, change.Card.Id)
	return pushed != "" && pushed != change.Head
}

// push moves the base to the tip of a batch that has passed. If anything has moved meanwhile, the next turn begins again.
func (t *turn) push(ctx context.Context, base string, batch []gate.Landing, results gate.Results) error {
	repo, changes := t.Gate.Repo(), changesOf(batch)
	if err := t.confirmChecks(ctx); err != nil {
		return err
	}
	if now, err := repo.Sync(ctx); err != nil {
		return err
	} else if now != base {
		return t.loseRace(ctx, changes)
	} else if slices.ContainsFunc(changes, func(c client.ChangeRef) bool { return t.branchMoved(ctx, c) }) {
		t.progress = true
		return nil
	}
	tip, err := t.Gate.Sign(ctx, base, batch)
	if err != nil {
		return err
	}
	err = t.report(ctx, client.LandingReportInput{Step: client.LandingStepPushing, Commit: &tip, Checks: results}, changes...)
	if fault.Is(err, fault.Conflict) { // A card was taken out of the queue meanwhile.
		t.progress = true
		return t.requeue(ctx, changes...)
	} else if err != nil {
		return err
	}
	for _, change := range changes {
		t.unlanded[change.Card.Id] = client.ChangeStateLanding
	}
	if failure := repo.Advance(ctx, base, tip); failure != nil {
		switch now, err := repo.Sync(ctx); {
		case err != nil:
			for _, change := range changes {
				t.unsure[change.Card.Id] = true
			}
			return err
		case repo.Store.Contains(ctx, now, tip): // Only its answer was lost.
		case now != base || errors.Is(failure, workspace.ErrMoved):
			return errors.Join(t.report(ctx, client.LandingReportInput{Step: client.LandingStepHeld}, changes...), t.loseRace(ctx, changes))
		default:
			return failure
		}
	}
	for _, l := range batch {
		if err := t.landed(ctx, l.Commit, l.ChangeRef); err != nil {
			return err
		}
	}
	return nil
}

// loseRace notes that someone else has moved the base during the checks.
func (t *turn) loseRace(ctx context.Context, changes []client.ChangeRef) error {
	if t.progress, t.lostRaces = true, t.lostRaces+1; t.lostRaces < mostLostRaces {
		return nil
	}
	why := fmt.Sprintf("%s keeps moving while the checks run, so nothing has landed in %s. Hold other pushes for a moment, "+
		"make the checks quicker, or set `land: pull-request`.", t.Gate.Base, t.Gate.Name)
	return t.report(ctx, client.LandingReportInput{Step: client.LandingStepRepoStuck, Text: &why}, changes...)
}
