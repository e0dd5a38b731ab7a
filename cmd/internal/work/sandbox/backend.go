package sandbox

import (
	"fmt"
	"os"
	"runtime"
	"sync"

	"agentboard/cmd/internal/work/sandbox/keeper"
)

// Variable chooses the program that confines: bubblewrap or srt. Default: srt on macOS, and bubblewrap elsewhere.
const Variable = "BOARD_SANDBOX"

// backend is a program that carries a layout out.
type backend interface {
	// mounts reports whether it can put a folder at another path, and give each command a loopback of its own.
	mounts() bool
	// confine turns a command into one that runs in the sandbox.
	confine(p *Process, l *layout, h *home, command *keeper.Command) error
	// wrapper is the beginning of a command line that runs in a site's folder with a plan's files, and with no network.
	wrapper(p plan, site Site) ([]string, error)
}

var available = sync.OnceValues(func() (backend, error) {
	switch name := os.Getenv(Variable); {
	case name == "srt" || name == "" && runtime.GOOS == "darwin":
		return findSRT()
	case name == "bubblewrap" || name == "":
		return findBubblewrap()
	default:
		return nil, fmt.Errorf("%s must be bubblewrap or srt, and is %q", Variable, name)
	}
})

// Available says why this machine has no sandbox and how to get one, or is nil if it has one.
func Available() error {
	_, err := available()
	return err
}
