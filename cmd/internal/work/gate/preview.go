package gate

import (
	"cmp"
	"context"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/work/workspace"
	"agentboard/store/fault"
)

// CheckOutForPreview makes a clean checkout of a card's work as it stands, and names the commit. For a card that is
// taken over here, that is the person's last.
func (g *Gate) CheckOutForPreview(ctx context.Context, card client.SteppedIn) (checkout *workspace.Checkout, commit string, err error) {
	repo, change := g.Repo(), client.Value(card.Change)
	if card.Status == client.CardStatusBlocked && card.Takeover == nil { // An agent that was stopped has pushed nothing.
		lock, err := workspace.Lock(ctx, workspace.CardLock(g.State, card.Id))
		if err != nil {
			return nil, "", err
		}
		if err := g.pushWorkspace(ctx, card, lock); err != nil {
			g.Say("Some of the agent's work is not on the branch: %v", err)
		}
		workspace.Unlock(lock)
	}
	base, err := repo.Sync(ctx)
	if err != nil {
		return nil, "", err
	}
	commit = cmp.Or(repo.Pushed(ctx, card.Id), repo.Store.Commit(ctx, client.Value(change.LandedCommit)))
	if own, err := repo.Personal(ctx, card.Id); err == nil {
		defer own.Close()
		if g.HasCheckout(card) {
			if err := own.CheckWhole(ctx); err != nil {
				g.Say("The preview is of your last commit alone. %v", err)
			}
			if commit, err = own.Head(ctx); err != nil {
				return nil, "", err
			}
		}
	}
	if commit == "" {
		return nil, "", fault.New(fault.NotFound, "%s has no work on its branch in %s yet", card.Id, repo.Home())
	}
	checkout, err = repo.CheckOut(ctx, commit, repo.BaseOf(ctx, card.Id, commit, change.Base, base))
	return checkout, commit, err
}
