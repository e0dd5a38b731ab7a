package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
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
It adds the agents that the board lacks, and makes their tokens. It follows changes to the file, but what
runs with no sandbox, lets a worker reach more or raises a cap waits for a restart.

The first Ctrl-C stops claiming, and lets the runs finish. The second releases their cards.`,
		Example: "  board up\n  board up fleet/board.yaml",
		Args:    usageArguments,
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		signals := make(chan os.Signal, 2)
		signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
		defer signal.Stop(signals)
		f := fleet.Fleet{Environ: os.Environ(), Getenv: a.env, Say: a.journal()}
		if f.File, err = fleet.Load(client.Value(optionalArgument(args, 0))); err != nil {
			return err
		}
		if err := f.File.CheckSandbox(f.Say); err != nil {
			return err
		}
		receivers, err := notify.OpenAll(f.File.Notify, f.Getenv)
		if err != nil {
			return err
		}
		p := upProcess{say: f.Say, signals: signals}
		if connect.NeedsLocalServer(cmd.Context(), a.LookupEnv) {
			if p.server, err = server.StartWithin(cmd); err != nil {
				return err
			}
			defer func() { err = errors.Join(err, p.server.Close()) }()
			p.serverFailed = p.server.Failed()
		}
		if f.Board, f.Token, err = a.connectFleet(); err != nil {
			return err
		}
		defer f.Board.Close()
		f.Notify = a.notifier(f)
		crew, err := f.Prepare(cmd.Context())
		if err != nil {
			return err
		}
		fmt.Fprintf(a.Out, "Give it work, from another terminal or the page:\n\n  board create \"Say what is in this folder\" --to %s\n\n", crew.FirstMember())
		ctx := context.WithoutCancel(cmd.Context())
		err = p.runUntilSignalled(ctx, func(ctx context.Context, drain <-chan struct{}) error { return crew.Run(ctx, receivers, drain) })
		p.serveOthers(ctx)
		return err
	}
	return cmd
}

// notifier sends a fleet's notifications. If it fails, the agents keep working.
func (a *App) notifier(f fleet.Fleet) func(context.Context, []*notify.Receiver) {
	return func(ctx context.Context, receivers []*notify.Receiver) {
		n := &notify.Notifier{Board: f.Board, Receivers: receivers, Say: f.Say}
		err := a.locate(ctx, n)
		if err == nil {
			err = n.Run(ctx)
		}
		if err != nil && ctx.Err() == nil {
			f.Say("No notifications are sent from here: %v", err)
		}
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

// upProcess is what decides when `board up` ends.
type upProcess struct {
	say     func(format string, args ...any)
	signals <-chan os.Signal
	// server is nil unless this process has started it.
	server       *server.Server
	serverFailed <-chan error
	// stopping says that it must end without waiting for anyone.
	stopping bool
}

// runUntilSignalled drains the lanes at the first Ctrl-C, and stops them at the second or at a request to terminate.
func (p *upProcess) runUntilSignalled(ctx context.Context, run func(ctx context.Context, drain <-chan struct{}) error) error {
	working, stop := context.WithCancel(ctx)
	defer stop()
	drain, ended := make(chan struct{}), make(chan error)
	go func() { ended <- run(working, drain) }()
	for draining := false; ; draining = true {
		select {
		case err := <-ended:
			return err
		case err := <-p.serverFailed:
			p.stopping = true
			stop()
			return errors.Join(err, <-ended)
		case got := <-p.signals:
			if p.stopping = draining || got != os.Interrupt; p.stopping {
				p.say("Stopping, and releasing the open cards.")
				stop()
				return <-ended
			}
			p.say("Claiming no more, and waiting for the open runs. Press Ctrl-C again to release them.")
			close(drain)
		}
	}
}

// serveOthers keeps the server running while other processes' lanes use it, unless this one is told to stop. Its own
// lanes must have ended.
func (p *upProcess) serveOthers(ctx context.Context) {
	const effect = "Those lanes wait until a server runs again. If that takes longer than their lease, their workers are stopped and the work is kept."
	if p.server == nil {
		return
	}
	others := p.otherLanes(ctx)
	if others != "" && !p.stopping {
		p.say("Another `board up` or lane uses this server, for %s, so it runs until that has ended. Press Ctrl-C to stop it now. %s", others, effect)
	}
	for others != "" && !p.stopping {
		others = p.otherLanes(ctx)
		p.stopping = len(p.signals)+len(p.serverFailed) > 0
	}
	if others != "" {
		p.say("Stopping the server, which another `board up` or lane uses, for %s. %s", others, effect)
	}
}

// otherLanes names the agents whose lanes use the server. It looks twice, since a lane is not seen between two claims.
func (p *upProcess) otherLanes(ctx context.Context) string {
	var names []string
	for try := 0; try < 2 && len(names) == 0; try++ {
		time.Sleep(250 * time.Millisecond) // By then the server has seen this process's own claims end.
		names, _ = p.server.LaneUsers(ctx) // A server that cannot tell serves nobody.
	}
	return strings.Join(names, ", ")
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
