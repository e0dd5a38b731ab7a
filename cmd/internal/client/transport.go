package client

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/Khan/genqlient/graphql"

	"agentboard/store/fault"
)

const (
	// MaxWaitSeconds is the longest that the server holds a claim or a poll of the feed.
	MaxWaitSeconds = 300
	// answerTimeout is how long a request may take, beyond the wait that it asked for.
	answerTimeout = 60 * time.Second
)

// notSentError marks a failure to connect, after which even a write without a key may be repeated.
type notSentError struct{ error }

func (e notSentError) Unwrap() error { return e.error }

func (c *Client) post(ctx context.Context, req request, answer *graphql.Response) error {
	ctx, cancel := context.WithTimeout(ctx, req.wait+answerTimeout)
	defer cancel()
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, cmp.Or(c.url, inProcessURL)+"/graphql", bytes.NewReader(req.body))
	if err != nil {
		return fault.New(fault.Invalid, "%q is not a server's address: %v", c.url, err)
	}
	post.Header.Set("Content-Type", "application/json")
	post.Header.Set("Accept", "application/graphql-response+json, application/json")
	response, body, err := c.send(post) //nolint:bodyclose // send closes it.
	if err != nil {
		return err
	}
	return c.decode(response, body, answer)
}

// send makes a request with the client's token, and reads the whole answer.
func (c *Client) send(request *http.Request) (*http.Response, []byte, error) {
	if c.token != "" {
		if strings.ContainsFunc(c.token, func(r rune) bool { return r <= ' ' || r > '~' }) {
			return nil, nil, fault.New(fault.Unauthenticated, "the token holds a space or another character that no token has; copy it again")
		}
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, nil, c.unreachable(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, nil, c.unreachable(err)
	}
	return response, body, nil
}

func (c *Client) unreachable(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	if errors.As(err, new(*tls.CertificateVerificationError)) || errors.Is(err, http.ErrSchemeMismatch) {
		return fault.New(fault.Invalid, "cannot trust %s: %v", c.url, err)
	}
	if network, ok := errors.AsType[*net.OpError](err); ok && network.Op == "dial" {
		return notSentError{fault.New(fault.Unavailable,
			"cannot reach the board at %s (%v); start it with `board serve`, or set BOARD_URL", c.url, network.Err)}
	}
	return fault.New(fault.Unavailable, "no answer from the board at %s: %v", cmp.Or(c.url, "its database"), err)
}

func (c *Client) decode(response *http.Response, body []byte, answer *graphql.Response) error {
	var envelope struct {
		Data   json.RawMessage `json:"data"`
		Errors []struct {
			Message    string `json:"message"`
			Extensions struct {
				Code  fault.Code `json:"code"`
				Field string     `json:"field"`
			} `json:"extensions"`
		} `json:"errors"`
	}
	if json.Unmarshal(body, &envelope) != nil || len(envelope.Errors) == 0 && len(envelope.Data) == 0 {
		return c.notGraphQL(response)
	}
	if len(envelope.Errors) > 0 {
		first := envelope.Errors[0]
		return &fault.Error{Code: cmp.Or(first.Extensions.Code, fault.Internal), Message: first.Message, Field: first.Extensions.Field}
	}
	if err := json.Unmarshal(envelope.Data, answer.Data); err != nil {
		return fault.New(fault.Internal, "the board's answer cannot be read: %v", err)
	}
	return nil
}

// notGraphQL explains an answer from a proxy, or from something that is not a board.
func (c *Client) notGraphQL(response *http.Response) error {
	code, advice := fault.Invalid, "check that BOARD_URL is a board's address"
	switch status := response.StatusCode; {
	case status == http.StatusUnauthorized:
		code, advice = fault.Unauthenticated, "check the token"
	case status == http.StatusForbidden:
		code = fault.Forbidden
	case status == http.StatusRequestEntityTooLarge:
		code, advice = fault.TooLarge, "send less at once"
	case status == http.StatusTooManyRequests:
		code, advice = fault.RateLimited, "try again later"
	case status >= http.StatusInternalServerError:
		code, advice = fault.Unavailable, "try again later"
	case response.Header.Get("Location") != "":
		advice = "use the address that it redirects to, " + response.Header.Get("Location")
	}
	return fault.New(code, "%s answered HTTP %d without a GraphQL result; %s", cmp.Or(c.url, "the board"), response.StatusCode, advice)
}
