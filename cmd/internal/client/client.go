// Package client is the one set of typed GraphQL operations that the CLI, the lane, MCP and the JSON
// routes share, with the transport that carries them.
//
// To add an operation, write it in operations/ and run go generate. Each operation is a function
// that takes a *Client, and each error it returns is a *fault.Error or the context's own error.
package client

//go:generate go tool genqlient
//go:generate go run agentboard/graph/retag generated.go

import (
	"context"
	"crypto/rand"
	"errors"
	mathrand "math/rand/v2"
	"net/http"
	"strings"
	"time"

	"github.com/Khan/genqlient/graphql"

	"agentboard/store/fault"
)

const (
	// DefaultRetry is how long a request is repeated while the board is unavailable. It rides out a
	// restart; a longer time makes a command slow to say that no server is running.
	DefaultRetry = 3 * time.Second
	// RetryForever repeats a request until its context ends.
	RetryForever = time.Duration(1<<63 - 1)

	firstBackoff = 100 * time.Millisecond
	maxBackoff   = 2 * time.Second
)

// Client sends operations to one board as one member. It is safe for concurrent use.
type Client struct {
	url     string
	token   string
	http    *http.Client
	retry   time.Duration
	onRetry func(error)
	close   func()
	outbox  string
}

// New returns a client of the server at url, such as http://127.0.0.1:7420.
func New(url, token string) *Client {
	return &Client{
		url:   strings.TrimSuffix(strings.TrimRight(url, "/"), "/graphql"),
		token: token,
		// A redirect would turn the POST into a GET, and could take the token to another address.
		http:  &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
		retry: DefaultRetry,
	}
}

// URL is the server's address. It is empty for a client that runs in-process.
func (c *Client) URL() string { return c.url }

// WithToken returns a client of the same server that sends another bearer token, such as a run's.
func (c *Client) WithToken(token string) *Client {
	other := *c
	other.token = token
	return &other
}

// WithRetry returns a client that repeats a request for this long after it first fails with
// UNAVAILABLE or RATE_LIMITED. Zero turns repeats off. If onRetry is not nil, it hears each failure
// that is about to be repeated.
func (c *Client) WithRetry(limit time.Duration, onRetry func(error)) *Client {
	other := *c
	other.retry, other.onRetry = limit, onRetry
	return &other
}

// Owning returns a client whose Close also calls release.
func (c *Client) Owning(release func()) *Client {
	other := *c
	other.close = release
	return &other
}

// Close frees the client's connections, and those of the clients made from it.
func (c *Client) Close() {
	c.http.CloseIdleConnections()
	if c.close != nil {
		c.close()
	}
}

// MakeRequest sends one operation. A write that takes an idempotency key and has none is given one,
// so that repeating it cannot do its work twice.
func (c *Client) MakeRequest(ctx context.Context, operation *graphql.Request, answer *graphql.Response) error {
	key := ""
	if c.retry > 0 {
		key = rand.Text()
	}
	req, err := encode(operation, key)
	if err != nil {
		return err
	}
	answered := c.saveToOutbox(ctx, operation, req)
	err = c.repeat(ctx, req.repeatable, func() error { return c.post(ctx, req, answer) })
	answered(err)
	return err
}

// repeat sends a request until the board is available, or the client's time for retries is up.
func (c *Client) repeat(ctx context.Context, repeatable bool, send func() error) error {
	var failingSince time.Time
	for backoff := firstBackoff; ; backoff = min(2*backoff, maxBackoff) {
		err := send()
		if ctx.Err() != nil && err != nil {
			return ctx.Err()
		}
		safeToRepeat := repeatable || errors.As(err, new(notSentError))
		if !Temporary(err) || !safeToRepeat {
			return err
		}
		if failingSince.IsZero() {
			failingSince = time.Now()
		}
		pause := backoff/2 + mathrand.N(backoff/2) //nolint:gosec // Jitter needs no secrecy.
		if time.Since(failingSince)+pause > c.retry {
			return err
		}
		if c.onRetry != nil {
			c.onRetry(err)
		}
		if err := Sleep(ctx, pause); err != nil {
			return err
		}
	}
}

// Temporary reports whether the same request may succeed later.
func Temporary(err error) bool {
	refusal, ok := errors.AsType[*fault.Error](err)
	return ok && (refusal.Code == fault.Unavailable || refusal.Code == fault.RateLimited)
}

// Sleep waits for d, or returns the context's error as soon as it ends.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// WithGrace returns a context for a final request to the board. It ends after limit, or grace after ctx has ended.
func WithGrace(ctx context.Context, limit, grace time.Duration) (context.Context, context.CancelFunc) {
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), limit)
	forget := context.AfterFunc(ctx, func() {
		_ = Sleep(last, grace) // An error means that last has ended already.
		cancel()
	})
	return last, func() {
		forget()
		cancel()
	}
}

// Optional turns a value into an input field that is left out when the value is zero.
func Optional[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

// Value reads a nullable field, giving the zero value for null.
func Value[T any](field *T) T {
	if field == nil {
		var zero T
		return zero
	}
	return *field
}
