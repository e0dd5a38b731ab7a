package gate

import (
	"context"
	"errors"
	"slices"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/work/workspace"
)

// mostCardsInRead is the board's limit on the ids in one cardsById.
const mostCardsInRead = 5000

// Sweeper removes the workspaces of closed cards, once all their work is in the base or on a pushed branch.
type Sweeper struct {
	Gate  *Gate
	Board *client.Client

	// kept are the closed cards whose workspaces must stay, of which the operator has been told.
	kept map[string]bool
}

// Sweep reports whether a workspace is left that may be free to go soon. A card that this lane cannot see may be another's.
func (s *Sweeper) Sweep(ctx context.Context) (pending bool) {
	cards := s.Gate.Repo().Cards()
	if len(cards) == 0 {
		return false
	}
	answer, err := client.CardsClosed(ctx, s.Board, cards[:min(len(cards), mostCardsInRead)])
	kept := map[string]bool{}
	for _, card := range answer.CardsById {
		if kept[card.Id] = isClosed(card) && s.kept[card.Id]; !isClosed(card) || kept[card.Id] {
			continue
		}
		switch err := s.retire(ctx, card.Id); {
		case err == nil:
		case ctx.Err() != nil, errors.Is(err, workspace.ErrLocked), errors.As(err, new(workspace.RepoError)), client.Temporary(err):
			pending = true
		default:
			s.Gate.Say("%s is closed, and its workspace stays, since it may have work that is nowhere else: %s", card.Id, display.Line(err.Error()))
			kept[card.Id] = true
		}
	}
	s.kept = kept
	return pending || err != nil
}

func isClosed(card client.CardClosed) bool {
	return card.Status == client.CardStatusDone || card.Status == client.CardStatusArchived
}

func (s *Sweeper) retire(ctx context.Context, id string) error {
	lock, err := workspace.TryLock(workspace.CardLock(s.Gate.State, id))
	if err != nil {
		return err
	}
	defer workspace.Unlock(lock)
	repo := s.Gate.Repo()
	answer, err := client.CardsClosed(ctx, s.Board, []string{id}) // It may have run again before the lock was had.
	if err != nil || len(answer.CardsById) == 0 || !isClosed(answer.CardsById[0]) || !slices.Contains(repo.Cards(), id) {
		return err
	}
	change := client.Value(answer.CardsById[0].Change)
	base, err := repo.Sync(ctx)
	if err != nil {
		return err
	}
	w := &Work{gate: s.Gate, job: Job{Card: workspace.Card{ID: id, Title: "Keep what was left in the workspace", Agent: "Board", Lock: lock}}}
	if w.space, err = repo.Open(ctx, w.job.Card, base, change.Base); err != nil {
		return err
	}
	defer w.space.Close()
	if !w.space.IsBorrowed() {
		if err := w.keepAll(ctx, change); err != nil {
			return err
		}
	}
	defer repo.Pack(ctx)
	return repo.Discard(ctx, id)
}

// keepAll pushes whatever has not landed. Work that has is not pushed again, even if it was squashed.
func (w *Work) keepAll(ctx context.Context, change client.ChangeRef) error {
	if err := w.space.Save(ctx); err != nil {
		return err
	}
	if err := w.space.CheckWhole(ctx); err != nil {
		return err
	}
	if change.State == client.ChangeStateLanded && w.gate.Repo().Store.Contains(ctx, change.Head, w.space.Head()) {
		return nil
	}
	return w.Publish(ctx)
}
