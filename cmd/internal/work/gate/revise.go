package gate

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/work/workspace"
	"agentboard/store/fault"
)

// Follower keeps the open changes of a repo in step with their branches and with the base, with no agent run.
type Follower struct {
	Gate  *Gate
	Board *client.Client

	// tried has, for each change that waits for the base, the base and head that this process last checked it with.
	tried map[string]string
}

// Follow takes in what people have committed to the branches of some changes, and checks again those that wait for the
// base. The changes must have been read before it is called. Trouble with one holds up no other.
func (f *Follower) Follow(ctx context.Context, changes []client.ChangeRef) error {
	repo := f.Gate.Repo()
	base, err := repo.Sync(ctx)
	if err != nil {
		return err
	}
	branches, err := repo.AllPushed(ctx)
	if err != nil {
		return err
	}
	tried := map[string]string{}
	for _, change := range changes {
		var trouble error
		switch card, pushed := change.Card.Id, branches[change.Card.Id]; {
		case pushed != "" && pushed != change.Head:
			trouble = f.takeCommits(ctx, change, pushed, base)
		case change.State == client.ChangeStateWaiting:
			if f.tried[card] != base+change.Head {
				change.Head, trouble = f.checkAgain(ctx, change, pushed, base)
			}
			if trouble == nil {
				tried[card] = base + change.Head
			}
		}
		if trouble != nil && !fault.Is(trouble, fault.Conflict) && !errors.Is(trouble, workspace.ErrMoved) { // Those are seen at the next look.
			err = errors.Join(err, fmt.Errorf("%s: %w", change.Card.Id, trouble))
		}
	}
	f.tried = tried
	return err
}

func (f *Follower) takeCommits(ctx context.Context, change client.ChangeRef, pushed, base string) error {
	repo := f.Gate.Repo()
	if repo.Store.Contains(ctx, base, pushed) && change.State != client.ChangeStateReview && change.State != client.ChangeStateWaiting {
		return nil // It has been merged by hand, which the lander will see.
	}
	who, err := repo.Store.Run(ctx, "log", "--max-count=1", "--format=%cn", pushed)
	if err != nil {
		return err
	}
	note := fmt.Sprintf("Its branch has moved to %.12s, a commit of %s's, which is now the change.", pushed, who)
	f.Gate.Say("%s: %s", change.Card.Id, note)
	return f.revise(ctx, change, repo.BaseOf(ctx, pushed, change.Base, base), pushed, note, nil)
}

// checkAgain brings the base into a change, and returns its head as it then is.
func (f *Follower) checkAgain(ctx context.Context, change client.ChangeRef, pushed, base string) (head string, err error) {
	repo, note := f.Gate.Repo(), "It was checked again, with no agent run."
	if landed, _ := f.Gate.Landed(ctx, change.Card.Id, change, base); landed != "" { // It is only for the note.
		note = fmt.Sprintf("It had landed already, in the commit %.12s.", landed)
	}
	if base == change.Base {
		return change.Head, f.revise(ctx, change, base, change.Head, note, nil)
	}
	tree, conflicts, err := repo.Replay(ctx, base, change.Base, change.Head)
	if err != nil {
		return "", err
	} else if len(conflicts) > 0 {
		conflict := Results{{Name: "merge with " + f.Gate.Base, Output: "It conflicts in:\n" + strings.Join(conflicts, "\n")}}
		return change.Head, f.revise(ctx, change, change.Base, change.Head, "The base has moved.", conflict)
	}
	bridge, err := workspace.Bridge(ctx, repo.Store, change.Base, base)
	if err != nil {
		return "", err
	}
	if head, err = repo.Store.NewCommit(ctx, tree, "Bring "+change.Card.Id+" up to date", change.Head, bridge); err != nil {
		return "", err
	}
	// The checks come first, so that the branch and the board disagree only for a moment.
	results, err := f.Gate.Judge(ctx, head, base, false, Progress{})
	if err == nil {
		err = repo.PushBranch(ctx, change.Card.Id, pushed, head)
	}
	if err != nil {
		return "", err
	}
	return head, f.revise(ctx, change, base, head, note, results)
}

// revise replaces a change with the difference between two commits. With no results, it runs the checks.
func (f *Follower) revise(ctx context.Context, change client.ChangeRef, base, head, note string, results Results) error {
	now, err := f.Gate.describe(ctx, base, head, change)
	if err == nil && results == nil && *now.FileCount > 0 {
		results, err = f.Gate.Judge(ctx, head, base, false, Progress{})
		if err != nil && ctx.Err() == nil && !errors.As(err, new(workspace.RepoError)) { // The commit itself is at fault.
			results, err = Results{{Name: "checkout", Output: err.Error()}}, nil
		}
	}
	if err == nil {
		err = f.Gate.uploadImages(ctx, f.Board, now)
	}
	if err != nil {
		return err
	}
	_, err = client.ChangeRevise(ctx, f.Board, client.ChangeReviseInput{
		Card: change.Card.Id, ExpectedHead: change.Head, Note: new(strings.TrimSpace(note + " " + client.Value(now.Note))),
		Base: now.Base, Head: now.Head, Commits: now.Commits, Files: now.Files, FileCount: now.FileCount, Patch: now.Patch,
		RoundPatch: now.RoundPatch, RoundFiles: now.RoundFiles, NeedsPerson: now.NeedsPerson, Checks: results,
	})
	return err
}
