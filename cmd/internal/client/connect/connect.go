// Package connect chooses the board that a command talks to, and opens a client of it.
package connect

import (
	"context"

	"agentboard/cmd/internal/client"
)

// Open returns a client of the board that Choose picks. Close it when done.
func Open(ctx context.Context, options Options) (*client.Client, error) {
	target, err := Choose(options)
	if err != nil {
		return nil, err
	}
	return target.Open(ctx)
}

// Open returns a client of the target. Close it when done.
func (t Target) Open(ctx context.Context) (*client.Client, error) {
	if t.DatabaseURL != "" {
		return t.openDatabase(ctx)
	}
	return client.New(t.URL, t.Token), nil
}
