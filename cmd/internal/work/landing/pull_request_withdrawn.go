package landing

import (
	"context"
	"maps"
	"slices"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/work/github"
)

// tidyPullRequests looks after those whose cards have left the queue, and for which there is thus no lease. The host
// must not merge one by itself, and one whose card is archived is closed. After an error, the next call tries again.
func (l *Lander) tidyPullRequests(ctx context.Context) {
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
		if change.PullRequest != nil && change.State != client.ChangeStateLanded && change.State != client.ChangeStatePullRequest &&
			change.State != client.ChangeStateQueued && (over || !w.halted) {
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

func (l *Lander) withdraw(ctx context.Context, change client.ChangeRef, archived bool) error {
	host, err := l.hosted(ctx)
	if err != nil {
		return err
	}
	p, err := host.Read(ctx, github.NumberOf(*change.PullRequest))
	switch {
	case err != nil || p.State != github.Open || p.HeadRefName != change.Branch:
		return err
	case archived:
		return host.Close(ctx, p, "Its card on Board was archived.")
	}
	return host.Halt(ctx, p, "Its change is no longer approved on Board.")
}
