package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/work/workspace"
	"agentboard/store/fault"
)

// saveTime bounds the wait for another machine to stop its agent and push that agent's work.
const saveTime = 45 * time.Second

// TakeOver holds a card for the person whom board speaks for, and returns their checkout of all the work so far.
func (g *Gate) TakeOver(ctx context.Context, board *client.Client, card client.SteppedIn, force bool) (dir string, err error) {
	repo := g.Repo()
	if err := g.requireWorkInReach(ctx, card); err != nil {
		return "", err
	}
	dir = repo.PersonalDir(card.Id)
	answer, err := client.CardTakeOver(ctx, board, client.CardTakeOverInput{Card: card.Id, Host: hostname(), Path: dir, Force: &force})
	if err != nil {
		return "", err
	}
	if card.Status == client.CardStatusRunning {
		g.Say("Stopping its agent, and saving the work so far.")
	}
	if card, err = g.awaitSaved(ctx, board, answer.CardTakeOver.Card); err != nil {
		return "", err
	}
	lock, err := workspace.Lock(ctx, workspace.CardLock(g.State, card.Id))
	if err != nil {
		return "", err
	}
	defer workspace.Unlock(lock)
	if card.Takeover.SavingOn != nil && g.savesHere(card) {
		if card, err = g.save(ctx, board, card, lock); err != nil {
			return "", err
		}
	}
	if _, trouble, found := strings.Cut(client.Value(card.BlockReason), "\n\n"); found {
		g.Say("%s", trouble)
	}
	return dir, g.readyCheckout(ctx, board, card.Id)
}

// readyCheckout makes the person's checkout, or brings it up to date. A card with no work yet starts where its agent would.
func (g *Gate) readyCheckout(ctx context.Context, board *client.Client, card string) error {
	repo := g.Repo()
	known, err := client.CardChanges(ctx, board, card)
	if err != nil {
		return err
	}
	base, err := repo.Sync(ctx)
	if err != nil {
		return err
	}
	pushed := repo.Pushed(ctx, card)
	commit := cmp.Or(pushed, base)
	if pushed == "" && !workspace.IsPersonal(repo.PersonalDir(card)) {
		if floor, err := g.floor(ctx, board, *known.Card, base); err == nil {
			commit = floor.commit
		} else {
			g.Say("The checkout lacks the changes below this card in its stack: %v", err)
		}
	}
	checkout, err := repo.Personal(ctx, card)
	if errors.Is(err, fs.ErrNotExist) {
		return repo.MakePersonal(ctx, card, commit, base)
	} else if err != nil {
		return err
	}
	defer checkout.Close()
	if pushed == "" && known.Card.Stack != nil { // The base alone would take the lower changes out.
		return nil
	}
	if err = checkout.Update(ctx, commit, base); !errors.As(err, new(workspace.WorkError)) {
		return err
	}
	if pushed != "" || client.Value(known.Card.Change).State == client.ChangeStateLanded { // Otherwise only the base has moved.
		g.Say("%v", err)
	}
	return nil
}

func hostname() string {
	name, _ := os.Hostname() // A lane then names no host either.
	return cmp.Or(name, "localhost")
}

func (g *Gate) hasWorkspace(card string) bool { return slices.Contains(g.Repo().Cards(), card) }

// requireWorkInReach refuses a card that was worked on in another machine's copy of a repo that has no remote.
func (g *Gate) requireWorkInReach(ctx context.Context, card client.SteppedIn) error {
	if g.Remote != "" || len(card.Runs.Nodes) == 0 || g.hasWorkspace(card.Id) || g.Repo().Pushed(ctx, card.Id) != "" {
		return nil
	}
	if host := client.Value(card.Runs.Nodes[0].Host); host != "" && host != hostname() {
		return fault.New(fault.Conflict, "the work of %s is on %s; do this there, or give the repo %s a `remote`", card.Id, host, g.Name)
	}
	return nil
}

// savesHere reports whether what the card's last run left is on this machine.
func (g *Gate) savesHere(card client.SteppedIn) bool {
	return g.Remote == "" || client.Value(card.Takeover.SavingOn) == hostname() && g.hasWorkspace(card.Id)
}

// awaitSaved waits for the lane of another machine, and returns the card as it then is.
func (g *Gate) awaitSaved(ctx context.Context, board *client.Client, card client.SteppedIn) (client.SteppedIn, error) {
	for began := time.Now(); card.Takeover.SavingOn != nil && !g.savesHere(card); {
		if time.Since(began) > saveTime {
			g.Say("The checkout lacks any work that is still only on %s. Once `board up` runs there, `board open %s` brings that in.",
				*card.Takeover.SavingOn, card.Id)
			break
		}
		err := client.Sleep(ctx, 200*time.Millisecond)
		if err == nil {
			card, err = takenOver(ctx, board, card.Id)
		}
		if err != nil {
			return card, err
		}
	}
	return card, nil
}

func takenOver(ctx context.Context, board *client.Client, id string) (client.SteppedIn, error) {
	card, err := client.SteppedInCard(ctx, board, id)
	if err == nil && card.Takeover == nil {
		err = fault.New(fault.Conflict, "%s is no longer taken over", card.Id)
	}
	return card, err
}

// save pushes what the agent has left of a card that is taken over, and tells the board. The caller holds the card's lock.
func (g *Gate) save(ctx context.Context, board *client.Client, card client.SteppedIn, lock *os.File) (client.SteppedIn, error) {
	report := client.TakeoverReportInput{Card: card.Id, Step: client.TakeoverStepSaved}
	if err := g.pushWorkspace(ctx, card, lock); errors.As(err, new(workspace.WorkError)) || errors.As(err, new(objectionError)) {
		report.Text = new(fmt.Sprintf("Some of the agent's work is not on the branch. It stays in its workspace, and what could be saved "+
			"is in a new checkout as edits. The agent would be told this:\n%v", err))
	} else if err != nil {
		return card, err
	}
	answer, err := client.TakeoverReport(ctx, board, report)
	return answer.TakeoverReport.Card, err
}

// pushWorkspace saves and pushes the work in a card's workspace, if it has one here. An error may name work that is left.
func (g *Gate) pushWorkspace(ctx context.Context, card client.SteppedIn, lock *os.File) error {
	if !g.hasWorkspace(card.Id) {
		return nil
	}
	base, err := g.Repo().Sync(ctx)
	if err != nil {
		return err
	}
	own := workspace.Card{ID: card.Id, Title: card.Title, Agent: cmp.Or(client.Value(card.Assignee).Name, "Board"), Lock: lock}
	w := &Work{gate: g, job: Job{Card: own}, allowed: client.Value(card.AllowedObjection)}
	if w.space, err = g.Repo().Open(ctx, own, base, client.Value(card.Change).Base); err != nil {
		return err
	}
	defer w.space.Close()
	if card.Takeover != nil { // Even if it had said done, the worker must now hear what the person has changed.
		if err := w.space.SetHandedIn(ctx, nil); err != nil {
			return err
		}
	}
	if err := w.Publish(ctx); err != nil {
		return err
	}
	return w.space.CheckWhole(ctx)
}
