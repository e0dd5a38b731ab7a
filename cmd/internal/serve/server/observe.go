package server

import (
	"context"
	"log/slog"
	"net/http"
	"time"

	"github.com/felixge/httpsnoop"
)

// requestNote is what a handler adds to its request's log line.
type requestNote struct {
	member    string
	operation string
	stream    bool
}

type requestNoteKey struct{}

func noteOf(ctx context.Context) *requestNote {
	if note, ok := ctx.Value(requestNoteKey{}).(*requestNote); ok {
		return note
	}
	return new(requestNote)
}

// observe logs and counts each request. It logs no header, query string or
// body, which is where secrets travel.
func (s *Server) observe(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		note := new(requestNote)
		r = r.WithContext(context.WithValue(r.Context(), requestNoteKey{}, note))
		served := httpsnoop.CaptureMetrics(next, w, r)
		s.metrics.countRequest(r.Pattern, served, note.stream)

		level := slog.LevelDebug
		switch {
		case r.Context().Err() != nil: // Its caller has gone, as a waiting claim's does when a lane stops.
		case served.Code >= http.StatusInternalServerError:
			level = slog.LevelWarn
		case served.Code >= http.StatusBadRequest:
			level = slog.LevelInfo
		}
		if s.config.Logger.Enabled(r.Context(), level) {
			s.config.Logger.Log(r.Context(), level, "request",
				"method", r.Method, "path", clip(r.URL.Path), "status", served.Code, "duration", served.Duration.Round(time.Microsecond),
				"client", s.door.clientAddress(r).String(), "member", note.member, "operation", clip(note.operation))
		}
	})
}

// clip keeps a client from filling the log.
func clip(text string) string { return text[:min(len(text), 200)] }
