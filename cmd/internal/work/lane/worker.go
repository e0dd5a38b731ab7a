package lane

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/client/connect"
	"agentboard/cmd/internal/client/datadir"
	"agentboard/cmd/internal/work/sandbox"
	"agentboard/cmd/internal/work/sandbox/keeper"
)

// lockPoll is how often a worker that waits for its card's last one looks again.
const lockPoll = 100 * time.Millisecond

// launch is what each process of a run starts with.
type launch struct {
	*run
	env map[string]string
	// dir is the working folder, and site is set if that is the card's own.
	dir, brief string
	site       *sandbox.Site
	// cardLock keeps a second worker off the card on this machine.
	cardLock *os.File
}

// worker is a running process, which must be stopped and then closed.
type worker struct {
	*keeper.Process
	confined sandbox.Confined
}

// perform does the run's work, and returns when no process of it is left. The end of ctx stops it.
func (r *run) perform(ctx context.Context) *verdict {
	env, found, err := r.environment(r.won.Run.Agent.Name)
	if err != nil {
		return r.cannotStart(err)
	}
	maps.Copy(env, r.variables())
	r.output.secrets = found.with(r.won.RunToken)
	if *r.Breaker || r.driver != nil {
		if _, err := r.findProgram(env); err != nil {
			return r.cannotStart(err)
		}
	}
	lock, err := r.lockCard(ctx)
	if err != nil {
		return r.cannotStart(err)
	}
	defer func() { _ = errors.Join(os.Remove(lock.Name()), lock.Close()) }() // A lock that is left is taken over.

	l := launch{run: r, env: env, dir: r.Dir, brief: r.won.Context, cardLock: lock}
	if r.driver != nil || r.sandboxed {
		ensureIdentity(ctx, r.Dir, r.won.Run.Agent.Name, env)
		env["PATH"] += string(filepath.ListSeparator) + filepath.Dir(r.self)
	}
	return l.inItsFolder(ctx)
}

func (l launch) doWork(ctx context.Context) *verdict {
	if l.driver != nil {
		return l.converse(ctx)
	}
	return l.runCommand(ctx)
}

// cannotStart stops the agent, whose every card would meet the same. A plain lane with no breaker blocks the card.
func (r *run) cannotStart(cause error) *verdict {
	if *r.Breaker || r.driver != nil {
		return troubled(client.TroubleProgram, fmt.Sprintf("The worker could not be started on %s: %v.", client.Value(r.Claim.Host), cause))
	}
	return &verdict{outcome: client.RunOutcomeFailed, text: cause.Error() + ", then unblock this card", fatal: true}
}

// lockCard waits until the card's last worker on this machine has gone, whichever lane started it.
func (r *run) lockCard(ctx context.Context) (*os.File, error) {
	for said := false; ; said = true {
		if lock, err := r.tryCardLock(r.won.Card.Id); lock != nil || err != nil {
			return lock, err
		}
		if !said {
			r.say("Waiting for the card's last worker to end.")
		}
		if err := client.Sleep(ctx, lockPoll); err != nil {
			return nil, err
		}
	}
}

// tryCardLock returns nil if another has the lock.
func (l *lane) tryCardLock(card string) (*os.File, error) {
	lock, err := os.OpenFile(filepath.Join(l.state, filepath.Base(card)+".lock"), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	err = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if err == nil && sandbox.StillAtItsPath(lock) {
		return lock, nil
	}
	_ = lock.Close() // Nothing was written.
	if err != nil && !errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, fmt.Errorf("lock %s: %w", lock.Name(), err)
	}
	return nil, nil //nolint:nilnil // It is taken.
}

// start starts a command with the worker's environment and these further variables.
func (l launch) start(args []string, variables map[string]string) (*worker, error) {
	env, w := maps.Clone(l.env), &worker{}
	maps.Copy(env, variables)
	command, box := keeper.Command{Args: args, Dir: l.dir}, l.box()
	if l.site != nil {
		box.Writable, box.ReadOnly = absolute(l.Writable), absolute(l.ReadOnly)
		l.site.Fit(&box, env)
		maps.Copy(env, identity(l.won.Run.Agent.Name))
	}
	if l.outbox != "" {
		box.Writable = append(box.Writable, filepath.Dir(l.outbox))
	}
	if l.sandboxed {
		confined, err := box.Confine(args, env)
		if err != nil {
			return nil, err
		}
		w.confined, command.Args, command.Wrappers = *confined, confined.Args, sandbox.Wrappers
	}
	command.Env, command.Locks = listed(env), append([]*os.File{l.cardLock}, w.confined.Locks...)
	var err error
	if w.Process, err = keeper.Start(command); err != nil {
		w.confined.Release()
		return nil, err
	}
	l.output.Alive()
	return w, nil
}

func (w *worker) Close() {
	w.Process.Close()
	w.confined.Release()
}

// ownSecrets are the files through which a process could act as the lane, its operator or another agent.
func (l *lane) ownSecrets() []string {
	hidden := slices.Concat(l.Hidden, datadir.Candidates(), []string{l.state, l.EnvFile, l.EnvDir})
	if login, err := connect.LoginFile(); err == nil {
		_ = os.MkdirAll(filepath.Dir(login), 0o700) // So that a login saved during the run is hidden too.
		hidden = append(hidden, filepath.Dir(login))
	}
	return l.lessWorkingFolder(absolute(hidden))
}

func (l launch) box() sandbox.Box {
	if !l.sandboxed {
		return sandbox.Box{}
	}
	program, _ := l.findProgram(l.env) // If it is missing, the worker's output will say so.
	programs := filepath.Join(l.state, "programs")
	return sandbox.Box{
		Dir: l.Dir, State: filepath.Join(programs, filepath.Base(l.won.Run.Agent.Name)), Scratch: programs,
		Writable: absolute(slices.Concat(l.Writable, l.repository.folders)),
		ReadOnly: absolute(slices.Concat(l.ReadOnly, l.repository.settings, []string{l.self, filepath.Join(l.Dir, "board.yaml")})),
		Hidden:   l.ownSecrets(),
		Needed:   append(filepath.SplitList(l.env["PATH"]), program, l.self, l.Dir),
	}
}

// lessWorkingFolder hides only the env files of a working folder that is also where they are kept.
func (l *lane) lessWorkingFolder(hidden []string) []string {
	if slices.Contains(hidden, l.Dir) && !slices.Contains(datadir.Candidates(), l.Dir) {
		hidden = slices.DeleteFunc(hidden, func(path string) bool { return path == l.Dir })
		files, _ := fs.Glob(os.DirFS(l.Dir), "*.env") // The pattern is well formed.
		for _, name := range files {
			hidden = append(hidden, filepath.Join(l.Dir, name))
		}
	}
	return hidden
}

// absolute drops the paths that are empty.
func absolute(paths []string) (all []string) {
	for _, path := range paths {
		if full, err := filepath.Abs(path); err == nil && path != "" {
			all = append(all, full)
		}
	}
	return all
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
