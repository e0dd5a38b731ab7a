package sandbox

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"slices"
)

// ownFolder holds what a sandbox has at a path that the machine has not.
const ownFolder = "/board"

// Reach is what board.yaml grants beyond the defaults.
type Reach struct {
	// Readable and Writable are absolute paths.
	Readable, Writable []string
	// Variables name some of the person's own.
	Variables []string
	// Network lists hosts, local ports, or the word "open".
	Network []string
}

// And returns what either grants.
func (r Reach) And(other Reach) Reach {
	return Reach{
		Readable: slices.Concat(r.Readable, other.Readable), Writable: slices.Concat(r.Writable, other.Writable),
		Variables: slices.Concat(r.Variables, other.Variables), Network: slices.Concat(r.Network, other.Network),
	}
}

// Site is a folder in which code runs that the lane does not trust.
type Site struct {
	// Dir is its real path.
	Dir string
	// Checkout is the person's own, and GitDir is git's folder for it. Both are empty for a folder that is no repo's.
	// A Checkout that is Dir keeps the folder at its real path.
	Checkout, GitDir string
	// Home is a folder that lasts from run to run, and stands at the path of the person's home. Several runs may use it at once.
	Home string
	// Borrowed are the folders outside Dir that its git must read.
	Borrowed []string
	Reach
	// Off runs with no sandbox.
	Off bool
}

// Mounts reports whether what runs at a site sees its folder at another path, which is that of the person's checkout if
// there is one. Where it does not, the folder's own path must be an ordinary one.
func (s Site) Mounts() bool {
	if s.Off {
		return false
	}
	chosen, err := available()
	if err != nil || !chosen.mounts() {
		return false
	}
	// A checkout cannot be covered if the sandbox needs what is in it, as when a whole home is a repository.
	home, _ := os.UserHomeDir()
	return s.Checkout == "" || !slices.ContainsFunc(append([]string{home}, s.Borrowed...), func(path string) bool {
		return within(resolved(path), resolved(s.Checkout))
	})
}

// Path is the site's folder, as what runs there sees it.
func (s Site) Path() string {
	switch {
	case !s.Mounts():
		return s.Dir
	case s.Checkout == "":
		return filepath.Join(ownFolder, "work")
	}
	return resolved(s.Checkout)
}

// hideCheckout keeps the person's checkout out of a plan, wherever it lies.
func (s Site) hideCheckout(p plan) {
	checkout := s.Checkout
	if resolved(checkout) == resolved(s.Dir) && filepath.Base(s.GitDir) == ".git" {
		checkout = filepath.Dir(s.GitDir)
	}
	for _, path := range []string{checkout, s.GitDir} {
		if path = resolved(path); path != resolved(s.Dir) && !p.holdsHome(path) {
			p.hide(path)
		}
	}
}

// SharesLoopback reports whether what runs at a site listens on the machine's own loopback.
func (s Site) SharesLoopback() bool { return s.Off || runtime.GOOS != "linux" }

// turn is held by the one script that may run where all share the machine's loopback.
var turn = make(chan struct{}, 1)

// awaitTurn keeps two checks from wanting the same port, where the sandbox cannot give each a loopback of its own.
func (s Site) awaitTurn(ctx context.Context) (done func(), err error) {
	if chosen, _ := available(); s.Off || chosen == nil || chosen.mounts() {
		return func() {}, nil
	}
	select {
	case turn <- struct{}{}:
		return func() { <-turn }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
