package sandbox

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/google/renameio/v2"

	"agentboard/cmd/internal/work/sandbox/provider"
)

// loginPoll is how long a renewal may take to reach the person, or an agent.
const loginPoll = 200 * time.Millisecond

// login keeps an agent's copy of a subscription's login in step with the person's file. Whoever renews a login voids
// the old one, and replaces the file by renaming, which a mount of that file would not follow.
type login struct {
	provider.Login
	// persons and own are the two folders. agreed is a file out of the worker's reach, with the login as both last had it.
	persons, own, agreed string
}

// keep exchanges renewals until ctx ends.
func (l login) keep(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(loginPoll):
			_ = l.exchange(false) // The next turn tries again, and the next start reports it.
		}
	}
}

// current is the login as the agent was last given it, or gave it.
func (l login) current() string {
	content, _ := os.ReadFile(l.agreed) // Many people have no login.
	return string(content)
}

// exchange takes a change on either side to the other. With mend, it also replaces a copy that a worker has spoilt.
func (l login) exchange(mend bool) error {
	root, err := os.OpenRoot(l.own)
	if err != nil {
		return err
	}
	defer root.Close()
	path := resolved(filepath.Join(l.persons, l.File))
	if !exists(path) { // The person has signed out, or never signed in.
		return errors.Join(root.RemoveAll(l.File), os.RemoveAll(l.agreed))
	}
	folder, err := os.Open(l.persons)
	if err != nil {
		return err
	}
	defer folder.Close()
	if err := syscall.Flock(int(folder.Fd()), syscall.LOCK_EX); err != nil { // Other agents do the same.
		return err
	}
	whole, _ := os.ReadFile(path) // It may be in the middle of being replaced.
	agreed := []byte(l.current())
	persons, agents := l.ForAgent(whole), readFile(root, l.File)
	switch {
	case persons == nil: // It is half written.
		return nil
	case l.Renews(agents, agreed) && (bytes.Equal(persons, agreed) || !l.Usable(persons)):
		whole = l.Merge(whole, agents)
		if err := renameio.WriteFile(path, whole, 0o600); err != nil {
			return err
		}
		return renameio.WriteFile(l.agreed, l.ForAgent(whole), 0o600)
	case !bytes.Equal(persons, agreed):
		if err := putFile(root, l.File, persons); err != nil {
			return err
		}
		return renameio.WriteFile(l.agreed, persons, 0o600)
	case mend:
		return putFile(root, l.File, persons)
	}
	return nil
}
