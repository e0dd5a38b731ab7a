package cli

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/client/connect"
	"agentboard/cmd/internal/client/datadir"
)

const (
	commandAttempts = 3
	commandPause    = 500 * time.Millisecond
)

// execForEvent runs the user's command with an event on its standard input. Nothing from the event is ever
// part of the command line.
func (a *App) execForEvent(ctx context.Context, command string, event *client.Change, line []byte) error {
	for attempt := 1; ; attempt++ {
		cmd := exec.CommandContext(ctx, "/bin/sh", "-c", command) //nolint:gosec // The user's own command.
		cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(line), a.Out, a.Err
		cmd.WaitDelay = time.Second
		err := cmd.Run()
		if err == nil || errors.Is(err, exec.ErrWaitDelay) {
			return nil
		}
		if attempt == commandAttempts {
			return fmt.Errorf("the command failed %d times on event %s (%w); the next watch starts with that event", attempt, event.Id, err)
		}
		if err := client.Sleep(ctx, time.Duration(attempt)*commandPause); err != nil {
			return err
		}
	}
}

// cursorFile remembers a place in the feed. With no path it remembers nothing.
type cursorFile struct{ path, last string }

// defaultCursorFile names a file for one watch, so that different watches do not share a place.
func defaultCursorFile(ctx context.Context, c *client.Client, identity []string) (string, error) {
	login, err := connect.LoginFile()
	if err != nil {
		return "", fmt.Errorf("%w; give --cursor-file", err)
	}
	answer, err := client.Me(ctx, c)
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256([]byte(answer.Me.Name + "\x00" + strings.Join(identity, "\x00")))
	return filepath.Join(filepath.Dir(login), "watch", fmt.Sprintf("%x.cursor", sum[:8])), nil
}

func (f *cursorFile) read() (string, error) {
	if f.path == "" {
		return "", nil
	}
	content, err := os.ReadFile(f.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("read the remembered cursor: %w", err)
	}
	f.last = strings.TrimSpace(string(content))
	return f.last, nil
}

func (f *cursorFile) write(cursor string) error {
	if f.path == "" || cursor == f.last {
		return nil
	}
	if err := datadir.WritePrivate(f.path, []byte(cursor+"\n")); err != nil {
		return fmt.Errorf("remember the cursor: %w", err)
	}
	f.last = cursor
	return nil
}
