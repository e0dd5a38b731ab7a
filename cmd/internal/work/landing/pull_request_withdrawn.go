package landing

import (
	"context"
	"maps"
	"slices"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/work/gate"
	"agentboard/cmd/internal/work/github"
)

// tidyPullRequests looks after those whose cards have left the queue, and for which there is thus no lease. The host
// must not merge one by itself, and one whose card is archived is closed. After an error, the next call tries again.
func (l *Lander) tidyPullRequests(ctx context.Context) {
	if !l.pulls.recalled && l.pulls.allows(l.now()) {
		l.pulls.recalled = l.recallPullRequests(ctx) == nil
	}
	if len(l.pulls.watches) == 0 || !l.pulls.allows(l.now()) {
		return
	}
	answer, err := client.CardsClosed(ctx, l.Board.WithRetry(0, nil), slices.Collect(maps.Keys(l.pulls.watches)))
	if err != nil {
		return
	}
	known := map[string]*watch{}
	for _, card := range answer.CardsById {
		w, change := l.pulls.watches[card.Id], client.Value(card.Change)
		over := card.Status == client.CardStatusArchived || card.Status == client.CardStatusDone
		if hasLeftTheQueue(change) && (over || !w.halted) {
			err := l.withdraw(ctx, change, card.Status == client.CardStatusArchived)
			if w.halted = err == nil || github.IsRefusal(err); !w.halted {
				over = false
			}
		}
		if !over {
			known[card.Id] = w
		}
	}
	l.pulls.watches = known
}

// recallPullRequests watches again those that were open when the last lander stopped. Their cards still have branches.
func (l *Lander) recallPullRequests(ctx context.Context) error {
	branches, err := l.Gate.Repo().AllPushed(ctx)
	if err != nil || len(branches) == 0 {
		return err
	}
	cards := map[string]string{}
	for ids := range slices.Chunk(slices.Collect(maps.Keys(branches)), gate.MostCardsInRead) {
		answer, err := client.CardsClosed(ctx, l.Board.WithRetry(0, nil), ids)
		if err != nil {
			return err
		}
		for _, card := range answer.CardsById {
			switch change := client.Value(card.Change); {
			case change.PullRequest == nil || change.State == client.ChangeStateLanded || card.Status == client.CardStatusDone:
			case hasLeftTheQueue(change):
				cards[*change.PullRequest] = card.Id
			default: // It may leave the queue before this lander has had a turn.
				l.pulls.watch(card.Id)
			}
		}
	}
	if len(cards) == 0 {
		return nil
	}
	host, err := l.hosted(ctx)
	if err != nil {
		return err
	}
	summaries, err := host.Poll(ctx, slices.Collect(maps.Keys(cards)))
	for address, summary := range summaries {
		if summary.State == github.Open {
			l.pulls.watch(cards[address])
		}
	}
	return err
}

func hasLeftTheQueue(change client.ChangeRef) bool {
	inQueueOrLanded := []client.ChangeState{client.ChangeStateQueued, client.ChangeStatePullRequest, client.ChangeStateLanded}
	return change.PullRequest != nil && !slices.Contains(inQueueOrLanded, change.State)
}

func (l *Lander) withdraw(ctx context.Context, change client.ChangeRef, archived bool) error {
	host, err := l.hosted(ctx)
	if err != nil {
		return err
	}
	p, err := host.Read(ctx, github.NumberOf(*change.PullRequest))
	switch {
	case err != nil || p.State != github.Open || p.HeadRefName != change.Branch:
		return err
	case archived && p.WasClosedByBoard(): // A person has opened it again.
		return nil
	case archived:
		return host.Close(ctx, p, "Its card on Board was archived.")
	}
	return host.Halt(ctx, p, "Its change is no longer approved on Board.")
}
