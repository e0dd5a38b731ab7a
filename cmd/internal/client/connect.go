package client

import "context"

// Connect returns a client of the board that Choose picks. Close it when done.
func Connect(ctx context.Context, options Options) (*Client, error) {
	target, err := Choose(options)
	if err != nil {
		return nil, err
	}
	return target.Open(ctx)
}

// Open returns a client of the target. Close it when done.
func (t Target) Open(ctx context.Context) (*Client, error) {
	if t.DatabaseURL != "" {
		return t.openDatabase(ctx)
	}
	return New(t.URL, t.Token), nil
}
