package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/client/connect"
	"agentboard/cmd/internal/notify"
	"agentboard/cmd/internal/serve/server"
	"agentboard/cmd/internal/work/fleet"
	"agentboard/store/fault"
)

func init() { register(groupConnect, upVerb) }

func upVerb(a *App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "up [FILE]",
		Short: "Run your agents, and the server too if there is none",
		Long: `Run each agent in board.yaml. With no such file, run each coding agent that is installed.

It connects as other verbs do. With no board configured or running, it starts the server too.
It adds the agents that the board lacks, and makes their tokens.

The first Ctrl-C stops claiming, and lets the runs finish. The second releases their cards.`,
		Example: "  board up\n  board up fleet/board.yaml",
		Args:    usageArguments,
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		signals := make(chan os.Signal, 2)
		signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
		defer signal.Stop(signals)
		f := fleet.Fleet{Environ: os.Environ(), Say: a.journal()}
		if f.File, err = fleet.Load(client.Value(optionalArgument(args, 0))); err != nil {
			return err
		}
		if err := f.File.CheckSandbox(f.Say); err != nil {
			return err
		}
		n := &notify.Notifier{Say: f.Say}
		if n.Receivers, err = notify.OpenAll(f.File.Notify, a.env); err != nil {
			return err
		}
		var serverFailed <-chan error
		if connect.NeedsLocalServer(cmd.Context(), a.LookupEnv) {
			s, startErr := server.StartWithin(cmd)
			if startErr != nil {
				return startErr
			}
			defer func() { err = errors.Join(err, s.Close()) }()
			serverFailed = s.Failed()
		}
		if f.Board, f.Token, err = a.connectFleet(); err != nil {
			return err
		}
		defer f.Board.Close()
		lanes, err := f.Prepare(cmd.Context())
		if err != nil {
			return err
		}
		defer a.startNotifier(cmd.Context(), n, f)()
		fmt.Fprintf(a.Out, "Give it work, from another terminal or the page:\n\n  board create \"Say what is in this folder\" --to %s\n\n", lanes[0].Member)
		return runUntilSignalled(cmd.Context(), f, lanes, signals, serverFailed)
	}
	return cmd
}

// startNotifier sends the file's notifications until stop is called. If it fails, the agents keep working.
func (a *App) startNotifier(ctx context.Context, n *notify.Notifier, f fleet.Fleet) (stop func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var sending sync.WaitGroup
	n.Board = f.Board
	if len(n.Receivers) > 0 {
		sending.Go(func() {
			err := a.locate(ctx, n)
			if err == nil {
				err = n.Run(ctx)
			}
			if err != nil && ctx.Err() == nil {
				f.Say("No notifications are sent from here: %v", err)
			}
		})
	}
	return func() {
		cancel()
		sending.Wait()
	}
}

// connectFleet also takes BOARD_URL alone, for a machine whose agents each have a token of their own.
func (a *App) connectFleet() (*client.Client, string, error) {
	target, err := connect.Choose(connect.Options{LookupEnv: a.LookupEnv})
	if address := a.env("BOARD_URL"); address != "" && a.env("BOARD_TOKEN") == "" {
		target.URL, err = connect.CheckURL(address)
	}
	if err == nil && target.URL == "" {
		err = fault.New(fault.Invalid, "agents need a server, because they never get a database URL; unset SB_ORG_DB_URL, or set BOARD_URL and BOARD_TOKEN")
	}
	if err != nil {
		return nil, "", err
	}
	return client.New(target.URL, target.Token).WithRetry(client.DefaultRetry, nil), target.Token, nil
}

// runUntilSignalled drains the lanes at the first Ctrl-C, and stops them at the second or at a request to terminate.
func runUntilSignalled(ctx context.Context, f fleet.Fleet, lanes []fleet.Lane, signals <-chan os.Signal, serverFailed <-chan error) error {
	working, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	drain, ended := make(chan struct{}), make(chan error)
	go func() { ended <- fleet.Run(working, lanes, drain) }()
	for draining := false; ; draining = true {
		select {
		case err := <-ended:
			return err
		case err := <-serverFailed:
			stop()
			return errors.Join(err, <-ended)
		case got := <-signals:
			if draining || got != os.Interrupt {
				f.Say("Stopping, and releasing the open cards.")
				stop()
				return <-ended
			}
			f.Say("Claiming no more, and waiting for the open runs. Press Ctrl-C again to release them.")
			close(drain)
		}
	}
}

// journal returns a function that writes one dated line to standard error, from any goroutine.
func (a *App) journal() func(format string, args ...any) {
	var speaking sync.Mutex
	return func(format string, args ...any) {
		speaking.Lock()
		defer speaking.Unlock()
		a.note(time.Now().Format(time.DateTime)+" "+format, args...)
	}
}
