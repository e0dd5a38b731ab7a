package server

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/rs/cors"

	"agentboard/cmd/internal/serve/files"
	"agentboard/cmd/internal/serve/mcp"
	"agentboard/cmd/internal/serve/routes"
	"agentboard/resolvers"
	"agentboard/store/fault"
	"agentboard/web"
)

// readyTimeout is how long the database has to answer a probe.
const readyTimeout = 2 * time.Second

func (s *Server) routes() http.Handler {
	api := resolvers.NewServer(resolvers.Config{
		Store: s.store, Logger: s.config.Logger, Version: s.config.Version, NotesURL: s.config.NotesURL, PublicURL: s.config.PublicURL,
	})
	api.AddTransport(websocketTransport{s})
	api.AddTransport(httpTransport{s})
	api.AroundResponses(s.metrics.countErrors)

	mux := http.NewServeMux()
	mux.Handle("/graphql", api)
	files.Mount(mux, files.Config{Store: s.store, Logger: s.config.Logger, Admit: s.admitTransfer})
	mux.Handle("POST "+importPath, s.importFile(mux))
	mux.Handle("/mcp", s.knownOrigins(mcp.Handler(mux, s.config.Version)))
	plain := routes.Handler(api)
	mux.Handle(routes.Prefix, plain)
	mux.Handle("GET "+routes.Prefix+"events", s.asStream(plain))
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

// asStream counts a JSON route's request among its member's streams, and ends it as it does the others.
func (s *Server) asStream(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		secret, err := bearerToken(r.Header.Get("Authorization"))
		if err != nil {
			next.ServeHTTP(w, r) // It refuses in its own words.
			return
		}
		ctx, member, err := s.authenticate(r.Context(), secret)
		if err != nil {
			routes.Refuse(w, err)
			return
		}
		ctx, release, err := s.streams.open(ctx, member)
		if err != nil {
			routes.Refuse(w, err)
			return
		}
		defer release()
		next.ServeHTTP(w, r.WithContext(ctx))
	}
}

func (s *Server) ready(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), readyTimeout)
	defer cancel()
	if err := s.store.Ping(ctx); err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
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
		ExposedHeaders: []string{"Retry-After", "WWW-Authenticate", "Content-Disposition", "ETag", "Location", "Mcp-Session-Id"},
		MaxAge:         int(time.Hour.Seconds()),
	}).Handler(next)
}

// isForeign reports whether a page of an origin that is neither ours nor listed made the request.
func (s *Server) isForeign(r *http.Request) bool {
	return s.door.crossOrigin(r) && !slices.Contains(s.config.CORSOrigins, r.Header.Get("Origin"))
}

func (s *Server) knownOrigins(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if s.isForeign(r) {
			routes.Refuse(w, fault.New(fault.Forbidden, "this origin may not call the server: see --cors-origins and --public-url"))
			return
		}
		next.ServeHTTP(w, r)
	}
}
