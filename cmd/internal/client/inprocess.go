package client

import (
	"bytes"
	"io"
	"net/http"
	"strings"
)

const inProcessURL = "http://localhost"

// InProcess returns a client that calls a GraphQL handler directly. It does not repeat requests:
// no answer can be lost on the way.
func InProcess(handler http.Handler) *Client {
	return &Client{http: &http.Client{Transport: handlerTransport{handler: handler}}}
}

// OnBehalfOf returns an in-process client that acts for the sender of a request to another door. It
// passes on the bearer token and the sender's address, and never a cookie.
func OnBehalfOf(handler http.Handler, r *http.Request) *Client {
	c := &Client{http: &http.Client{Transport: handlerTransport{handler: handler, remoteAddr: r.RemoteAddr}}}
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		c.token = strings.TrimSpace(token)
	}
	return c
}

type handlerTransport struct {
	handler    http.Handler
	remoteAddr string
}

func (t handlerTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.RemoteAddr = t.remoteAddr
	answer := &recorder{header: http.Header{}, status: http.StatusOK}
	t.handler.ServeHTTP(answer, r)
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	return &http.Response{StatusCode: answer.status, Header: answer.header, Body: io.NopCloser(&answer.body)}, nil
}

type recorder struct {
	header http.Header
	status int
	body   bytes.Buffer
}

func (r *recorder) Header() http.Header         { return r.header }
func (r *recorder) WriteHeader(status int)      { r.status = status }
func (r *recorder) Write(p []byte) (int, error) { return r.body.Write(p) }
