package lane

import (
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"
)

// A lane that is killed can stop nothing, and a parent-death signal reaches only a direct child, on
// Linux alone. So each worker has a watchdog that reads a pipe from the lane, and acts when it closes.
// It is a shell and not this program, so that whatever kills every `board` leaves it to do its work.
//
//go:embed watchdog.sh
var watchdogScript string

// launcher gives the watchdog its process id and then becomes the worker. It holds the pipe open until
// then, so there is no moment at which the lane could die and leave a worker unknown. The command's
// words are arguments, which the shell does not read.
const launcher = `echo worker $$ >&3 && exec "$@" 3>&-`

// drainTime bounds the wait for output that a process outside the worker's session holds open.
const drainTime = 2 * time.Second

// worker is a running command, in a session and a process group of its own.
type worker struct {
	// exited closes when the command itself has ended, as state tells. Its children may live on.
	exited chan struct{}
	state  *os.ProcessState

	pid                   int
	watchdog              *exec.Cmd
	leash                 *os.File
	stdin, stdout, stderr *os.File
	copying               sync.WaitGroup
}

func startWorker(command, env []string, brief string, out *output) (_ *worker, err error) {
	// The pipes are files of our own, so that waiting for the command does not wait for its children.
	var reads, writes [4]*os.File
	for i := range reads {
		if reads[i], writes[i], err = os.Pipe(); err != nil {
			closeAll(append(reads[:i:i], writes[:i]...)...)
			return nil, err
		}
	}
	w := &worker{exited: make(chan struct{}), stdin: writes[0], stdout: reads[1], stderr: reads[2], leash: writes[3]}
	defer closeAll(reads[0], writes[1], writes[2], reads[3])

	w.watchdog = shell(watchdogScript, "lane-watchdog")
	w.watchdog.Env, w.watchdog.Stdin = []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")}, reads[3]
	cmd := shell(launcher, append([]string{"lane"}, command...)...)
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = env, reads[0], writes[1], writes[2]
	cmd.ExtraFiles = []*os.File{w.leash}
	if err = w.watchdog.Start(); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		closeAll(w.stdin, w.stdout, w.stderr, w.leash)
		_ = w.watchdog.Wait() // It has nothing to watch, and nothing to say.
		return nil, err
	}

	w.pid = cmd.Process.Pid
	go func() {
		_ = cmd.Wait() // The state says how it ended.
		w.state = cmd.ProcessState
		close(w.exited)
	}()
	w.copying.Go(func() {
		_, _ = io.WriteString(w.stdin, brief) // A worker need not read it.
		closeAll(w.stdin)
	})
	w.copying.Go(func() { out.read(w.stdout, true) })
	w.copying.Go(func() { out.read(w.stderr, false) })
	return w, nil
}

// shell prepares a script in a session of its own, where the terminal's Ctrl-C does not reach it and a
// password prompt fails rather than hangs.
func shell(script string, args ...string) *exec.Cmd {
	cmd := exec.Command("/bin/sh", append([]string{"-c", script}, args...)...) //nolint:gosec,noctx // The scripts are constants, and stop ends them.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd
}

// stop ends whatever is left of the worker and its children: with SIGTERM, and after grace with SIGKILL.
// It returns when they are gone and their output has been read.
func (w *worker) stop(grace time.Duration) {
	// The watchdog counts time loosely, and someone may have killed it.
	backstop := time.AfterFunc(grace, w.kill)
	defer backstop.Stop()
	_, _ = fmt.Fprintln(w.leash, "grace", int(grace/(time.Second/10)))
	closeAll(w.leash)
	if err := w.watchdog.Wait(); err != nil && !w.watchdog.ProcessState.Exited() {
		w.kill()
	}
	<-w.exited

	closeAll(w.stdin)
	deadline := time.Now().Add(drainTime)
	if errors.Join(w.stdout.SetReadDeadline(deadline), w.stderr.SetReadDeadline(deadline)) != nil {
		closeAll(w.stdout, w.stderr)
	}
	w.copying.Wait()
	closeAll(w.stdout, w.stderr)
}

func (w *worker) kill() {
	_ = syscall.Kill(-w.pid, syscall.SIGKILL) // The group may be empty by now.
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close() // A pipe has nothing to flush, and may be closed twice.
	}
}
