package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/work/workspace"
	"agentboard/store/fault"
)

// HasCheckout reports whether the checkout of a card that is taken over is this machine's.
func (g *Gate) HasCheckout(card client.SteppedIn) bool {
	return card.Takeover != nil && card.Takeover.Path == g.Repo().PersonalDir(card.Id) && (card.Takeover.Host == hostname() || g.Remote == "")
}

// HandBack carries out a person's request to give a card back to its agent. If some of their work would be left out,
// the card stays theirs, and says why.
func (g *Gate) HandBack(ctx context.Context, board *client.Client, id string) error {
	lock, err := workspace.Lock(ctx, workspace.CardLock(g.State, id))
	if err != nil {
		return err
	}
	defer workspace.Unlock(lock)
	if card, err := client.SteppedInCard(ctx, board, id); err != nil || !client.Value(card.Takeover).HandingBack {
		return err // Another process may have done it.
	}
	report := client.TakeoverReportInput{Card: id, Step: client.TakeoverStepReturned}
	began, head, err := g.pushPersonal(ctx, id, "")
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, fs.ErrNotExist) && !workspace.IsPersonal(g.Repo().PersonalDir(id)): // The person has deleted it.
	case err != nil:
		report.Step, report.Text = client.TakeoverStepKept, new(fmt.Sprintf("It was not handed back. %v", err))
	default:
		report.Text = new(g.summary(ctx, began, head))
	}
	_, err = client.TakeoverReport(ctx, board, report)
	return err
}

// summary tells the agent what the person has changed.
func (g *Gate) summary(ctx context.Context, began, head string) string {
	if began == head {
		return "I took this card over, and changed no file."
	}
	// If git cannot list them, the command in the text still shows them.
	commits, _ := g.Repo().Store.Run(ctx, "log", "--first-parent", "--max-count=10", "--format=- %<(70,trunc)%s", began+".."+head)
	files, _ := g.Repo().Store.Run(ctx, "diff-tree", "-r", "--stat=80", "--stat-count=10", began, head)
	return tidy(fmt.Sprintf("I took this card over, and committed to its branch. Keep my changes, which `git diff %.12s %.12s` shows.\n%s\n%s",
		began, head, commits, files))
}

// PushForApproval pushes the person's commits, and returns the whole change that they would approve. If expected is
// given, their checkout must be at it.
func (g *Gate) PushForApproval(ctx context.Context, card client.SteppedIn, expected string) (change client.ChangeSubmitInput, err error) {
	repo, last := g.Repo(), client.Value(card.Change)
	lock, err := workspace.Lock(ctx, workspace.CardLock(g.State, card.Id))
	if err != nil {
		return change, err
	}
	defer workspace.Unlock(lock)
	_, head, err := g.pushPersonal(ctx, card.Id, expected)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return change, fault.New(fault.Conflict, "its checkout is gone; `board open %s` makes it again", card.Id)
	case errors.As(err, new(workspace.WorkError)):
		return change, fault.New(fault.Conflict, "nothing was approved. %v", err)
	case err != nil:
		return change, err
	case repo.Pushed(ctx, card.Id) == "":
		return change, fault.New(fault.Conflict, "%s has no commit to approve", card.Id)
	case last.State == client.ChangeStateLanded && repo.Store.Contains(ctx, last.Head, head):
		return change, fault.New(fault.Conflict, "nothing was approved, since the checkout has no commit but those with which %s has landed before", card.Id)
	}
	base, err := repo.Sync(ctx)
	if err != nil {
		return change, err
	}
	return g.describe(ctx, card.Id, repo.BaseOf(ctx, card.Id, head, last.Base, base), head, client.ChangeRef{})
}

// pushPersonal moves a card's branch to the person's work, provided that all of it is committed.
func (g *Gate) pushPersonal(ctx context.Context, card, expected string) (began, head string, err error) {
	repo := g.Repo()
	base, err := repo.Sync(ctx)
	if err != nil {
		return "", "", err
	}
	checkout, err := repo.Personal(ctx, card)
	if err != nil {
		return "", "", err
	}
	defer checkout.Close()
	if err := checkout.CheckWhole(ctx); err != nil {
		return "", "", err
	}
	if head, err = checkout.Head(ctx); err != nil {
		return "", "", err
	} else if expected != "" && head != expected {
		return "", "", workspace.WorkError(fmt.Sprintf("The checkout is at %s.", head))
	}
	if pushed := repo.Pushed(ctx, card); pushed != "" {
		if err := checkout.Update(ctx, pushed, base); err != nil {
			return "", "", err
		} else if now, err := checkout.Head(ctx); err != nil || now != head {
			return "", "", cmp.Or(err, error(workspace.WorkError("The card's branch had newer commits, which are now in the checkout. Look at them first.")))
		}
	}
	// The checkout runs no filter, so it would commit in the clear what one should have encrypted.
	own := screening{repo: repo, base: base, head: head}
	if own.files, err = repo.NewBlobs(ctx, head, base, repo.Pushed(ctx, card)); err == nil && len(own.files) > 0 {
		err = own.refuseFiltered(ctx)
	}
	if err != nil {
		return "", "", err
	}
	head, err = checkout.Push(ctx, head)
	return checkout.Began(), head, err
}
