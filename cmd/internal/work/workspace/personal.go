package workspace

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agentboard/cmd/internal/work/sandbox"
)

const (
	// personalRecord is where a person's checkout keeps its record. No worker is ever in one.
	personalRecord = ".git/board.json"
	// identitySettings say who the person commits as, and how they sign.
	identitySettings = `^(user|author|committer|gpg)\.|^commit\.gpgsign$`
)

// Personal is the checkout in which a person works on a card that they have taken over. Close it afterwards.
//
// It is a new clone, so it has nothing of the worker's but the files of the branch. The person's own settings could
// name one of those as a program, so the checkout's settings turn off every hook, filter and driver.
type Personal struct {
	// w lends its searches for stray work. In its record, Pushed is the commit of the card's branch that the checkout
	// was last in step with, and Head is the one that the person began from.
	w Workspace
}

// PersonalDir is where a person's checkout of a card is, or would be.
func (r *Repo) PersonalDir(card string) string {
	return Ordinary(filepath.Join(r.Dir, "checkouts", filepath.Base(card)), r.variable("HOME"))
}

// IsPersonal reports whether a folder is the top of such a checkout.
func IsPersonal(dir string) bool { return exists(filepath.Join(dir, personalRecord)) }

// PersonalCards lists those that have such a checkout.
func (r *Repo) PersonalCards() []string {
	return cardsIn(filepath.Dir(r.PersonalDir("card")))
}

// Personal opens a card's checkout. The error is fs.ErrNotExist if it has none.
func (r *Repo) Personal(ctx context.Context, card string) (*Personal, error) {
	dir := r.PersonalDir(card)
	text, err := os.ReadFile(filepath.Join(dir, personalRecord))
	if err != nil {
		return nil, err
	}
	p := &Personal{Workspace{card: Card{ID: card}, isPersonal: true}}
	if err := json.Unmarshal(text, &p.w.record); err != nil {
		return nil, fmt.Errorf("%s: %w", filepath.Join(dir, personalRecord), err)
	}
	p.w.clone, err = r.openPersonal(ctx, dir)
	return p, err
}

func (r *Repo) openPersonal(ctx context.Context, dir string) (*clone, error) {
	c, err := r.openClone(ctx, sandbox.Site{Dir: dir, Home: r.Dir, Off: true}, nil)
	if err != nil {
		return nil, err
	}
	s := &c.settings
	s.config = slices.Concat(s.config, r.Person.Config(ctx, identitySettings), [][2]string{{"core.hooksPath", os.DevNull}, {"core.fsmonitor", "false"}})
	for _, setting := range r.Person.Config(ctx, `^filter\.`) {
		if !strings.HasPrefix(setting[0], "filter."+LFS+".") {
			s.config = append(s.config, [2]string{setting[0], ""})
		}
	}
	if len(r.Person.Config(ctx, `^(diff|merge)\..+\.(command|textconv|driver)$`)) > 0 {
		s.attributes += "\n* !diff !merge\n"
	}
	return c, nil
}

// MakePersonal makes a card's checkout at a commit, whole or not at all. What the card's workspace has saved and could not
// push is there as edits, so that the person chooses what of it to commit.
func (r *Repo) MakePersonal(ctx context.Context, card, commit, base string) error {
	dir := r.PersonalDir(card)
	draft := filepath.Join(filepath.Dir(dir), "new-"+card)
	if err := errors.Join(removeAll(draft), r.fill(ctx, base)); err != nil {
		return err
	}
	c, err := r.openPersonal(ctx, draft)
	if err != nil {
		return err
	}
	p := Personal{Workspace{clone: c, record: record{Base: base, Head: commit, Pushed: commit, Modules: map[string]module{}, Included: map[string]string{}}}}
	defer p.Close()
	if err := c.start(ctx, Branch(card), commit, base); err != nil {
		return err
	}
	if err := c.checkOut(ctx, commit); err != nil {
		return err
	}
	if err := p.addUnpushed(ctx, r.Store.Commit(ctx, savedRefs+card), commit); err != nil {
		return err
	}
	if err := c.fillSubmodules(ctx, base, p.w.record.Modules); err != nil {
		return err
	}
	included, err := c.copyIncluded(ctx)
	for _, path := range included {
		p.w.record.Included[path] = sumOf(c.root, path)
	}
	if err := errors.Join(err, c.configure(included, moduleSettings(p.w.record.Modules)...), p.remember()); err != nil {
		return err
	}
	return os.Rename(draft, dir)
}

