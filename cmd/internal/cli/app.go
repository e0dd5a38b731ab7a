// Package cli is the `board` command. Each verb turns its arguments into one of the client's
// operations and prints the answer; no verb holds a rule.
//
// To add a verb, add a file whose init calls register. App.verb counts the arguments that the usage
// line names, adds --json and connects, and the shell completes placeholders such as CARD and AGENT.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/cli/scalar"
	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/client/connect"
	"agentboard/store/fault"
)

// These exit codes are not in the table of errors.
const (
	exitNothingToClaim = 3
	exitInterrupted    = 130
)

// App is one run of the command, with all that it takes from outside.
type App struct {
	In        io.Reader
	Out, Err  io.Writer
	LookupEnv func(string) (string, bool)
	// Columns is the width of the terminal that Out is. 0: Out is a pipe or a file.
	Columns int
	// AskSecret prompts for a line without showing it. Nil: In is no terminal.
	AskSecret func(prompt string) ([]byte, error)
	Version   string

	json      bool
	stdinRead bool
}

// exitError ends the command with a status, and prints no further message.
type exitError int

func (e exitError) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// Run runs one command line, and returns its exit code.
func (a *App) Run(ctx context.Context, args []string) int {
	root := a.root()
	root.SetArgs(append([]string{}, args...)) // Given nil, cobra would read os.Args.
	if len(args) > 0 && strings.HasPrefix(args[0], cobra.ShellCompRequestCmd) {
		a.addCompletions(root)
	}
	// Whatever fails before this hook has passed is a mistake in the command line.
	understood := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		understood = err == nil
		return err
	}
	cmd, err := root.ExecuteContextC(ctx)
	if status, ok := errors.AsType[exitError](err); ok {
		return int(status)
	}
	switch {
	case err == nil:
		return 0
	case errors.Is(err, context.Canceled) && ctx.Err() != nil:
		return exitInterrupted
	case !understood:
		err = fault.New(fault.Invalid, "%s\nSee `%s --help`.", strings.TrimSpace(err.Error()), cmd.CommandPath())
	}
	return a.fail(err)
}

func (a *App) fail(err error) int {
	type problem struct {
		Message string     `json:"message"`
		Code    fault.Code `json:"code"`
	}
	// A local error, such as a full disk, is shown in full.
	found := problem{Message: err.Error(), Code: fault.Internal}
	if refusal, ok := errors.AsType[*fault.Error](err); ok {
		found = problem{Message: refusal.Message, Code: refusal.Code}
	}
	if line, err := display.JSON(map[string]problem{"error": found}); a.json && err == nil {
		a.note("%s", strings.TrimSpace(string(line)))
	} else {
		a.note("board: %s: %s", found.Code, found.Message)
	}
	return found.Code.ExitCode()
}

// action is a verb's work, once it has a connection.
type action func(ctx context.Context, c *client.Client, args []string) error

// verb completes a command that talks to the board.
func (a *App) verb(cmd *cobra.Command, run action) *cobra.Command {
	return a.localVerb(cmd, func(ctx context.Context, args []string) error {
		c, err := a.connect(ctx, connect.Options{})
		if err != nil {
			return err
		}
		defer c.Close()
		return run(ctx, c, args)
	})
}

// localVerb completes a command that needs no connection, or makes its own.
func (a *App) localVerb(cmd *cobra.Command, run func(ctx context.Context, args []string) error) *cobra.Command {
	cmd.Args = usageArguments
	cmd.Flags().BoolVar(&a.json, "json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return run(cmd.Context(), args) }
	return cmd
}

func (a *App) connect(ctx context.Context, options connect.Options) (*client.Client, error) {
	patience := client.DefaultRetry
	if text := a.env("BOARD_RETRY"); text != "" {
		var err error
		if patience, err = scalar.Duration(text); err != nil {
			return nil, fault.New(fault.Invalid, "BOARD_RETRY: %s", fault.From(err).Message)
		}
	}
	options.LookupEnv = a.LookupEnv
	c, err := connect.Open(ctx, options)
	if err != nil {
		return nil, err
	}
	return c.WithRetry(patience, nil).WithOutbox(a.env(client.OutboxVariable)), nil
}

func (a *App) env(name string) string {
	value, _ := a.LookupEnv(name)
	return value
}
