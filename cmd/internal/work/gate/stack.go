package gate

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/work/git"
	"agentboard/cmd/internal/work/workspace"
	"agentboard/store/fault"
)

// ErrStackUnready says that a card cannot be built on its stack for now. The board knows why, and makes it wait.
var ErrStackUnready = errors.New("a change below it in its stack is not ready to be built on")

// floor is what a card is built on.
type floor struct {
	// commit is the base, with the changes of the cards below if there are any.
	commit string
	cards  []string
	// loose are commits of kept changes that do not fit into it. Their cards are done, so this card's worker must merge them.
	loose []string
}

// floor applies the changes below a card to the base, as landing would. One that does not fit goes back to its author.
// The card must have been read before the base was fetched, so that the base has all that the board knew to have landed.
func (g *Gate) floor(ctx context.Context, board *client.Client, card client.CardInRepo, base string) (f floor, err error) {
	if card.Stack != nil && !card.Stack.Ready {
		return f, ErrStackUnready
	}
	repo, changes, commits := g.Repo(), []client.ChangeRef{}, []string{base}
	for _, lower := range client.Value(card.Stack).Below {
		if change := client.Value(lower.Change); change.FileCount > 0 {
			changes, commits = append(changes, change), append(commits, change.Base, change.Head)
		}
	}
	if len(changes) == 0 {
		return floor{commit: base}, nil
	}
	trees, err := repo.Store.Trees(ctx, commits)
	if err != nil {
		return f, err
	}
	var below []workspace.Below
	var heads []string
	tip := base
	for i, change := range changes {
		next, refusal, err := g.apply(ctx, change, tip, trees)
		if err != nil {
			return f, err
		}
		if refusal == "" {
			tip, heads = next, append(heads, change.Head)
		} else if change.State == client.ChangeStateKept {
			commit, err := g.looseCommit(ctx, client.Value(card.Change), change)
			if err != nil {
				return f, err
			}
			f.loose = append(f.loose, commit)
			continue
		} else if landed, err := g.Landed(ctx, change.Card.Id, change, base); err != nil {
			return f, err
		} else if landed == "" {
			return f, g.sendBackMisfit(ctx, board, card.Id, change, changes[:i], refusal)
		}
		f.cards, below = append(f.cards, change.Card.Id), append(below, workspace.Below{Card: change.Card.Id, Head: change.Head})
	}
	if card.Change != nil {
		if heads, err = g.withoutOwnCommits(ctx, card.Id, heads); err != nil {
			return f, err
		}
	}
	f.commit, err = repo.NewFloor(ctx, card.Id, tip, below, append([]string{base}, heads...)...)
	return f, err
}

// withoutOwnCommits leaves out the heads that were once built on a card. A floor that descended from one would have the
// card's commits and not their work, so merging it would take that work out.
func (g *Gate) withoutOwnCommits(ctx context.Context, card string, heads []string) (others []string, err error) {
	for _, head := range heads {
		below, err := g.Repo().EverBelow(ctx, head)
		if err != nil {
			return nil, err
		} else if !slices.Contains(below, card) {
			others = append(others, head)
		}
	}
	return others, nil
}

// apply returns a commit with the files of another and a change's diff, or else what is wrong with the change. It adds
// that commit to the trees, which spare most of a chain any merging.
func (g *Gate) apply(ctx context.Context, change client.ChangeRef, onto string, trees map[string]string) (commit, refusal string, err error) {
	switch {
	case trees[change.Head] == "" || trees[change.Base] == "":
		return "", fmt.Sprintf("Its commit %s is no longer on the branch %s.", change.Head, change.Branch), nil
	case trees[change.Base] == trees[onto]:
		return change.Head, "", nil
	}
	tree, conflicts, err := g.Repo().Replay(ctx, onto, change.Base, change.Head)
	if err != nil || len(conflicts) > 0 {
		return "", "It conflicts with newer work in:\n" + strings.Join(conflicts, "\n"), err
	}
	commit, err = g.Repo().Store.NewCommit(ctx, tree, "Applied", onto)
	trees[commit] = tree
	return commit, "", err
}

// looseCommit is what to merge, to get a kept change's work. If that was in the card's floor, its head is in the history
// already, and so the work needs a new commit.
func (g *Gate) looseCommit(ctx context.Context, own, kept client.ChangeRef) (string, error) {
	switch store := g.Repo().Store; {
	case store.Commit(ctx, kept.Head) == "":
		return "", workspace.WorkError(fmt.Sprintf("The commit %s of %s is not on its branch.", kept.Head, kept.Card.Id))
	case slices.ContainsFunc(own.StandsOn, func(b client.ChangeBelow) bool { return b.CardId == kept.Card.Id }):
		return store.NewCommit(ctx, kept.Head, "Bring back the work of "+kept.Card.Id, kept.Base)
	}
	return kept.Head, nil
}

// sendBackMisfit has a change's author resolve its conflict with the base, or with earlier changes to the same files.
func (g *Gate) sendBackMisfit(ctx context.Context, board *client.Client, upper string, change client.ChangeRef, earlier []client.ChangeRef, refusal string) error {
	store := g.Repo().Store
	own, _ := store.Diff(ctx, "diff-tree", change.Base, change.Head) // A commit that is gone shares no file, here and below.
	paths := screening{files: own}.paths()
	input := client.ChangeConflictInput{Card: change.Card.Id, Head: change.Head, Text: fmt.Sprintf("%s cannot be built on it. %s", upper, refusal)}
	for _, other := range earlier {
		if theirs, _ := store.Diff(ctx, "diff-tree", other.Base, other.Head); slices.ContainsFunc(theirs, func(e git.Entry) bool { return slices.Contains(paths, e.Path) }) {
			input.Others = append(input.Others, other.Card.Id)
		}
	}
	if _, err := client.ChangeConflict(ctx, board, input); err == nil {
		g.Say("%s goes back to its author, since %s cannot be built on it.", change.Card.Id, upper)
	} else if !fault.Is(err, fault.Conflict) { // Then it has changed meanwhile.
		return err
	}
	return ErrStackUnready
}

// keepsDiff reports whether a head is a change moved to another base: it adds and removes the very same lines.
func (g *Gate) keepsDiff(ctx context.Context, was client.ChangeRef, base, head string) (bool, error) {
	repo := g.Repo()
	if base == was.Base || repo.Store.Commit(ctx, was.Head) == "" {
		return false, nil
	}
	moved, conflicts, err := repo.Replay(ctx, base, was.Base, was.Head)
	if err != nil || len(conflicts) > 0 {
		return false, err
	}
	if tree, err := repo.Store.Tree(ctx, head); err != nil || tree != moved {
		return false, err
	}
	before, err := diffSum(ctx, repo.Store, was.Base, was.Head)
	if err != nil {
		return false, err
	}
	after, err := diffSum(ctx, repo.Store, base, head)
	return before == after, err
}

// diffSum sums up a diff, less what a move of its base alters: the lines around each edit, their numbers, and the files' ids.
func diffSum(ctx context.Context, store git.Git, from, to string) (string, error) {
	sum := sha256.New()
	err := store.Read(ctx, func(patch io.Reader) error {
		for lines := bufio.NewReader(patch); ; {
			line, err := lines.ReadBytes('\n')
			if !slices.ContainsFunc([]string{"@@ ", "index ", "similarity index "}, func(start string) bool { return bytes.HasPrefix(line, []byte(start)) }) {
				sum.Write(line)
			}
			if errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
		}
	}, slices.Concat(diffCommand, []string{"--patch", "--binary", "--unified=0", from, to})...)
	return string(sum.Sum(nil)), err
}
