package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/work/workspace"
	"agentboard/store/fault"
)

// Follower keeps the open changes of a repo in step with their branches, their stacks and the base, with no agent run.
type Follower struct {
	Gate  *Gate
	Board *client.Client

	// tried has, for each change that waits for the base, what this process last checked it with.
	tried map[string]attempt
}

type attempt struct {
	base, head string
	// preflight is another whenever the repo has been in trouble since.
	preflight <-chan struct{}
}

// Follow takes in what people have committed to the branches of some changes, restacks those that are outdated, and checks
// again those that wait for the base. The changes must have been read before it is called. Trouble with one holds up no other.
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
	_, preflight := f.Gate.Ready()
	tried, restacking := map[string]attempt{}, false
	lowestFirst := func(a, b client.ChangeRef) int { return len(a.StandsOn) - len(b.StandsOn) }
	for _, change := range slices.SortedStableFunc(slices.Values(changes), lowestFirst) {
		var trouble error
		switch card, pushed := change.Card.Id, branches[change.Card.Id]; {
		case pushed != "" && pushed != change.Head:
			trouble = f.takeCommits(ctx, change, pushed, base)
		case change.State == client.ChangeStateWaiting:
			if f.tried[card] != (attempt{base, change.Head, preflight}) || change.Outdated {
				change.Head, trouble = f.checkAgain(ctx, change, base)
			}
			if trouble == nil {
				tried[card] = attempt{base, change.Head, preflight}
			}
		case change.Outdated || restacking && len(change.StandsOn) > 0: // Restacking one makes those above it outdated.
			restacking, trouble = true, f.restack(ctx, card)
		}
		// These are seen at the next look.
		if trouble != nil && !fault.Is(trouble, fault.Conflict) && !errors.Is(trouble, workspace.ErrMoved) && !errors.Is(trouble, ErrStackUnready) {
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
	own := repo.BaseOf(ctx, change.Card.Id, pushed, change.Base, base)
	// A floor does not follow a merge of the base by itself, and what that brought is not the card's work.
	if shared := repo.Store.MergeBase(ctx, pushed, base); shared != "" && !repo.Store.Contains(ctx, own, shared) {
		if _, err := f.bringUpToDate(ctx, change, own, pushed, note); !errors.Is(err, ErrStackUnready) {
			return err
		}
	}
	return f.revise(ctx, change, own, pushed, note, nil)
}

// checkAgain returns the change's head as it then is.
func (f *Follower) checkAgain(ctx context.Context, change client.ChangeRef, base string) (head string, err error) {
	note := "It was checked again, with no agent run."
	if landed, _ := f.Gate.Landed(ctx, change.Card.Id, change, base); landed != "" { // It is only for the note.
		note = fmt.Sprintf("It had landed already, in the commit %.12s.", landed)
	}
	return f.bringUpToDate(ctx, change, change.Base, change.Head, note)
}

func (f *Follower) restack(ctx context.Context, card string) error {
	known, err := client.CardChanges(ctx, f.Board, card)
	if err != nil {
		return err
	}
	change := client.Value(known.Card.Change)
	if change.Outdated && known.Card.Status == client.CardStatusReview && change.State != client.ChangeStateLanding {
		_, err = f.bringUpToDate(ctx, change, change.Base, change.Head, "It was brought up to date with the changes below it, with no agent run.")
	}
	return err
}

// bringUpToDate replaces a change with the difference between two commits, moved to what the card must now be built on.
// It returns the new head.
func (f *Follower) bringUpToDate(ctx context.Context, change client.ChangeRef, from, head, note string) (string, error) {
	repo, card := f.Gate.Repo(), change.Card.Id
	known, err := client.CardChanges(ctx, f.Board, card)
	if err != nil {
		return "", err
	}
	base, err := repo.Sync(ctx)
	if err != nil {
		return "", err
	}
	pushed := repo.Pushed(ctx, card)
	if pushed != "" && pushed != head {
		return "", workspace.ErrMoved
	}
	floor, err := f.Gate.floor(ctx, f.Board, *known.Card, base)
	if err != nil {
		return "", err
	}
	base, bridge, err := repo.MoveBase(ctx, card, from, floor.commit)
	if err != nil {
		return "", err
	}
	tree, conflicts, err := repo.Replay(ctx, base, from, head)
	if err != nil {
		return "", err
	}
	if slices.ContainsFunc(floor.loose, func(commit string) bool { return !repo.Store.Contains(ctx, head, commit) }) {
		conflicts = append(conflicts, "the work of the cards that it depends on")
	}
	if len(conflicts) > 0 {
		conflict := Results{{Name: "merge with " + f.Gate.Base, Output: "It conflicts in:\n" + strings.Join(conflicts, "\n")}}
		return head, f.revise(ctx, change, from, head, "What it is built on has moved.", conflict)
	} else if base == from {
		return head, f.revise(ctx, change, base, head, note, nil)
	}
	moved, err := repo.Store.NewCommit(ctx, tree, "Bring "+card+" up to date", head, bridge)
	if err != nil {
		return "", err
	}
	// The checks come first, so that the branch and the board disagree only for a moment.
	revision, err := f.examine(ctx, change, base, moved, note, nil)
	if err == nil {
		err = repo.PushBranch(ctx, card, pushed, moved)
	}
	if errors.As(err, new(workspace.RefusedError)) && repo.Remote != "" { // A person's own repository refuses only while they are at work there.
		return head, f.revise(ctx, change, from, head, "What it is built on has moved.", Results{{Name: "push", Output: err.Error()}})
	} else if err == nil {
		_, err = client.ChangeRevise(ctx, f.Board, revision)
	}
	return moved, err
}

// revise replaces a change with the difference between two commits. With no results, it runs the checks.
func (f *Follower) revise(ctx context.Context, change client.ChangeRef, base, head, note string, results Results) error {
	revision, err := f.examine(ctx, change, base, head, note, results)
	if err == nil {
		_, err = client.ChangeRevise(ctx, f.Board, revision)
	}
	return err
}

// examine works out what revise tells the board.
func (f *Follower) examine(ctx context.Context, change client.ChangeRef, base, head, note string, results Results) (client.ChangeReviseInput, error) {
	now, err := f.Gate.describe(ctx, change.Card.Id, base, head, change)
	if now.Checks = results; err == nil && results == nil && *now.FileCount > 0 {
		err = f.Gate.judgeChange(ctx, &now, false, Progress{})
		if err != nil && ctx.Err() == nil && !errors.As(err, new(workspace.RepoError)) { // The commit itself is at fault.
			now.Checks, err = Results{{Name: "checkout", Output: err.Error()}}, nil
		}
	}
	sameDiff := false
	// A host may merge the base into a pull request's branch.
	if err == nil && (len(change.StandsOn)+len(now.StandsOn) > 0 || change.State == client.ChangeStatePullRequest) {
		sameDiff, err = f.Gate.keepsDiff(ctx, change, now.Base, head)
	}
	if err == nil {
		err = f.Gate.uploadImages(ctx, f.Board, now)
	}
	return client.ChangeReviseInput{
		Card: change.Card.Id, ExpectedHead: change.Head, Note: new(strings.TrimSpace(note + " " + client.Value(now.Note))),
		Base: now.Base, Head: now.Head, Commits: now.Commits, Files: now.Files, FileCount: now.FileCount, Patch: now.Patch,
		RoundPatch: now.RoundPatch, RoundFiles: now.RoundFiles, NeedsPerson: now.NeedsPerson, Checks: now.Checks,
		StandsOn: now.StandsOn, PassesOnlyWithOwn: now.PassesOnlyWithOwn, SameDiff: &sameDiff,
	}, err
}
