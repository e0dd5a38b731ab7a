package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/plaintext"
	"agentboard/store/fault"
)

// maxInputBytes bounds what is read from a file or standard input. Only a final report, which is
// cut to fit, can usefully be over the 1 MiB of a request.
const maxInputBytes = 64 << 20

// placeholders returns the arguments that a command's usage line names, before its flags.
func placeholders(cmd *cobra.Command) []string {
	arguments, _, _ := strings.Cut(cmd.Use, " --")
	return strings.Fields(arguments)[1:]
}

// usageArguments checks the number of arguments against the usage line, where [X] is optional and
// X... repeats.
func usageArguments(cmd *cobra.Command, args []string) error {
	least, most := 0, 0
	for _, name := range placeholders(cmd) {
		if !strings.HasPrefix(name, "[") {
			least++
		}
		if most++; strings.Contains(name, "...") {
			most = math.MaxInt32
		}
	}
	switch {
	case len(args) < least:
		return fmt.Errorf("too few arguments; the form is: %s", cmd.UseLine())
	case len(args) > most:
		return fmt.Errorf("too many arguments (put quotes around text with spaces); the form is: %s", cmd.UseLine())
	}
	return nil
}

// cardAction is the work of a verb about one card. args are those after the card.
type cardAction func(ctx context.Context, c *client.Client, card string, args []string) error

// cardVerb completes a command whose usage line begins with [CARD], which inside a run defaults to
// the run's card.
func (a *App) cardVerb(cmd *cobra.Command, run cardAction) *cobra.Command {
	return a.verb(cmd, func(ctx context.Context, c *client.Client, args []string) error {
		card, rest, err := a.takeCard(args, len(placeholders(cmd))-1)
		if err == nil && len(rest) < len(args) {
			// One of the arguments was the card, so one that is required may be missing.
			if usageErr := usageArguments(cmd, rest); usageErr != nil {
				err = fault.New(fault.Invalid, "%v", usageErr)
			}
		}
		if err != nil {
			return err
		}
		return run(ctx, c, card, rest)
	})
}

// takeCard splits the card from up to most arguments after it. Inside a run the first argument is
// the card only if it looks like one, or if there are too many for it not to be.
func (a *App) takeCard(args []string, most int) (card string, rest []string, err error) {
	own := a.env("BOARD_CARD")
	if len(args) > 0 && (own == "" || len(args) > most || isCardID(args[0])) {
		return args[0], args[1:], nil
	}
	if own == "" {
		return "", nil, fault.New(fault.Invalid, "name a card; it can be left out only inside a run, where BOARD_CARD is set")
	}
	return own, args, nil
}

func isCardID(text string) bool {
	digits, ok := strings.CutPrefix(strings.ToLower(text), "t_")
	return ok && strings.Trim(digits, "0123456789abcdef") == ""
}

// optionalArgument returns args[i], or nil if there are not that many.
func optionalArgument(args []string, i int) *string {
	if i >= len(args) {
		return nil
	}
	return &args[i]
}

// read returns a file's content, or standard input's for "-".
func (a *App) read(ctx context.Context, path string) ([]byte, error) {
	if path == "-" {
		if a.stdinRead {
			return nil, fault.New(fault.Invalid, "only one argument can be -, since standard input can be read once")
		}
		a.stdinRead = true
	}
	type result struct {
		content []byte
		err     error
	}
	// A read from a terminal or a pipe cannot be interrupted, so on Ctrl-C its goroutine is abandoned.
	done := make(chan result, 1)
	go func() {
		content, err := a.readBounded(path)
		done <- result{content, err}
	}()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case r := <-done:
		if pathErr, ok := errors.AsType[*fs.PathError](r.err); ok {
			return nil, fault.New(fault.Invalid, "cannot read %s: %v", inputName(path), pathErr.Err)
		}
		return r.content, r.err
	}
}

func (a *App) readBounded(path string) ([]byte, error) {
	in := a.In
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		in = file
	}
	content, err := io.ReadAll(io.LimitReader(in, maxInputBytes+1))
	if len(content) > maxInputBytes {
		return nil, fault.New(fault.TooLarge, "%s is over %d MiB", inputName(path), maxInputBytes>>20)
	}
	return content, err
}

func inputName(path string) string {
	if path == "-" {
		return "standard input"
	}
	return path
}

// longText resolves text that may be given as itself, as "-" for standard input, or as a file.
// It is nil if it was given in none of those ways.
func (a *App) longText(ctx context.Context, text *string, file string) (*string, error) {
	switch {
	case text != nil && file != "":
		return nil, fault.New(fault.Invalid, "give the text or a file, not both")
	case text != nil && *text == "-":
		file = "-"
	case file == "":
		return text, nil
	}
	content, err := a.read(ctx, file)
	return new(strings.TrimRight(plaintext.Text(content), "\n")), err
}

// requiredText is longText for the argument that a verb cannot do without.
func (a *App) requiredText(ctx context.Context, what string, text *string, file string) (string, error) {
	text, err := a.longText(ctx, text, file)
	if err == nil && text == nil {
		err = fault.New(fault.Invalid, "give %s as an argument, as - for standard input, or with --file", what)
	}
	return client.Value(text), err
}
