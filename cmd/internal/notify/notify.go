package notify

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"sync"

	"agentboard/cmd/internal/client"
	"agentboard/store/fault"
)

// Notifier sends as the person whose credential Board has.
type Notifier struct {
	Board     *client.Client
	Receivers []*Receiver
	// Site is where links lead. Default: the server's public URL, or else the one that Board uses.
	Site string
	// Say tells the operator one line, and may be called concurrently.
	Say func(format string, args ...any)
}

// Locate gives Site its default, if it is empty.
func (n *Notifier) Locate(ctx context.Context) error {
	answer, err := client.PublicURL(ctx, n.Board)
	n.Site = cmp.Or(n.Site, client.Value(answer.Server.PublicUrl), n.Board.URL())
	return err
}

// Test sends each receiver one message.
func (n *Notifier) Test(ctx context.Context) (failed error) {
	for _, r := range n.Receivers {
		if err := r.deliver(ctx, testMessage(n.Site)); err != nil {
			failed = errors.Join(failed, fault.New(fault.Unavailable, "%s: %v", r.Name, err))
		} else {
			n.Say("%s: sent.", r.Name)
		}
	}
	return failed
}

// Run sends until ctx ends, or the board turns its credential away. Each receiver goes at its own pace.
func (n *Notifier) Run(ctx context.Context) error {
	board := n.Board.WithRetry(client.RetryForever, nil)
	errs := make([]error, len(n.Receivers))
	var running sync.WaitGroup
	for i, r := range n.Receivers {
		running.Go(func() { errs[i] = (&courier{Notifier: n, Receiver: r, board: board, id: rand.Text()}).run(ctx) })
	}
	running.Wait()
	if ctx.Err() != nil {
		return nil //nolint:nilerr // That is how it is stopped.
	}
	return cmp.Or(errs...)
}
