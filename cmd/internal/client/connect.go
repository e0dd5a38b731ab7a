package client

import (
	"context"

	"agentboard/store/fault"
)

// Connect returns a client of the board that Choose picks. Close it when done.
func Connect(ctx context.Context, options Options) (*Client, error) {
	target, err := Choose(options)
	if err != nil {
		return nil, err
	}
	return target.Open(ctx)
}

// Open returns a client of the target. Close it when done.
func (t Target) Open(_ context.Context) (*Client, error) {
	if t.DatabaseURL != "" {
		return nil, fault.New(fault.Invalid, "this build cannot use SB_ORG_DB_URL; set BOARD_URL and BOARD_TOKEN")
	}
	return New(t.URL, t.Token), nil
}
