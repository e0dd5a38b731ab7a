package fleet

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"agentboard/cmd/internal/client/datadir"
)

// state is what this user's `board up` remembers of one board, by each agent's name in the file.
type state struct {
	Agents map[string]*enrolment `json:"agents"`
	// Repos has, for each repo of each file, its policy as it stood there the last time.
	Repos map[string]policy `json:"repos"`
	// Orders has the same for each file's caps and recurring cards.
	Orders map[string]orders `json:"orders"`
	path   string
	lock   *os.File
}

type enrolment struct {
	Token   string `json:"token"`
	TokenID string `json:"tokenId"`
	// Member is its name on the board.
	Member string `json:"member"`
	// Applied has, for each file, the member's keys as they stood there the last time.
	Applied map[string]memberKeys `json:"applied"`
}

// openState waits for any other `board up` that is starting. Close it when done.
func openState(url string) (*state, error) {
	dir, err := datadir.StateDir()
	if err != nil {
		return nil, err
	}
	s := &state{Agents: map[string]*enrolment{}, Repos: map[string]policy{}, Orders: map[string]orders{}}
	s.path = filepath.Join(dir, fmt.Sprintf("fleet-%.8x.json", sha256.Sum256([]byte(url))))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	if s.lock, err = os.Open(dir); err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(s.lock.Fd()), syscall.LOCK_EX); err != nil {
		return nil, errors.Join(err, s.close())
	}
	content, err := os.ReadFile(s.path)
	if err == nil {
		err = json.Unmarshal(content, s)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, errors.Join(fmt.Errorf("%s cannot be read; remove it, and new tokens are made: %w", s.path, err), s.close())
	}
	return s, nil
}

func (s *state) of(name string) *enrolment {
	if s.Agents[name] == nil {
		s.Agents[name] = &enrolment{Applied: map[string]memberKeys{}}
	}
	return s.Agents[name]
}

func (s *state) save() error {
	content, err := json.Marshal(s)
	if err != nil {
		return err
	}
	return datadir.WritePrivate(s.path, content)
}

func (s *state) close() error { return s.lock.Close() }