func (p *Personal) addUnpushed(ctx context.Context, saved, commit string) error {
	repo := p.w.repo
	shared := repo.Store.MergeBase(ctx, saved, commit)
	if shared == saved || shared == "" {
		return nil
	}
	tree, _, err := repo.Replay(ctx, commit, shared, saved) // A conflict is left marked in its file.
	if err != nil {
		return err
	}
	edited, err := repo.Store.NewCommit(ctx, tree, "Edited", commit)
	if err != nil {
		return err
	}
	return errors.Join(p.w.checkOut(ctx, edited), p.w.git.Do(ctx, "reset", "--quiet"))
}

func (p *Personal) remember() error {
	text, err := json.Marshal(p.w.record)
	if err != nil {
		return err
	}
	return WriteFile(filepath.Join(p.w.site.Dir, personalRecord), text)
}

// Close leaves the checkout as it is.
func (p *Personal) Close() { _ = p.w.Close() } // It was only a handle.

// Update moves the checkout to a commit of the card's branch. If the person has work in the way, it says how to merge.
func (p *Personal) Update(ctx context.Context, commit, base string) error {
	w := &p.w
	head := w.git.Commit(ctx, "HEAD")
	if commit == w.record.Pushed || head != w.record.Pushed && w.git.Contains(ctx, head, commit) {
		return nil
	}
	branch := "origin/" + Branch(w.card.ID)
	err := errors.Join(w.repo.provide(ctx, commit), w.git.Do(ctx, "update-ref", "refs/remotes/"+branch, commit))
	if err != nil {
		return err
	}
	if head != w.record.Pushed || !p.isOnBranch(ctx) || w.git.Do(ctx, "reset", "--quiet", "--keep", commit) != nil {
		return WorkError(fmt.Sprintf("The card's branch has commits that %s lacks. Commit your work there, and run: git merge %s", w.site.Dir, branch))
	}
	if w.git.Do(ctx, "update-ref", "refs/heads/"+w.repo.Base, base, w.record.Base) == nil { // Otherwise the person has moved it.
		w.record.Base = base
	}
	w.record.Head, w.record.Pushed = commit, commit
	return errors.Join(w.git.Do(ctx, "update-ref", "refs/remotes/origin/"+w.repo.Base, base), w.fillSubmodules(ctx, base, w.record.Modules), p.remember())
}

func (p *Personal) isOnBranch(ctx context.Context) bool {
	ref, _ := p.w.git.Run(ctx, "symbolic-ref", "--quiet", "HEAD") // A detached HEAD has none.
	return ref == p.w.branchRef()
}

// Head copies the commit that the checkout is at into the store, and returns it.
func (p *Personal) Head(ctx context.Context) (string, error) {
	head, err := p.w.git.Run(ctx, "rev-parse", "--verify", "HEAD^{commit}")
	if err != nil {
		return "", err
	}
	return head, p.w.keep(ctx, head)
}

