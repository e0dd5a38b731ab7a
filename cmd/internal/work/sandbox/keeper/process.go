// Package keeper runs a command so that nothing it starts outlives it, or the program that started it.
//
// A program that is killed can stop nothing, and a daemon leaves its parent's session. So each command has a keeper:
// a copy of this program that starts it, adopts its orphans, and ends them all when a pipe from the starter closes.
// The keeper goes by a name of its own, so that whatever kills every `board` leaves it to do its work.
package keeper

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// drainTime bounds the wait for output that a process out of the keeper's reach holds open.
const drainTime = 2 * time.Second

// Command is what to run.
type Command struct {
	Args, Env []string
	Dir       string
	// Wrappers counts the generations of processes above the real command, such as a sandbox's. They are spared
	// the request to stop, since their end would kill the command at once.
	Wrappers int
	// Locks stay open, and so locked, until the command and all that it started are gone.
	Locks []*os.File `json:"-"`
	// Files are open in the command, from number 3 on.
	Files []*os.File `json:"-"`
}

// Process is a running command, in a session of its own.
type Process struct {
	Stdin, Stdout, Stderr *os.File
	// Exited closes when the command itself has ended, as Status tells. Its children may live on.
	Exited chan struct{}
	Status syscall.WaitStatus

	keeper   *exec.Cmd
	leash    *os.File
	stopping sync.Once
}

// started is the keeper's first message. Its second is the command's wait status.
type started struct {
	PID   int
	Error string
}

// Start starts a command. The caller must Stop it, and then Close it.
func Start(command Command) (_ *Process, err error) {
	self, err := executable()
	if err != nil {
		return nil, err
	}
	// The pipes are files of our own, so that waiting for the command does not wait for its children.
	var reads, writes [5]*os.File
	for i := range reads {
		if reads[i], writes[i], err = os.Pipe(); err != nil {
			closeAll(append(reads[:i:i], writes[:i]...)...)
			return nil, err
		}
	}
	p := &Process{Exited: make(chan struct{}), Stdin: writes[0], Stdout: reads[1], Stderr: reads[2], leash: writes[3]}
	p.keeper = &exec.Cmd{
		Path: self, Args: []string{name}, Env: []string{}, Dir: "/",
		Stdin: reads[0], Stdout: writes[1], Stderr: writes[2],
		ExtraFiles:  slices.Concat([]*os.File{reads[3], writes[4]}, command.Files, command.Locks),
		SysProcAttr: &syscall.SysProcAttr{Setsid: true}, // out of reach of the terminal's Ctrl-C
	}
	err = p.keeper.Start()
	closeAll(reads[0], writes[1], writes[2], reads[3], writes[4])

	news, first := json.NewDecoder(reads[4]), started{}
	if err == nil {
		err = errors.Join(json.NewEncoder(p.leash).Encode(orders{Command: command, Files: len(command.Files), Locks: len(command.Locks)}), news.Decode(&first))
	}
	if err == nil && first.Error != "" {
		err = errors.New(first.Error)
	}
	if err != nil {
		closeAll(p.Stdin, p.Stdout, p.Stderr, p.leash, reads[4])
		_ = p.keeper.Wait() // It has said all that it knows.
		return nil, err
	}
	go func() {
		defer close(p.Exited)
		defer closeAll(reads[4])
		if news.Decode(&p.Status) != nil { // Someone killed the keeper.
			_ = syscall.Kill(-first.PID, syscall.SIGKILL)
			p.Status = syscall.WaitStatus(syscall.SIGKILL)
		}
	}()
	return p, nil
}

// Stop ends whatever is left of the command and all that it started: with SIGTERM, and after grace with SIGKILL.
// It returns when they are gone. Reads of their output then end soon.
func (p *Process) Stop(grace time.Duration) {
	p.stopping.Do(func() {
		_ = json.NewEncoder(p.leash).Encode(grace) // A keeper that has gone needs no order.
		closeAll(p.leash)
		_ = p.keeper.Wait() // Status says how the command ended.
		<-p.Exited

		closeAll(p.Stdin)
		for _, output := range []*os.File{p.Stdout, p.Stderr} {
			// A pipe with no writer ends by itself, and a deadline would only cut off a slow reader.
			if hasWriter(output) && output.SetReadDeadline(time.Now().Add(drainTime)) != nil {
				closeAll(output)
			}
		}
	})
}

// hasWriter reports whether a process may still write to a pipe.
func hasWriter(pipe *os.File) bool {
	polled := make([]unix.PollFd, 1)
	if raw, err := pipe.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { // After any error, a writer is assumed.
			polled[0] = unix.PollFd{Fd: int32(fd), Events: unix.POLLIN} //nolint:gosec // A file's number fits.
			_, _ = unix.Poll(polled, 0)
		})
	}
	return polled[0].Revents&unix.POLLHUP == 0
}

// Close frees the pipes of a stopped process.
func (p *Process) Close() { closeAll(p.Stdout, p.Stderr) }

// HowItEnded completes the sentence "The command …", once Exited has closed.
func (p *Process) HowItEnded() string {
	if p.Status.Signaled() {
		return fmt.Sprintf("was ended by signal %d (%s)", p.Status.Signal(), p.Status.Signal())
	}
	return fmt.Sprintf("exited with status %d", p.Status.ExitStatus())
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close() // A pipe has nothing to flush, and may be closed twice.
	}
}
