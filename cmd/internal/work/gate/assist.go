package gate

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/work/workspace"
	"agentboard/store/fault"
)

// Assistant does a lane's part of takeovers and reverts, with no agent run. Each of its two jobs reports whether
// something is left to try again, and they may run at once.
type Assistant struct {
	Gate  *Gate
	Board *client.Client

	// said holds the lines that the operator has been told.
	said sync.Map
}

// MoveFiles saves the agents' work for the people who have taken cards over, hands cards back, and removes the
// checkouts of closed cards.
func (a *Assistant) MoveFiles(ctx context.Context) (pending bool) {
	g := a.Gate
	pending = a.each(ctx, func(card client.SteppedIn) error {
		switch takeover := client.Value(card.Takeover); {
		case takeover.HandingBack && g.HasCheckout(card):
			return g.HandBack(ctx, a.Board, card.Id)
		case client.Value(takeover.SavingOn) == hostname():
			lock, err := workspace.TryLock(workspace.CardLock(g.State, card.Id))
			if err != nil {
				return err
			}
			defer workspace.Unlock(lock)
			if card, err = takenOver(ctx, a.Board, card.Id); err == nil && card.Takeover.SavingOn != nil {
				_, err = g.save(ctx, a.Board, card, lock)
			}
			return err
		}
		return nil
	})
	cards := g.Repo().PersonalCards()
	if len(cards) == 0 {
		return pending
	}
	answer, err := client.CardsClosed(ctx, a.Board, cards)
	for _, card := range answer.CardsById {
		if isClosed(card) {
			a.removeCheckout(ctx, card.Id, client.Value(card.Change).Head)
		} else {
			a.said.Delete(card.Id)
		}
	}
	return pending || err != nil
}

// removeCheckout tries once for each time that a card is closed. Work that came too late to land is reported to the board.
func (a *Assistant) removeCheckout(ctx context.Context, card, head string) {
	if _, tried := a.said.LoadOrStore(card, true); tried {
		return
	}
	known := []string{head, a.Gate.Repo().SyncedBase(ctx)}
	checkout, err := a.Gate.Repo().Personal(ctx, card)
	if err == nil {
		defer checkout.Close()
		err = checkout.CheckPushed(ctx, known...)
	}
	if err == nil {
		err = checkout.Remove(ctx, known...)
	} else if errors.As(err, new(workspace.WorkError)) {
		left := client.TakeoverReportInput{Card: card, Step: client.TakeoverStepLeft, Text: new(err.Error())}
		_, untold := client.TakeoverReport(ctx, a.Board, left)
		err = errors.Join(err, untold)
	}
	if err != nil && ctx.Err() == nil {
		a.Gate.Say("%s is closed, and your checkout of it stays. %s", card, display.Line(err.Error()))
	}
}

// Check checks the changes that people have approved in advance: their own commits, and reverts, which it first makes.
func (a *Assistant) Check(ctx context.Context) (pending bool) {
	follower, repo := &Follower{Gate: a.Gate, Board: a.Board}, a.Gate.Repo()
	return a.each(ctx, func(card client.SteppedIn) error {
		if card.Takeover != nil && card.Takeover.Approved == nil {
			return nil
		}
		// The checks of the cards before it may have taken long.
		if now, err := client.SteppedInCard(ctx, a.Board, card.Id); err != nil {
			return err
		} else if now.Version != card.Version {
			return workspace.ErrMoved
		}
		base, err := repo.Sync(ctx)
		if err != nil {
			return err
		}
		change := client.Value(card.Change)
		change.Card.Id = card.Id
		if card.Takeover == nil {
			return follower.revert(ctx, card, change, base)
		}
		head := *card.Takeover.Approved
		return follower.revise(ctx, change, repo.BaseOf(ctx, card.Id, head, change.Base, base), head, "", nil)
	})
}

// each does a job for every card that a person has stepped in on. Trouble with one holds up no other.
func (a *Assistant) each(ctx context.Context, job func(client.SteppedIn) error) (pending bool) {
	answer, err := client.RepoSteppedIn(ctx, a.Board, a.Gate.Name)
	if err != nil || answer.Repo == nil {
		return client.Temporary(err)
	}
	for _, card := range answer.Repo.SteppedIn {
		err := job(card)
		if err == nil {
			continue
		}
		pending = true
		if ctx.Err() != nil || errors.Is(err, workspace.ErrLocked) || errors.Is(err, workspace.ErrMoved) || fault.Is(err, fault.Conflict) {
			continue // The next look sees how things stand.
		}
		if errors.As(err, new(workspace.RepoError)) {
			a.Gate.Troubled(err)
		}
		line := fmt.Sprintf("%s: %s", card.Id, display.Line(err.Error()))
		if _, told := a.said.LoadOrStore(line, true); !told {
			a.Gate.Say("%s", line)
		}
	}
	return pending
}