// CheckWhole returns a WorkError that names the work in the checkout which its commit of the card's branch lacks.
func (p *Personal) CheckWhole(ctx context.Context) error {
	w := p.w
	if !p.isOnBranch(ctx) {
		return WorkError(fmt.Sprintf("%s is not on the branch %s. Bring your work to that branch.", w.site.Dir, Branch(w.card.ID)))
	}
	w.record.Head = w.git.Commit(ctx, "HEAD")
	if err := w.revealEdits(ctx); err != nil {
		return err
	}
	found, err := w.git.List(ctx, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal", "--ignore-submodules=none")
	for i, line := range found {
		found[i] = line[len("XY "):]
	}
	strays, strayErr := w.strayCommits(ctx)
	modules, moduleErr := w.editedSubmodules(ctx)
	if found = slices.Compact(slices.Concat(found, modules, strays)); existsIn(w.root, ".git/worktrees") {
		found = append(found, "its other worktrees")
	}
	if err := errors.Join(err, strayErr, moduleErr); err != nil || len(found) == 0 {
		return err
	}
	return WorkError(fmt.Sprintf("%s has work that is not committed to %s. Commit it there, or remove it:%s", w.site.Dir, Branch(w.card.ID), Listed(found)))
}

// CheckPushed returns a WorkError that names the work in the checkout which the card's branch was never given. The person
// may have pulled later commits, up to those that are known.
func (p *Personal) CheckPushed(ctx context.Context, known ...string) error {
	if err := p.CheckWhole(ctx); err != nil {
		return err
	}
	head := p.w.git.Commit(ctx, "HEAD")
	if head != p.w.record.Pushed && !slices.ContainsFunc(known, func(commit string) bool { return p.w.repo.Store.Contains(ctx, commit, head) }) {
		return WorkError(fmt.Sprintf("%s has the commit %.12s, which is nowhere else.", p.w.site.Dir, head))
	}
	return nil
}

// Push moves the card's branch to the person's head, and returns where the branch then is. If they have rewritten
// commits of the branch, that is a bridge, which has their files.
func (p *Personal) Push(ctx context.Context, head string) (string, error) {
	w := &p.w
	pushed := w.repo.Pushed(ctx, w.card.ID)
	tip, err := Bridge(ctx, w.repo.Store, cmp.Or(pushed, w.record.Pushed), head) // A landing deletes the branch.
	if err != nil || pushed == "" && w.repo.Store.Contains(ctx, baseRef, head) {
		return tip, err
	}
	if tip, err = p.raiseFloor(ctx, tip); err != nil {
		return "", err
	}
	if err := w.repo.PushBranch(ctx, w.card.ID, pushed, tip); err != nil {
		return "", err
	}
	w.record.Pushed = tip
	return tip, errors.Join(w.git.Do(ctx, "update-ref", w.branchRef(), tip, head), p.remember())
}

// raiseFloor returns a commit with the files of head, whose floor has all that the person has merged of the base. That
// is not the card's work, and a conflict with it that they have resolved must not come up again.
func (p *Personal) raiseFloor(ctx context.Context, head string) (string, error) {
	repo, card := p.w.repo, p.w.card.ID
	floor, merged := repo.latestFloor(ctx, card, head, baseRef), repo.Store.MergeBase(ctx, head, baseRef)
	if floor == "" || merged == "" || repo.Store.Contains(ctx, floor, merged) {
		return head, nil
	}
	below, err := repo.StandsOn(ctx, card, floor)
	if err != nil {
		return "", err
	}
	tree, conflicts, err := repo.Replay(ctx, merged, repo.Store.MergeBase(ctx, floor, merged), floor)
	if err != nil || len(conflicts) > 0 { // The changes below do not fit the base, which landing finds out too.
		return head, err
	}
	if floor, err = repo.NewFloor(ctx, card, tree, below, floor, merged); err != nil {
		return "", err
	}
	return repo.Store.NewCommit(ctx, head, "Bring "+card+" up to date", head, floor)
}

// Began is the commit that the person's work started from.
func (p *Personal) Began() string { return p.w.record.Head }

// Remove deletes the checkout. If it holds anything that is nowhere else, it stays, and a WorkError says what.
func (p *Personal) Remove(ctx context.Context, known ...string) error {
	w := &p.w
	if err := p.CheckPushed(ctx, known...); err != nil {
		return err
	}
	kept, err := w.git.List(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard")
	if err != nil {
		return err
	}
	kept = slices.DeleteFunc(kept, func(path string) bool {
		sum, included := w.record.Included[path]
		return included && sum == sumOf(w.root, path)
	})
	for path := range w.record.Modules {
		if ignored, _ := at(w.git, filepath.Join(w.git.Dir, path)).Run(ctx, "status", "--porcelain", "--ignored"); ignored != "" { // It may be gone.
			kept = append(kept, path)
		}
	}
	if len(kept) > 0 {
		return WorkError(fmt.Sprintf("%s has what is nowhere else:%s", w.site.Dir, Listed(kept)))
	}
	return removeAll(w.site.Dir)
}

// Site is where the checkout's scripts run.
func (c *Checkout) Site() sandbox.Site { return c.site }

// Serve runs a script in the checkout with no time limit.
func (c *Checkout) Serve(ctx context.Context, script sandbox.Script) (sandbox.Result, error) {
	script.Locks = c.git.Locks
	return c.repo.shell.Run(ctx, c.site, script)
}
