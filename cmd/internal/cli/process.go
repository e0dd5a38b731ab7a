package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/term"
)

// Main runs the command line of this process, and returns its exit code. An interrupt or a request to
// terminate ends the verb's context.
func Main(version string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	app := &App{In: os.Stdin, Out: os.Stdout, Err: os.Stderr, LookupEnv: os.LookupEnv, Version: version}
	if columns, _, err := term.GetSize(syscall.Stdout); err == nil {
		// Some pseudo-terminals have no size.
		app.Columns = cmp.Or(columns, 80)
	}
	if term.IsTerminal(syscall.Stdin) {
		app.AskSecret = askSecret
	}
	return app.Run(ctx, os.Args[1:])
}

// askSecret reads in raw mode, where Ctrl-C ends the read and the terminal is always put back.
func askSecret(prompt string) ([]byte, error) {
	state, err := term.MakeRaw(syscall.Stdin)
	if err != nil {
		return nil, err
	}
	screen := struct {
		io.Reader
		io.Writer
	}{os.Stdin, os.Stderr}
	secret, err := term.NewTerminal(screen, "").ReadPassword(prompt)
	if errors.Is(err, io.EOF) {
		err = exitError(exitInterrupted)
	}
	return []byte(secret), errors.Join(err, term.Restore(syscall.Stdin, state))
}
