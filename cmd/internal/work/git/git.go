// Package git is the only place that runs git. Arguments are a list, a failure carries git's exit code and its own
// words, and nothing in the environment can turn a command to another repository than the one that is meant.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"agentboard/cmd/internal/plaintext"
	"agentboard/store/pgtext"
)

// Mark is the key in a repository's settings that holds its name on the board.
const Mark = "board.repo"

// timeout bounds one command, such as a fetch from a host that has stopped answering.
const timeout = 15 * time.Minute

// Git runs commands in one repository. Its methods return changed copies, so it is safe for concurrent use.
type Git struct {
	// Dir is the folder that commands run in.
	Dir string
	Env []string
	// Settings are pairs of a key and a value, which hold over every file of settings.
	Settings [][2]string
	// Wrapper is a command line that git is run under, such as a sandbox's.
	Wrapper []string
	// Locks stay open for as long as a command lives, even if it outlives this program.
	Locks []*os.File
	stdin io.Reader
}

// redirections are the variables that would turn git to other files than those of the repository that it is run in.
var redirections = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES",
	"GIT_NAMESPACE", "GIT_SHALLOW_FILE", "GIT_GRAFT_FILE", "GIT_PREFIX", "GIT_CONFIG",
}

// In is git as a person would run it in a folder, except that it runs no hook, since a tracked file may be one.
func In(dir string, environ []string) Git {
	env := slices.DeleteFunc(slices.Clone(environ), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(redirections, name)
	})
	return Git{Dir: dir, Env: append(env, "GIT_TERMINAL_PROMPT=0", "LC_ALL=C")}.
		Set("core.hooksPath", os.DevNull).Set("core.fsmonitor", "false").Set("core.quotePath", "false").
		Set("gc.autoDetach", "false").Set("maintenance.autoDetach", "false")
}

// Set adds a setting.
func (g Git) Set(key, value string) Git {
	g.Settings = append(slices.Clip(g.Settings), [2]string{key, value})
	return g
}

// With adds variables, each as NAME=VALUE.
func (g Git) With(variables ...string) Git {
	g.Env = append(slices.Clip(g.Env), variables...)
	return g
}

// Input gives the next command its standard input.
func (g Git) Input(stdin io.Reader) Git {
	g.stdin = stdin
	return g
}

// Lines gives the next command these items as its standard input, each ended by a separator.
func (g Git) Lines(separator string, items []string) Git {
	if len(items) == 0 {
		return g.Input(strings.NewReader(""))
	}
	return g.Input(strings.NewReader(strings.Join(items, separator) + separator))
}

// Error is a command's failure.
type Error struct {
	// Code is the exit code, or -1 if git did not run to an end.
	Code int
	// Said is what it wrote on standard error, less any login in a URL.
	Said  string
	cause error
}

func (e *Error) Error() string {
	if e.Said == "" {
		return "git: " + e.cause.Error()
	}
	return e.Said
}

func (e *Error) Unwrap() error { return e.cause }

// ExitedWith reports whether an error is that of a command which ended with this code.
func ExitedWith(err error, code int) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.Code == code
}

// Run returns what a command printed, less its last newline, even if it failed.
func (g Git) Run(ctx context.Context, args ...string) (string, error) {
	var out strings.Builder
	err := g.Write(ctx, &out, args...)
	return strings.TrimSuffix(out.String(), "\n"), err
}

// Do runs a command for its effect.
func (g Git) Do(ctx context.Context, args ...string) error { return g.Write(ctx, io.Discard, args...) }

// List returns the fields that a command printed with -z.
func (g Git) List(ctx context.Context, args ...string) ([]string, error) {
	var out strings.Builder
	err := g.Write(ctx, &out, args...)
	return strings.FieldsFunc(out.String(), func(r rune) bool { return r == 0 }), err
}

// Is asks a question that git answers by exiting with 0 or 1.
func (g Git) Is(ctx context.Context, args ...string) (bool, error) {
	err := g.Do(ctx, args...)
	if ExitedWith(err, 1) {
		return false, nil
	}
	return err == nil, err
}

// Read hands a command's output to a function as it comes. If that function fails, the command is stopped.
func (g Git) Read(ctx context.Context, read func(output io.Reader) error, args ...string) error {
	output, input := io.Pipe()
	var running sync.WaitGroup
	var runErr error
	running.Go(func() {
		runErr = g.Write(ctx, input, args...)
		_ = input.Close() // Closing a pipe cannot fail.
	})
	readErr := read(output)
	if readErr == nil {
		_, _ = io.Copy(io.Discard, output)
	}
	_ = output.Close()
	running.Wait()
	return errors.Join(readErr, runErr)
}

// Write sends a command's output to a writer.
func (g Git) Write(ctx context.Context, stdout io.Writer, args ...string) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	line := slices.Concat(g.Wrapper, []string{"git"}, args)
	cmd := exec.CommandContext(ctx, line[0], line[1:]...) //nolint:gosec // Callers check names, or put them after "--".
	var stderr bytes.Buffer
	cmd.Dir, cmd.Env, cmd.ExtraFiles, cmd.WaitDelay = g.Dir, g.environ(), g.Locks, time.Second
	cmd.Stdin = g.stdin
	// In a session of its own, a Ctrl-C does not reach it and ssh has no terminal to ask at. On SIGTERM it removes its locks.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	err := run(cmd, stdout, &stderr)
	if err == nil {
		return nil
	}
	if ctx.Err() != nil && len(g.Wrapper) > 0 && cmd.Process != nil {
		// A sandbox that was only half started ignores SIGTERM, and would hold the locks for ever.
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
	}
	said := plaintext.CutMiddle(pgtext.Clean(WithoutLogins(strings.TrimSpace(stderr.String()))), 2000)
	return &Error{Code: cmd.ProcessState.ExitCode(), Said: said, cause: errors.Join(ctx.Err(), err)}
}

// environ passes the settings as variables, after any that the person passes so. Unlike a command line, these cannot be
// read by other users, and a setting may hold a login.
func (g Git) environ() []string {
	env, count := slices.Clip(g.Env), 0
	for _, entry := range g.Env {
		_, _ = fmt.Sscanf(entry, "GIT_CONFIG_COUNT=%d", &count) // Most entries are something else.
	}
	for _, setting := range g.Settings {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, setting[0]), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", count, setting[1]))
		count++
	}
	return append(env, fmt.Sprint("GIT_CONFIG_COUNT=", count))
}

// A login is before a host, where a password may have a slash in it, or in a query, or in the path as conda has it.
var (
	login = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`://([^/\s]*|[^/\s:@]+:\d*[^\d/\s][^\s@]*)@`) })
	token = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(://[^\s"'<>?]*?)(/t/[\w-]{20,}|\?[^\s"'<>]*=[^\s"'<>]*)`)
	})
)

// WithoutLogins keeps a password or a token in a URL from reaching the board or a worker.
func WithoutLogins(text string) string {
	return token().ReplaceAllString(login().ReplaceAllString(text, "://"), "$1")
}
