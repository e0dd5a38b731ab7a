package server

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"agentboard/cmd/internal/client/datadir"
	"agentboard/graph/model"
	"agentboard/store"
)

// bootstrap creates the owner in a new database, and saves their token.
func (s *Server) bootstrap(ctx context.Context) error {
	// The token is shown once, so it must have somewhere to go before it is made.
	return s.writeDataFile(datadir.TokenFile, func() (string, error) {
		token, err := s.store.Bootstrap(ctx, s.config.Owner)
		s.firstStart = token != ""
		return token, err
	})
}

// publishURL tells the CLI where the server is.
func (s *Server) publishURL() error {
	return s.writeDataFile(datadir.URLFile, func() (string, error) { return s.url, nil })
}

// writeDataFile replaces a file in the data folder, all at once, with the line
// that produce returns. An empty line leaves the file as it is.
func (s *Server) writeDataFile(name string, produce func() (string, error)) error {
	err := os.MkdirAll(s.config.DataDir, 0o700)
	var draft *renameio.PendingFile
	if err == nil {
		draft, err = renameio.NewPendingFile(filepath.Join(s.config.DataDir, name), renameio.WithTempDir(s.config.DataDir))
	}
	if err != nil {
		return fmt.Errorf("the data folder is not writable; set %s to one that is: %w", datadir.Variable, err)
	}
	defer func() { _ = draft.Cleanup() }() // At worst a draft is left.

	line, err := produce()
	if err != nil || line == "" {
		return err
	}
	if _, err := draft.WriteString(line + "\n"); err != nil {
		return fmt.Errorf("write %s: %w", name, err)
	}
	return draft.CloseAtomicallyReplace()
}

// ownerLink makes a sign-in link with the token in the data folder.
func (s *Server) ownerLink(ctx context.Context) (string, error) {
	token, err := os.ReadFile(filepath.Join(s.config.DataDir, datadir.TokenFile))
	if err != nil {
		return "", err
	}
	ctx = store.WithCredential(ctx, store.Credential{Token: strings.TrimSpace(string(token))})
	link, err := s.store.LoginLinkCreate(ctx, model.LoginLinkCreateInput{})
	if err != nil {
		return "", err
	}
	return s.publicURL() + link.Path, nil
}
