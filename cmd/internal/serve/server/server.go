// Package server is `board serve`: GraphQL over HTTP, websockets and
// server-sent events, the pages, and the database behind them.
package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"syscall"
	"time"

	"agentboard/store"
	"agentboard/store/fault"
)

const (
	// shutdownGrace is how long requests get to finish. Whatever is still open
	// then, such as a waiting claim, is answered UNAVAILABLE.
	shutdownGrace = 2 * time.Second
	// shutdownLimit is when connections are cut, answered or not.
	shutdownLimit = 10 * time.Second
)

var errShuttingDown = fault.New(fault.Unavailable, "the server is shutting down; try again in a moment")

// Server is a running server.
type Server struct {
	config  Config
	url     string
	store   *store.Store
	door    *door
	streams *streams
	metrics *metrics

	firstStart bool
	failed     chan error
	// closers undo the start, last first.
	closers []func() error
}

// Start returns once the server answers requests. ctx bounds only the start;
// the server runs until [Server.Close].
func Start(ctx context.Context, config Config) (*Server, error) {
	if err := config.normalize(); err != nil {
		return nil, fault.New(fault.Invalid, "%v", err)
	}
	s := &Server{config: config, failed: make(chan error, 1)}
	if err := s.start(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// URL is the address at which this machine reaches the server.
func (s *Server) URL() string { return s.url }

// Failed delivers the error of a listener that stops by itself.
func (s *Server) Failed() <-chan error { return s.failed }

// Close ends streams, lets requests finish, and stops the private PostgreSQL.
func (s *Server) Close() error {
	var err error
	for _, closer := range slices.Backward(s.closers) {
		err = errors.Join(err, closer())
	}
	s.closers = nil
	return err
}

func (s *Server) publicURL() string { return cmp.Or(s.config.PublicURL, s.url) }

func (s *Server) start(ctx context.Context) (err error) {
	// The settings are checked first, so that a wrong one leaves the database untouched.
	if s.door, err = newDoor(s.config); err != nil {
		return fault.New(fault.Invalid, "%v", err)
	}
	tlsConfig, err := newTLSConfig(s.config)
	if err != nil {
		return fault.New(fault.Invalid, "%v", err)
	}
	listener, err := s.listen(ctx, "--listen", s.config.Listen)
	if err != nil {
		return err
	}
	s.url = localURL(listener, tlsConfig != nil)
	s.warnOfPlainHTTP(listener)

	if err := s.openStore(ctx); err != nil {
		return err
	}
	if err := s.bootstrap(ctx); err != nil {
		return err
	}
	s.streams = newStreams(s.store, s.config.MaxStreamsPerMember)
	s.metrics = newMetrics(s.store, s.streams, s.config.Version)
	if s.config.MetricsListen != "" {
		private, err := s.listen(ctx, "--metrics-listen", s.config.MetricsListen)
		if err != nil {
			return err
		}
		s.serveHTTP(ctx, private, s.metrics.handler(), nil)
		s.config.Logger.Info("serving metrics", "url", localURL(private, false)+"/metrics")
	}
	s.serveHTTP(ctx, listener, s.routes(), tlsConfig)
	s.closers = append(s.closers, s.streams.close)
	return s.publishURL()
}

func (s *Server) listen(ctx context.Context, flag, address string) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("%s is in use, perhaps by another board server: stop that, or choose another address with %s", address, flag)
	}
	if err != nil {
		return nil, fault.New(fault.Invalid, "%s takes a host and port, such as %s: %v", flag, DefaultListen, err)
	}
	s.closers = append(s.closers, func() error {
		_ = listener.Close() // already closed if it was ever served
		return nil
	})
	return listener, nil
}

func (s *Server) serveHTTP(ctx context.Context, listener net.Listener, handler http.Handler, tlsConfig *tls.Config) {
	requests, endRequests := context.WithCancelCause(context.WithoutCancel(ctx))
	server := &http.Server{
		Handler:           handler,
		TLSConfig:         tlsConfig,
		BaseContext:       func(net.Listener) context.Context { return requests },
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		ErrorLog:          slog.NewLogLogger(s.config.Logger.Handler(), slog.LevelWarn),
	}
	go func() {
		var err error
		if tlsConfig != nil {
			err = server.ServeTLS(listener, "", "")
		} else {
			err = server.Serve(listener)
		}
		select {
		case s.failed <- err:
		default:
		}
	}()
	s.closers = append(s.closers, func() error {
		defer endRequests(errShuttingDown)
		defer time.AfterFunc(shutdownGrace, func() { endRequests(errShuttingDown) }).Stop()
		limit, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownLimit)
		defer cancel()
		if server.Shutdown(limit) == nil {
			return nil
		}
		return server.Close()
	})
}

func localURL(listener net.Listener, secure bool) string {
	host, port, _ := net.SplitHostPort(listener.Addr().String()) // a TCP address has both
	if net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	if secure {
		return "https://" + net.JoinHostPort(host, port)
	}
	return "http://" + net.JoinHostPort(host, port)
}
