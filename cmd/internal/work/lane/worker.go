package lane

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/work/driver"
	"agentboard/cmd/internal/work/sandbox"
	"agentboard/cmd/internal/work/sandbox/network"
	"agentboard/cmd/internal/work/workspace"
)

// launch is what each process of a run starts with.
type launch struct {
	*run
	workerEnv
	// dir is the real path of the working folder, and site is set if that is the card's own.
	dir, brief string
	site       *sandbox.Site
	// cardLock keeps a second worker off the card on this machine.
	cardLock *os.File
}

// perform does the run's work, and returns when no process of it is left. The end of ctx stops it.
func (r *run) perform(ctx context.Context) *verdict {
	own, err := r.environment(r.won.Run.Agent.Name)
	if err != nil {
		return r.cannotStart(err)
	}
	own.secretVariables["BOARD_TOKEN"] = r.won.RunToken
	if repo := r.repoNamed(r.won.Card.Repo); repo != nil {
		included, _ := repo.IncludedSecrets(ctx) // If this fails, making the workspace fails too, and reports it.
		own.secrets = own.secrets.WithAll(included)
	}
	r.output.secrets = own.secrets.With(r.won.RunToken)
	if *r.Breaker || r.driver != nil {
		if _, err := r.findProgram(own.env); err != nil {
			return r.cannotStart(err)
		}
	}
	lock, err := r.lockCard(ctx)
	if err != nil {
		return r.cannotStart(err)
	}
	defer workspace.Unlock(lock)

	return launch{run: r, workerEnv: own, dir: r.Dir, brief: r.won.Context, cardLock: lock}.inItsFolder(ctx)
}

func (l launch) doWork(ctx context.Context) *verdict {
	if l.driver != nil {
		return l.withinTokenBudget(ctx, l.converse)
	}
	return l.withinTokenBudget(ctx, l.runCommand)
}

// cannotStart stops the agent, since all its cards would fail in the same way. A plain lane with no breaker blocks the card.
func (r *run) cannotStart(cause error) *verdict {
	if *r.Breaker || r.driver != nil {
		return troubled(client.TroubleProgram, fmt.Sprintf("The worker could not be started on %s: %v.", client.Value(r.Claim.Host), cause))
	}
	return &verdict{outcome: client.RunOutcomeFailed, text: cause.Error() + ", then unblock this card", fatal: true}
}

// lockCard waits until the card's last worker on this machine has gone, whichever lane started it.
func (r *run) lockCard(ctx context.Context) (*os.File, error) {
	path := workspace.CardLock(r.state, r.won.Card.Id)
	if lock, err := workspace.TryLock(path); !errors.Is(err, workspace.ErrLocked) {
		return lock, err
	}
	r.say("Waiting for the card's last worker to end.")
	return workspace.Lock(ctx, path)
}

// prepare returns the box that the run's worker starts in.
func (l launch) prepare(ctx context.Context) sandbox.Box {
	box := l.box(ctx, l.won.Run.Agent.Name, l.workerEnv, l.site)
	maps.Copy(box.Env, l.variables())
	if l.outbox != "" {
		box.Writable = append(box.Writable, filepath.Dir(l.outbox))
	}
	box.Refused = func(host string) { l.remark(network.Advice("agent", []string{host})) }
	return box
}

// start starts the worker in its box, with these further variables.
func (l launch) start(box sandbox.Box, args []string, variables map[string]string) (*sandbox.Process, error) {
	box.Env = maps.Clone(box.Env)
	maps.Copy(box.Env, variables)
	w, err := box.Start(commandIn(box, args), l.cardLock)
	if err == nil {
		l.output.Alive()
	}
	return w, err
}

// finish closes a stopped worker, and lists in a comment the hosts that it was refused. A card gets each list only once.
func (l launch) finish(ctx context.Context, w *sandbox.Process) {
	w.Close()
	refused := w.RefusedHosts()
	if len(refused) == 0 {
		return
	}
	slices.Sort(refused)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	advice := network.Advice("agent", refused)
	l.say("%s", advice)
	key := fmt.Sprintf("refused-%.12x", sha256.Sum256([]byte(l.won.Card.Id+advice)))
	_, _ = client.CardComment(ctx, l.board, client.CardCommentInput{Card: l.won.Card.Id, Body: advice, IdempotencyKey: &key}) // The log has it too.
}

// remark puts a line of the lane's own in the run's log, while the worker goes on.
func (l launch) remark(text string) {
	if l.driver != nil {
		l.output.Step(driver.Step{Kind: driver.Note, Text: text})
	} else {
		l.output.read(strings.NewReader("["+text+"]\n"), false)
	}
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
