// Package servertest runs a real server in the test's process, on a database
// of its own.
package servertest

import (
	"bytes"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"agentboard/cmd/internal/client/datadir"
	"agentboard/cmd/internal/serve/server"
	"agentboard/store/storetest"
)

// Server is a running server. It stops when the test ends.
type Server struct {
	// URL is the address, without /graphql.
	URL string
	// OwnerToken is the token of the member "owner".
	OwnerToken string
	// DatabaseURL connects as the database's owner.
	DatabaseURL string
	// DataDir holds owner.token and server.url, as BOARD_DATA_DIR would.
	DataDir string

	t       testing.TB
	config  server.Config
	running *server.Server
	logs    syncBuffer
}

// Start starts a server, after passing its settings to each option.
func Start(t testing.TB, options ...func(*server.Config)) *Server {
	t.Helper()
	s := &Server{t: t}
	s.config = server.Config{
		Listen: "127.0.0.1:0", DataDir: t.TempDir(), DatabaseURL: storetest.Database(t), Version: "test",
		Logger: slog.New(slog.NewTextHandler(&s.logs, &slog.HandlerOptions{Level: slog.LevelDebug})),
	}
	s.DatabaseURL = s.config.DatabaseURL
	for _, option := range options {
		option(&s.config)
	}
	t.Cleanup(func() {
		s.Stop()
		if logs := s.Logs(); t.Failed() {
			t.Logf("the server's log ends:\n%s", logs[max(0, len(logs)-4000):])
		}
	})
	s.Restart()

	s.DataDir = s.config.DataDir
	token, err := os.ReadFile(filepath.Join(s.DataDir, datadir.TokenFile))
	if err != nil {
		t.Fatal(err)
	}
	s.OwnerToken = strings.TrimSpace(string(token))
	return s
}

// Stop shuts the server down, if it is running.
func (s *Server) Stop() {
	s.t.Helper()
	if s.running == nil {
		return
	}
	if err := s.running.Close(); err != nil {
		s.t.Errorf("stop the server: %v", err)
	}
	s.running = nil
}

// Restart stops the server and starts it again, at the same address.
func (s *Server) Restart() {
	s.t.Helper()
	s.Stop()
	running, err := server.Start(s.t.Context(), s.config)
	if err != nil {
		s.t.Fatalf("start the server: %v", err)
	}
	s.running = running
	if s.URL == "" {
		s.URL = running.URL()
		_, s.config.Listen, _ = strings.Cut(s.URL, "://")
	}
}

// Logs returns all that the server has logged, at every level.
func (s *Server) Logs() string { return s.logs.String() }

type syncBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *syncBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *syncBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}
