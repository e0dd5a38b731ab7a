package gate

import (
	"context"
	"errors"
	"fmt"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/work/workspace"
	"agentboard/store/fault"
)

// Usage is what a run has used, as far as it is known.
type Usage struct {
	Tokens  *int64
	Turns   *int
	CostUSD *float64
}

// Done notes that the worker has done its part, so that it does not run again if this run ends before its verdict.
func (w *Work) Done(ctx context.Context, result string) error {
	last := client.Value(w.job.Claim.Run.LastComment)
	if answer, err := client.LastComment(ctx, w.job.Board.WithRetry(0, nil), w.job.ID); err == nil && len(answer.Card.Comments.Nodes) > 0 {
		last = answer.Card.Comments.Nodes[0].Id
	}
	return w.space.SetHandedIn(context.WithoutCancel(ctx), &workspace.HandedIn{Asked: w.asked(last), Result: result})
}

// Result is what Done was given.
func (w *Work) Result() string { return client.Value(w.space.HandedIn()).Result }

// HandIn commits what the worker left, checks that commit, and closes the run with it. After an error the run is still open.
func (w *Work) HandIn(ctx context.Context, used Usage) error {
	change, err := w.finishUnderNewest(ctx)
	if objection, ok := errors.AsType[objectionError](err); ok {
		if err := w.space.SetHandedIn(ctx, &workspace.HandedIn{Asked: objection.key, Result: w.Result()}); err != nil {
			return err
		}
		_, err = client.ChangeObject(ctx, w.job.Board, client.ChangeObjectInput{Card: w.job.ID, Run: w.job.Claim.Run.Id, Key: objection.key, Text: objection.text})
		return err
	} else if _, ok := errors.AsType[workspace.WorkError](err); ok && ctx.Err() == nil {
		return errors.Join(err, w.space.SetHandedIn(ctx, nil))
	} else if err != nil {
		return err
	}
	change.Card, change.Run, change.Result = w.job.ID, w.job.Claim.Run.Id, client.Optional(w.Result())
	change.Tokens, change.Turns, change.CostUsd = used.Tokens, used.Turns, used.CostUSD
	if err := w.gate.uploadImages(ctx, w.job.Board, change); err != nil {
		return err
	}
	if _, err := client.ChangeSubmit(ctx, w.job.Board, change); fault.Is(err, fault.Invalid) && fault.From(err).Field == "checks" && w.awaitSuccessor(ctx) {
		return w.HandIn(ctx, used)
	} else if err != nil {
		return err
	}
	return w.space.SetHandedIn(context.WithoutCancel(ctx), nil)
}

func (w *Work) finish(ctx context.Context) (change client.ChangeSubmitInput, err error) {
	if w.landed != "" {
		change, err = w.gate.describe(ctx, w.job.ID, w.landed+"^", w.landed, client.ChangeRef{})
		change.LandedCommit = &w.landed
		return change, err
	}
	hooked := false
	head, err := w.push(ctx, func() (again bool, err error) {
		if err := w.space.CheckWhole(ctx); err != nil {
			return false, errors.Join(err, w.space.Warned(ctx))
		} else if hooked {
			return false, nil
		}
		if same, err := w.changesNothing(ctx); err != nil || same {
			return false, err
		}
		hooked = true
		return w.space.RunHooks(ctx)
	})
	if err != nil {
		return change, err
	}
	if change, err = w.gate.describe(ctx, w.job.ID, w.space.Base(), head, w.change); err != nil || *change.FileCount == 0 {
		return change, err
	}
	w.job.Note("Checking %.12s.", head)
	err = w.gate.judgeChange(ctx, &change, true, Progress{Note: w.job.Note, Live: w.job.Live})
	return change, err
}

// Publish saves unfinished work and pushes it, so that another machine can go on with it.
func (w *Work) Publish(ctx context.Context) error {
	_, err := w.push(ctx, func() (bool, error) { return false, nil })
	return err
}

// push saves the work, screens it and pushes it, and returns its head. Before the push it calls judge, which reports
// whether the work must be saved again.
func (w *Work) push(ctx context.Context, judge func() (again bool, err error)) (string, error) {
	const mostTries = 10
	repo := w.gate.Repo()
	for range mostTries {
		if _, err := repo.Sync(ctx); err != nil {
			return "", err
		}
		if err := w.space.Save(ctx); err != nil {
			return "", err
		}
		if err := w.screen(ctx); err != nil {
			return "", err
		}
		if again, err := judge(); err != nil {
			return "", err
		} else if again {
			continue
		}
		if same, err := w.changesNothing(ctx); err != nil || same && repo.Pushed(ctx, w.job.ID) == "" {
			return w.space.Head(), err
		}
		if err := w.pushBranch(ctx); !errors.Is(err, workspace.ErrMoved) {
			return w.space.Head(), err
		}
	}
	return "", fmt.Errorf("its branch in %s is never where a fetch has just found it", repo.Home())
}

func (w *Work) changesNothing(ctx context.Context) (bool, error) {
	return w.gate.Repo().Store.Is(ctx, "diff-tree", "--quiet", "--ignore-submodules=none", w.space.Base(), w.space.Head())
}

// pushBranch finds out whose trouble a refusal is. The remote may object to something that the worker has since taken
// out, to the work as it stands, or to every branch of Board's.
func (w *Work) pushBranch(ctx context.Context) error {
	err := w.space.Push(ctx)
	if !isRefusal(err) || w.gate.Remote == "" {
		return err
	}
	if err := w.space.Flatten(ctx, w.others); err != nil {
		return err
	}
	if err = w.space.Push(ctx); !isRefusal(err) {
		return err
	}
	if repo := w.gate.Repo(); repo.Pushed(ctx, w.job.ID) == "" {
		if empty := repo.PushBranch(ctx, w.job.ID, "", w.space.Base()); isRefusal(empty) {
			return workspace.RepoErrorf("%v", empty)
		}
		repo.DropBranch(ctx, w.job.ID, w.space.Base())
	}
	return workspace.WorkError(fmt.Sprintf("The work could not be pushed. %v", err))
}

func isRefusal(err error) bool {
	_, refused := errors.AsType[workspace.RefusedError](err)
	return refused
}
