// Package gate decides what a card's change is, what it is compared with, where it is checked and what is pushed.
// docs/repos.md is its manual. It holds to these rules:
//
//   - A change is the difference between its base and its head. The reviewer reads exactly that, and exactly that lands.
//   - A stacked card's base is its floor, which holds the changes below it. So its change too is only its own work.
//   - A check sees a clean checkout with the base's branch at the real base. Its result is for one tree, base and
//     command, and is not worked out twice.
//   - Work that exists nowhere else is never deleted, and a branch moves only by compare-and-swap.
//   - Trouble stays where it arose: a workspace.WorkError is the worker's, and a workspace.RepoError is the repo's.
package gate

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"agentboard/cmd/internal/work/sandbox"
	"agentboard/cmd/internal/work/workspace"
)

// Spec is a repo as board.yaml gives it.
type Spec struct {
	workspace.Spec
	Checks []Check
	// Protect names the files that say what passing means, in the form of .gitignore.
	Protect []string
	// FleetFile is the board.yaml, a change to which a person must review.
	FleetFile string
	// Hosted is its address on GitHub, where the remote's does not give that. Bots are the apps that are heard there.
	Hosted string
	Bots   []string
}

// Check is a shell command that must exit with 0.
type Check struct{ Name, Command string }

// Machine is what the gates of one process share.
type Machine struct {
	// State is the folder for what lasts between runs.
	State   string
	Environ []string
	Shell   sandbox.Shell
	// Say tells the operator one line, and may be called concurrently.
	Say func(format string, args ...any)
}

// Gate is one repo's. It is safe for concurrent use, also by several processes.
type Gate struct {
	Spec
	Machine
	// Refusal, if it is set, is why this machine must not work in the repo at all.
	Refusal error

	started time.Time
	// troubles takes what a card has met that may be the whole repo's.
	troubles chan error
	// markTried closes tried, when the first preflight is over.
	tried     chan struct{}
	markTried func()
	// successor is the gate that has taken over, if one has.
	successor atomic.Pointer[Gate]

	mu   sync.Mutex
	repo *workspace.Repo
	// changed is closed and replaced when the readiness changes.
	readiness readiness
	changed   chan struct{}
}

// New returns a gate that is not ready until KeepReady has found it so.
func New(spec Spec, machine Machine) *Gate {
	g := &Gate{Spec: spec, Machine: machine, started: time.Now(), troubles: make(chan error, 1), tried: make(chan struct{}), changed: make(chan struct{})}
	g.markTried = sync.OnceFunc(func() { close(g.tried) })
	return g
}

// Open opens the repo afresh. Until it has succeeded once, only Ready and KeepReady may be used.
func (g *Gate) Open(ctx context.Context) error {
	repo, err := workspace.Open(ctx, g.Spec.Spec, g.State, g.Environ, g.maskingShell(ctx))
	if err != nil {
		return err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.repo = repo
	return nil
}

// Repo is the repo as it was last opened.
func (g *Gate) Repo() *workspace.Repo {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.repo
}

// Progress is where the steps of a long job, and their output, are shown. Either may be nil.
type Progress struct {
	Note func(format string, args ...any)
	Live func(text []byte)
}

// headed begins each note with some words.
func (p Progress) headed(words string) Progress {
	return Progress{Note: func(format string, args ...any) { p.note(words+format, args...) }, Live: p.Live}
}

func (p Progress) note(format string, args ...any) {
	if p.Note != nil {
		p.Note(format, args...)
	}
}
