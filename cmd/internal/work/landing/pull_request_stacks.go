package landing

import (
	"context"
	"slices"
	"strings"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/work/github"
	"agentboard/cmd/internal/work/workspace"
)

func (t *tour) below(change client.ChangeRef) (below []client.ChangeRef) {
	for _, lower := range change.StandsOn {
		if found, waits := t.changes[lower.CardId]; waits {
			below = append(below, found)
		}
	}
	return below
}

// hasLanded is so of a change that was merged in this tour. Those above it must first be brought up to date.
func hasLanded(change client.ChangeRef) bool { return change.State == client.ChangeStateLanded }

// droppedBelow lists the cards whose commits are in the history of a change that is about to be merged, and that have not landed.
func (v *visit) droppedBelow(ctx context.Context) ([]string, error) {
	cards, err := v.Gate.Repo().EverBelow(ctx, v.change.Base)
	if err != nil || len(cards) == 0 {
		return nil, err
	}
	answer, err := client.CardsClosed(ctx, v.Board, cards)
	if err != nil {
		return nil, err
	}
	for _, card := range answer.CardsById {
		if hasLanded(client.Value(card.Change)) {
			cards = slices.DeleteFunc(cards, func(id string) bool { return id == card.Id })
		}
	}
	return cards, nil
}

// target is the branch that the change's pull request is for: that of the change below it, or else the base.
func (v *visit) target() string {
	if len(v.below) > 0 {
		return v.below[len(v.below)-1].Branch
	}
	return v.Gate.Base
}

// keepTarget follows a change in the stack. A target that a person has chosen is theirs to undo.
func (v *visit) keepTarget(ctx context.Context, p github.Summary) (wait, error) {
	if p.BaseRefName != v.Gate.Base && !strings.HasPrefix(p.BaseRefName, workspace.Branch("")) {
		return needPerson("Its pull request is now for the branch %s. Board merges only into %s, so set it back to %s.", p.BaseRefName, v.Gate.Base, v.target()), nil
	}
	return waitFor("Its pull request is now for the branch %s.", v.target()), v.host.Retarget(ctx, p, v.target())
}

// retargetAbove points the pull requests above a merged one at the base. The host would close them with the deletion of its branch.
func (l *Lander) retargetAbove(ctx context.Context, host github.Repo, merged client.ChangeRef) error {
	above, err := host.Into(ctx, merged.Branch)
	for _, p := range above {
		if err := host.Retarget(ctx, p, l.Gate.Base); err != nil && !github.IsRefusal(err) {
			return err
		}
	}
	return err
}

// merged records a landing.
func (v *visit) merged(ctx context.Context, commit string) error {
	if err := v.retargetAbove(ctx, v.host, v.change); err != nil {
		return err
	}
	if err := v.landed(ctx, commit, v.change); err != nil {
		return err
	}
	v.change.State = client.ChangeStateLanded
	v.changes[v.change.Card.Id] = v.change
	delete(v.pulls.watches, v.change.Card.Id)
	return nil
}
