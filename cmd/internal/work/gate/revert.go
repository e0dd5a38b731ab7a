package gate

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/work/workspace"
)

// revert makes and checks the change of a card that reverts others. What it cannot do counts as a failed check, so that
// an agent gets the card.
func (f *Follower) revert(ctx context.Context, card client.SteppedIn, change client.ChangeRef, base string) error {
	repo := f.Gate.Repo()
	answer, err := client.CardReverts(ctx, f.Board, card.Id)
	if err != nil {
		return err
	}
	undone := base
	for _, landing := range answer.Card.Reverts {
		var obstacle string
		if undone, obstacle, err = f.Gate.undo(ctx, landing, undone); err != nil {
			return err
		} else if obstacle != "" {
			return f.revise(ctx, change, base, base, "", Results{{Name: "revert", Output: obstacle}})
		}
	}
	if same, err := repo.Store.Is(ctx, "diff-tree", "--quiet", "--ignore-submodules=none", base, undone); err != nil {
		return err
	} else if same {
		return f.revise(ctx, change, base, base, "", nil)
	}
	head, err := repo.Store.NewCommit(ctx, undone, fmt.Sprintf("%s\n\n%s: %s", display.Line(card.Title), workspace.CardTrailer, card.Id), base)
	if err != nil {
		return err
	}
	// A lane that was cut off, or another one, may have made the same change.
	pushed := repo.Pushed(ctx, card.Id)
	if same, _ := repo.Store.Is(ctx, "diff-tree", "--quiet", pushed, head); same && repo.Store.Contains(ctx, pushed, base) { // With no branch it fails.
		head = pushed
	} else if head, err = workspace.Bridge(ctx, repo.Store, pushed, head); err != nil {
		return err
	}
	if err := repo.PushBranch(ctx, card.Id, pushed, head); isRefusal(err) {
		return f.revise(ctx, change, base, base, "", Results{{Name: "revert", Output: err.Error()}})
	} else if err != nil {
		return err
	}
	return f.revise(ctx, change, base, head, "", nil)
}

// undo returns a commit with the files of another, less one landing. If there can be none, it says why.
func (g *Gate) undo(ctx context.Context, landing client.RevertedLanding, onto string) (commit, obstacle string, err error) {
	repo := g.Repo()
	before, after, err := g.landedDiff(ctx, landing)
	if err != nil {
		return "", "", err
	} else if after == "" {
		return "", fmt.Sprintf("The commit %.12s is gone, or is not exactly the change of %s. Find that change in the history of %s.",
			landing.Commit, landing.Card.Id, g.Base), nil
	}
	tree, conflicts, err := repo.Replay(ctx, onto, after, before)
	if err != nil {
		return "", "", err
	} else if len(conflicts) > 0 {
		return "", fmt.Sprintf("Undoing %s conflicts with what has landed since, in:\n%s", landing.Card.Id, strings.Join(conflicts, "\n")), nil
	}
	commit, err = repo.Store.NewCommit(ctx, tree, "Undone", onto)
	return commit, "", err
}

// landedDiff finds two commits that differ by exactly one landing, or none. The commit that the board knows may be just
// the last of several, as when a host has rebased a pull request, or a later one, as when the branch was merged by hand.
func (g *Gate) landedDiff(ctx context.Context, landing client.RevertedLanding) (before, after string, err error) {
	store, change := g.Repo().Store, client.Value(landing.Card.Change)
	isLast := client.Value(change.LandedCommit) == landing.Commit
	hasCommits := store.Commit(ctx, change.Head) != "" && store.Commit(ctx, change.Base) != ""
	if parent := store.Commit(ctx, landing.Commit+"^"); parent != "" {
		own, err := g.landings(ctx, landing.Card.Id, landing.Commit, "^"+parent)
		if err != nil {
			return "", "", err
		}
		for _, commit := range own {
			if commit == landing.Commit {
				return parent, commit, nil
			}
		}
		files, err := changedFiles(ctx, store, parent, landing.Commit)
		isIt := isLast && slices.EqualFunc(files, change.Files, hasSameCounts)
		if isIt && hasCommits { // Another commit may have as many lines in the same files.
			tree, _, _ := g.Repo().Replay(ctx, parent, change.Base, change.Head) // After an error, the change's own commits are used.
			isIt, _ = store.Is(ctx, "diff-tree", "--quiet", "--ignore-submodules=none", tree, landing.Commit)
		}
		if err != nil || isIt {
			return parent, landing.Commit, err
		}
	}
	if isLast && hasCommits {
		return change.Base, change.Head, nil
	}
	return "", "", ctx.Err()
}

func hasSameCounts(one client.ChangedFileInput, other client.ChangedFile) bool {
	return one.Path == other.Path && one.Added == other.Added && one.Removed == other.Removed
}
