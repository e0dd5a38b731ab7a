package repo

import (
	"cmp"
	"context"
	_ "embed" // for the workspace's script
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agentboard/cmd/internal/work/git"
)

//go:embed workspace.sh
var workspaceScript string

// Workspace is one card's own checkout. Only the holder of the card's lock may use it.
type Workspace struct {
	repo  *Repo
	shell Shell
	// Title and Agent are for its commits.
	Card, Title, Agent string
	Dir                string
	// Lock stays held for as long as any process that is started here lives.
	Lock *os.File
}

// Workspace names a card's, which need not exist yet.
func (r *Repo) Workspace(sh Shell, card, title, agent string, lock *os.File) *Workspace {
	return &Workspace{r, sh, card, title, agent, filepath.Join(r.dir, "cards", filepath.Base(card)), lock}
}

// Cards lists those that have a workspace.
func (r *Repo) Cards() (cards []string) {
	entries, _ := os.ReadDir(filepath.Join(r.dir, "cards")) // Then there is none.
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), "t_") {
			cards = append(cards, entry.Name())
		}
	}
	return cards
}

func (w *Workspace) run(ctx context.Context, text string, args ...string) (string, bool, error) {
	return w.repo.run(ctx, w.shell, script{dir: w.Dir, text: text, args: args, cache: "work", locks: []*os.File{w.Lock}})
}

func (w *Workspace) do(ctx context.Context, verb string, args ...string) (string, bool, error) {
	return w.run(ctx, workspaceScript, append([]string{verb, w.Card, w.Title, w.Agent, w.repo.Base}, args...)...)
}

// create makes the workspace whole, or not at all.
func (w *Workspace) create(ctx context.Context, commit, base string) error {
	draft := filepath.Join(filepath.Dir(w.Dir), "new-"+filepath.Base(w.Dir))
	if err := w.repo.checkOut(ctx, draft, Branch(w.Card), commit, base); err != nil {
		return err
	}
	return os.Rename(draft, w.Dir)
}

// Enter makes the workspace, or takes up the one that is there. It brings in the card's branch as it was last pushed, some
// other commits, and the base. It returns what the worker must be told.
func (w *Workspace) Enter(ctx context.Context, others []string) (news []string, err error) {
	base, err := w.repo.FetchBase(ctx)
	if err != nil {
		return nil, err
	}
	pushed, err := w.repo.FetchBranch(ctx, w.Card)
	if err != nil {
		return nil, err
	}
	wanted := slices.DeleteFunc(append(append([]string{pushed}, others...), base), func(commit string) bool { return commit == "" })
	if _, err := os.Stat(w.Dir); err != nil {
		if err := w.create(ctx, cmp.Or(pushed, base), base); err != nil {
			return nil, err
		}
		if len(wanted) == 1 {
			_, err := w.repo.gitIn(ctx, w.Dir, "config", git.Mark, w.repo.Name) // No worker has been here yet.
			news, setupErr := w.setUp(ctx)
			return news, errors.Join(err, setupErr)
		}
	}
	printed, clean, err := w.do(ctx, "update", append([]string{w.repo.Name, base}, wanted...)...)
	if err != nil {
		return nil, err
	} else if !clean {
		return []string{printed}, nil
	}
	return w.setUp(ctx)
}

// Borrow makes the workspace afresh at a commit, or with none at the base, for a card that only looks. Discard it afterwards.
func (w *Workspace) Borrow(ctx context.Context, commit string) (news []string, err error) {
	base, err := w.repo.FetchBase(ctx)
	if err == nil {
		err = errors.Join(w.Discard(), w.create(ctx, cmp.Or(commit, base), base))
	}
	if err != nil {
		return nil, err
	}
	return w.setUp(ctx)
}

// setUp runs the setup, unless it has passed here before. A failure stops nothing: the card may be the one to mend it.
func (w *Workspace) setUp(ctx context.Context) (news []string, err error) {
	if _, err := os.Lstat(filepath.Join(w.Dir, ".git", "board-setup")); err == nil || w.repo.Setup == "" {
		return nil, nil
	}
	printed, passed, err := w.run(ctx, w.repo.Setup)
	if err != nil {
		return nil, err
	} else if !passed {
		return []string{fmt.Sprintf("The setup, `%s`, failed here. Its output ends:\n%s", w.repo.Setup, printed)}, nil
	}
	_, _, err = w.do(ctx, "exclude")
	return nil, err
}

// UnsavedError says why what a worker left cannot be committed, in words for the worker.
type UnsavedError string

func (u UnsavedError) Error() string { return string(u) }

// Save commits what the worker left, and returns the commit, which is then in the store.
func (w *Workspace) Save(ctx context.Context) (string, error) { return w.save(ctx, "save") }

func (w *Workspace) save(ctx context.Context, verb string) (string, error) {
	printed, saved, err := w.do(ctx, verb)
	if err != nil {
		return "", err
	} else if !saved {
		return "", UnsavedError(printed)
	}
	head, err := w.repo.fetch(ctx, w.Dir, Branch(w.Card), "refs/board/cards/"+w.Card)
	if head == "" && ctx.Err() == nil {
		return "", UnsavedError(fmt.Sprintf("Its branch cannot be read: %v", err))
	}
	return head, err
}

// Publish saves the workspace and pushes its branch, if it has anything that the base lacks. It drops no commit.
func (w *Workspace) Publish(ctx context.Context) error { return w.publish(ctx, "save") }

func (w *Workspace) publish(ctx context.Context, verb string) error {
	head, err := w.save(ctx, verb)
	if err != nil {
		return err
	}
	base, err := w.repo.FetchBase(ctx)
	if err != nil || w.repo.Contains(ctx, base, head) {
		return err
	}
	if pushed, err := w.repo.FetchBranch(ctx, w.Card); err != nil || pushed != "" && w.repo.Contains(ctx, pushed, head) {
		return err
	}
	return w.repo.Push(ctx, w.Card, head, false)
}

// Retire removes the workspace of a card that is closed, once all its work is in the base or on its pushed branch.
// Work that has landed is not pushed again, even if the host squashed it.
func (w *Workspace) Retire(ctx context.Context, landed string) error {
	head, err := w.save(ctx, "whole")
	if err == nil && (landed == "" || !w.repo.Contains(ctx, landed, head)) {
		err = w.publish(ctx, "whole")
	}
	if err != nil {
		return err
	}
	for _, ref := range []string{"refs/board/cards/", "refs/board/pushed/"} {
		_, _ = w.repo.git(ctx, "update-ref", "-d", ref+w.Card) // One that stays does no harm.
	}
	return w.Discard()
}

// Discard removes the workspace, with whatever it holds. It leaves at once, or not at all.
func (w *Workspace) Discard() error {
	gone := filepath.Join(filepath.Dir(w.Dir), "old-"+filepath.Base(w.Dir))
	if err := removeAll(gone); err != nil {
		return err
	}
	if err := os.Rename(w.Dir, gone); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return removeAll(gone)
}
