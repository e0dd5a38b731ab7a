package git

import (
	"cmp"
	"errors"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// run hands on all that a command has printed, however slowly that is taken, which exec's WaitDelay would cut off.
// It does not wait for the end of the output, since a daemon such as ssh's may keep that open.
func run(cmd *exec.Cmd, stdout, stderr io.Writer) error {
	var finishOut, finishErr func() error
	var err error
	if cmd.Stdout, finishOut, err = pipeTo(stdout); err != nil {
		return err
	}
	if cmd.Stderr, finishErr, err = pipeTo(stderr); err != nil {
		return errors.Join(err, finishOut())
	}
	if err = cmd.Run(); errors.Is(err, exec.ErrWaitDelay) { // It has left some input unread.
		err = nil
	}
	return cmp.Or(err, finishOut(), finishErr())
}

// pipeTo copies a pipe to a writer. Once the command has ended, finish hands on what the pipe still holds.
func pipeTo(to io.Writer) (input *os.File, finish func() error, err error) {
	output, input, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	copied := make(chan error, 1)
	go func() {
		defer output.Close()
		_, err := io.Copy(to, output)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			err = copyRest(to, output)
		}
		copied <- err
	}()
	return input, func() error {
		_, _ = input.Close(), output.SetReadDeadline(time.Now()) // The copy may have ended already.
		return <-copied
	}, nil
}

// copyRest reads a pipe until it is empty, and never waits for more.
func copyRest(to io.Writer, pipe *os.File) error {
	raw, err := pipe.SyscallConn()
	for buffer := make([]byte, 32<<10); err == nil; {
		n := 0
		if err = raw.Control(func(fd uintptr) { n, _ = syscall.Read(int(fd), buffer) }); n <= 0 {
			break
		}
		_, err = to.Write(buffer[:n])
	}
	return err
}
