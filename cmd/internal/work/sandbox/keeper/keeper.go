package keeper

import (
	"encoding/json"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"
)

const (
	// name is the keeper's whole command line.
	name = "lane-keeper"

	// The keeper's files, after the command's three streams. The command's further files and the locks follow them.
	leashFD, newsFD = 3, 4

	// firstToGo has Linux, when memory runs out, end the command or one of its children before a server or a database.
	firstToGo = "{ echo 1000 > /proc/self/oom_score_adj; } 2> /dev/null; "

	// orphanGrace is the grace of a command whose starter has died.
	orphanGrace = time.Second
	// killTime bounds the wait for a process that cannot be killed, such as one that has become another user.
	killTime = 10 * time.Second
	pollTime = 20 * time.Millisecond
)

// orders is the starter's first message. Its second, if it lives to send one, is the grace.
type orders struct {
	Command      Command
	Files, Locks int
}

// Any program that links this package can be a keeper, tests included, and so this is not left to main.
func init() {
	if os.Args[0] == name {
		keep()
		syscall.Exit(0)
	}
}

func keep() {
	leash, news := json.NewDecoder(os.NewFile(leashFD, "leash")), json.NewEncoder(os.NewFile(newsFD, "news"))
	// Caught and not ignored, since the command would inherit that.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	var given orders
	if leash.Decode(&given) != nil {
		return
	}
	pid, err := launch(given)
	if err != nil {
		_ = news.Encode(started{Error: err.Error()}) // A starter that has died needs no news.
		return
	}
	_ = news.Encode(started{PID: pid})

	childless := make(chan struct{})
	go func() {
		defer close(childless)
		reap(pid, func(status syscall.WaitStatus) { _ = news.Encode(status) })
	}()
	grace := orphanGrace
	_ = leash.Decode(&grace)

	family := family{root: pid, childless: childless}
	family.signal(given.Command.Wrappers, syscall.SIGTERM, syscall.SIGCONT)
	for asked := time.Now(); !family.gone() && time.Since(asked) < grace+killTime; time.Sleep(pollTime) {
		if time.Since(asked) >= grace {
			family.signal(0, syscall.SIGKILL)
		}
	}
}

// launch starts the command through a shell, which finds it on the command's own PATH. Its words are arguments,
// which the shell does not read. With no terminal, a password prompt fails rather than hangs.
func launch(given orders) (pid int, err error) {
	for fd := leashFD; fd <= newsFD+given.Files+given.Locks; fd++ {
		syscall.CloseOnExec(fd)
	}
	if err := adoptOrphans(); err != nil {
		return 0, err
	}
	defer closeAll(os.Stdin, os.Stdout, os.Stderr)
	files := []uintptr{0, 1, 2}
	for i := range uintptr(given.Files) {
		files = append(files, newsFD+1+i)
		defer syscall.Close(int(files[len(files)-1])) // The command has its own copy.
	}
	args := append([]string{"/bin/sh", "-c", firstToGo + `exec "$@"`, "lane"}, given.Command.Args...)
	return syscall.ForkExec(args[0], args, &syscall.ProcAttr{ //nolint:gosec // It is the command that the operator chose.
		Dir: given.Command.Dir, Env: given.Command.Env, Files: files, Sys: &syscall.SysProcAttr{Setsid: true},
	})
}

// reap collects children until there are none, and tells how one of them ended.
func reap(command int, ended func(syscall.WaitStatus)) {
	for {
		var status syscall.WaitStatus
		switch pid, err := syscall.Wait4(-1, &status, 0, nil); {
		case errors.Is(err, syscall.ECHILD):
			return
		case pid == command:
			ended(status)
		}
	}
}

// family is a command and all that it started.
type family struct {
	root      int
	childless <-chan struct{}
}

func (f family) gone() bool {
	select {
	case <-f.childless:
		return len(f.members(0)) == 0
	default:
		return false
	}
}

func (f family) signal(spared int, signals ...syscall.Signal) {
	for _, target := range f.members(spared) {
		for _, s := range signals {
			_ = syscall.Kill(target, s) // It may have gone meanwhile.
		}
	}
}
