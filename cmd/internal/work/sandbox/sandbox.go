// Package sandbox confines a worker with bubblewrap. It sees the machine read-only, less what is hidden, and none of
// its other processes. The network stays open, since an agent must reach its model and the board.
package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
)

// Wrappers counts bubblewrap's own processes above the command: one outside the sandbox, and its init.
const Wrappers = 2

// temporary is replaced by an empty folder of the worker's own.
const temporary = "/tmp"

// Root keeps its capabilities unless told otherwise, and could undo any mount with them.
var base = []string{
	"--ro-bind", "/", "/", "--dev", "/dev", "--unshare-pid", "--unshare-ipc", "--proc", "/proc",
	"--die-with-parent", "--cap-drop", "ALL",
}

var bubblewrap = sync.OnceValues(func() (string, error) {
	if runtime.GOOS != "linux" {
		return "", errors.New("it needs Linux")
	}
	program, err := exec.LookPath("bwrap")
	if err != nil {
		return "", errors.New("bubblewrap is not installed")
	}
	trial := exec.CommandContext(context.Background(), program, append(slices.Clone(base), "/bin/sh", "-c", ":")...) //nolint:gosec // The arguments are constants.
	if out, err := trial.CombinedOutput(); err != nil {
		return "", fmt.Errorf("bubblewrap cannot run here (%s)", bytes.TrimSpace(out))
	}
	return program, nil
})

// Available says why this machine has no sandbox, or nil if it has.
func Available() error {
	_, err := bubblewrap()
	return err
}

// Box says what a worker may touch. Its paths are absolute, and of two that overlap the longer decides.
type Box struct {
	// Dir is the working folder. The worker writes there, and to Writable.
	Dir      string
	Writable []string
	// ReadOnly paths can be neither changed nor created, even in a writable folder.
	ReadOnly []string
	// Hidden paths read as empty.
	Hidden []string
	// Needed paths stay readable even if they are in the temporary folder.
	Needed []string
	// Visible paths can be read even in a hidden folder.
	Visible []string
	// State is where the agent's programs keep their own state, from run to run. With none, their homes are hidden.
	State string
	// Scratch is a hidden folder for the sandbox's own use.
	Scratch string
	// Own says that Dir is the worker's own, and that no program of the person's will read its settings there.
	Own bool
}

// Confined is a command line that runs a command in a box.
type Confined struct {
	Args []string
	// Locks must stay open while the command runs.
	Locks []*os.File
}

// Confine prepares a command, and adds to env what points it at its own folders. Release the result after its end.
func (b Box) Confine(command []string, env map[string]string) (_ *Confined, err error) {
	program, err := bubblewrap()
	if err != nil {
		return nil, err
	}
	confined, p := &Confined{}, plan{}
	defer func() {
		if err != nil {
			confined.Release()
		}
	}()
	env["TMPDIR"] = temporary
	for _, path := range append(b.Needed, env["HOME"]) {
		p.keepVisible(path)
	}
	for _, path := range append(b.Writable, b.Dir) {
		p.add(writable, path)
	}
	for _, path := range b.Visible {
		p.add(visible, path)
	}
	guarded := slices.Clone(b.ReadOnly)
	for _, h := range homes {
		if b.State == "" {
			p.add(hidden, cmp.Or(env[h.variable], filepath.Join(env["HOME"], h.folder)))
			continue
		}
		settings, err := h.stand(b, p, env)
		if err != nil {
			return nil, fmt.Errorf("prepare the folder for %s: %w", h.folder, err)
		}
		guarded = append(guarded, settings...)
	}
	for _, path := range append(b.Hidden, escapes(env)...) {
		p.add(hidden, path)
	}
	if err := confined.guard(p, guarded); err != nil {
		return nil, err
	}
	if p.accessTo(resolved(b.Dir)) != writable {
		return nil, fmt.Errorf("the working folder %s is one that workers must not touch; run them in another", b.Dir)
	}
	mounts, err := p.arguments(b.Scratch)
	confined.Args = slices.Concat([]string{program}, base, []string{"--tmpfs", temporary}, mounts, []string{"--chdir", b.Dir, "--"}, command)
	return confined, err
}

// guard makes paths read-only. Where a worker could create one that is missing, a placeholder takes its name.
func (c *Confined) guard(p plan, paths []string) error {
	for _, path := range paths {
		if p.accessTo(resolved(path)) != writable {
			continue
		}
		lock, err := holdPlace(path)
		if err != nil {
			return fmt.Errorf("guard %s: %w", path, err)
		}
		if lock != nil {
			c.Locks = append(c.Locks, lock)
		}
		p.add(readOnly, path)
	}
	return nil
}

// Release removes the placeholders that no other worker needs.
func (c *Confined) Release() {
	for _, lock := range c.Locks {
		leavePlace(lock)
	}
}

// escapes are the sockets of services that start programs for their callers, outside any sandbox.
func escapes(env map[string]string) []string {
	paths := []string{"/run/docker.sock", "/run/podman", "/run/systemd/private", "/run/dbus"}
	for _, dir := range []string{env["XDG_RUNTIME_DIR"], fmt.Sprint("/run/user/", os.Getuid())} {
		for name := range strings.FieldsSeq("bus systemd docker.sock podman") {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}
