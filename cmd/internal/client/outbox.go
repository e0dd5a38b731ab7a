package client

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/Khan/genqlient/graphql"
	"github.com/google/renameio/v2"
)

// OutboxVariable names the file in which a lane's worker leaves its last report for as long as the board has not answered it.
// The worker may be stopped meanwhile, and its lane then delivers it.
const OutboxVariable = "BOARD_OUTBOX"

const maxOutboxBytes = 1 << 20

// WithOutbox returns a client that keeps its unanswered reports in a file. An empty path is none.
func (c *Client) WithOutbox(path string) *Client {
	with := *c
	with.outbox = path
	return &with
}

// saveToOutbox saves a final report before it is sent. Call its result with the outcome, to remove an answered one.
func (c *Client) saveToOutbox(ctx context.Context, operation *graphql.Request, req request) func(error) {
	if c.outbox == "" || !slices.Contains([]string{"cardFinish", "cardConclude", "cardRelease", "CardRedo"}, operation.OpName) {
		return func(error) {}
	}
	// A report that cannot be saved is still sent.
	_ = renameio.WriteFile(c.outbox, req.body, 0o600, renameio.WithTempDir(filepath.Dir(c.outbox)))
	return func(err error) {
		if !Temporary(err) && ctx.Err() == nil {
			_ = os.Remove(c.outbox) // If the file stays, the report is sent again, which does no harm.
		}
	}
}

// Deliver sends what a worker left in its outbox, if anything. Give it the run's own token, since the worker wrote the request.
func (c *Client) Deliver(ctx context.Context, outbox string) error {
	file, err := os.OpenFile(outbox, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil // There is nothing to send.
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return err
	}
	body, err := io.ReadAll(io.LimitReader(file, maxOutboxBytes))
	if err != nil {
		return err
	}
	err = c.repeat(ctx, true, func() error { return c.post(ctx, request{body: body}, &graphql.Response{Data: new(any)}) })
	if ctx.Err() == nil {
		_ = os.Remove(outbox) // If the file stays, the report is sent again, which does no harm.
	}
	return err
}
