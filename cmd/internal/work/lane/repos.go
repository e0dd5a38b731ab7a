package lane

import (
	"context"
	"errors"
	"os"
	"slices"
	"sync"
	"time"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/work/landing"
	"agentboard/cmd/internal/work/repo"
)

// tidyPeriod is how often a lane looks for the workspaces of closed cards.
const tidyPeriod = 5 * time.Second

func (l *lane) repoNamed(name *string) *repo.Repo {
	if at := slices.IndexFunc(l.Repos, func(r *repo.Repo) bool { return name != nil && r.Name == *name }); at >= 0 {
		return l.Repos[at]
	}
	return nil
}

// tendRepos lands changes and removes old workspaces, until the function that it returns is called.
func (l *lane) tendRepos(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var tending sync.WaitGroup
	for _, r := range l.Repos {
		lander := &landing.Lander{Board: l.board, Repo: r, Shell: l.shell(), Lease: l.Lease, Environ: l.Environ, Say: l.Say}
		tending.Go(func() { lander.Run(ctx) })
		tending.Go(func() {
			for kept := map[string]bool{}; client.Sleep(ctx, tidyPeriod) == nil; {
				for _, card := range r.Cards() {
					if err := l.retire(ctx, r, card, kept[card]); err != nil && ctx.Err() == nil {
						l.Say("%s is closed, and its workspace stays, since it may have work that is nowhere else: %s", card, display.Line(err.Error()))
						kept[card] = true
					}
				}
			}
		})
	}
	return func() {
		cancel()
		tending.Wait()
	}
}

// retire removes a card's workspace if the card is closed. A card that this lane cannot see may be another's.
func (l *lane) retire(ctx context.Context, r *repo.Repo, card string, kept bool) error {
	if kept {
		return nil
	}
	lock, _ := l.tryCardLock(card) // If it cannot be had now, it can later.
	if lock == nil {
		return nil
	}
	defer func() { _ = errors.Join(os.Remove(lock.Name()), lock.Close()) }() // A lock that is left is taken over.
	answer, err := client.CardChanges(ctx, l.board.WithRetry(0, nil), card)
	if err != nil || answer.Card.Status != client.CardStatusDone && answer.Card.Status != client.CardStatusArchived || !slices.Contains(r.Cards(), card) {
		return nil // It is looked at again soon.
	}
	var landed string
	if change := answer.Card.Change; change != nil && change.State == client.ChangeStateLanded {
		landed = change.Head
		_, _ = r.FetchBase(ctx) // Another lane may have landed it. Retire meets any trouble again.
	}
	return r.Workspace(l.shell(), card, "Keep what was left in the workspace", "Board", lock).Retire(ctx, landed)
}
