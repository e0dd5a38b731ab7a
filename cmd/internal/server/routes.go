package server

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/rs/cors"

	"agentboard/cmd/internal/files"
	"agentboard/cmd/internal/mcp"
	"agentboard/cmd/internal/routes"
	"agentboard/resolvers"
	"agentboard/web"
)

// readyTimeout is how long the database has to answer a probe.
const readyTimeout = 2 * time.Second

func (s *Server) routes() http.Handler {
	api := resolvers.NewServer(resolvers.Config{
		Store: s.store, Logger: s.config.Logger, Version: s.config.Version, NotesURL: s.config.NotesURL,
	})
	api.AddTransport(websocketTransport{s})
	api.AddTransport(httpTransport{s})
	api.AroundResponses(s.metrics.countErrors)

	mux := http.NewServeMux()
	mux.Handle("/graphql", api)
	files.Mount(mux, files.Config{Store: s.store, Logger: s.config.Logger, Admit: s.admitTransfer})
	mux.Handle("/mcp", mcp.Handler(mux, s.config.Version))
	mux.Handle(routes.Prefix, routes.Handler(api))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", s.ready)
	mux.Handle("/", web.Handler())

	return s.allowOrigins(s.observe(mux))
}

func (s *Server) admitTransfer(r *http.Request) (context.Context, error) {
	secret, err := s.door.secret(r)
	if err != nil {
		return nil, err
	}
	ctx, _, err := s.authenticate(r.Context(), secret)
	return ctx, err
}

func (s *Server) ready(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), readyTimeout)
	defer cancel()
	if s.store.Ping(ctx) != nil {
		http.Error(w, "the database does not answer", http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}

// allowOrigins lets the listed origins' pages call with a token, never with the
// cookie.
func (s *Server) allowOrigins(next http.Handler) http.Handler {
	if len(s.config.CORSOrigins) == 0 {
		return next // rs/cors would take an empty list to mean everyone
	}
	return cors.New(cors.Options{
		AllowedOrigins: s.config.CORSOrigins,
		AllowedMethods: []string{http.MethodGet, http.MethodPost, http.MethodPatch, http.MethodDelete},
		AllowedHeaders: []string{"*"},
		MaxAge:         int(time.Hour.Seconds()),
	}).Handler(next)
}
