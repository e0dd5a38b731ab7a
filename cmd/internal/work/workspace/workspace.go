package workspace

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agentboard/cmd/internal/work/sandbox"
)

// Card is whose workspace it is.
type Card struct {
	// Title and Agent are for the commits that Board makes there.
	ID, Title, Agent string
	// Lock is the card's, which the caller must hold. It stays held for as long as any process that is started here lives.
	Lock *os.File
	// Unconfined says that the card's worker has no sandbox, and so sees the folder where it really is.
	Unconfined bool
	// Live, if it is set, gets the output of the setup and the hooks as it comes.
	Live func(text []byte)
}

// Workspace is one card's own clone, which lasts through its runs. Close it afterwards.
type Workspace struct {
	*clone
	card   Card
	record record
	// isNew says that it has just been made, and that no worker has been in it.
	isNew bool
	// isPersonal says that it stands for a person's checkout.
	isPersonal bool
	// News is what the worker must be told before it starts.
	News []string
	// SetupFailure is the end of the setup's output, if it has just failed. The card may be the one to mend it.
	SetupFailure string
}

// record is what Board knows of a workspace. It is kept where the worker cannot reach it, and its commits are in the store.
type record struct {
	// Base is the commit that the card's change is measured from, and Head is the work as it was last saved.
	Base, Head string
	// Pushed is the card's branch at the repo's home, as the workspace last took it in or pushed it.
	Pushed string
	// Wanted are the commits that are still to be merged in.
	Wanted []string
	// Conflicts are the paths that merging the commit Conflicting left for the worker.
	Conflicts   []string
	Conflicting string
	// Busy says that Board itself is changing the files, and that all the work is in Head. After a crash, they are put back.
	Busy bool
	// Borrowed says that nothing in it is work.
	Borrowed bool

	// Warnings are what the worker must be told before its work is taken. Told names those that it need not hear twice.
	Warnings []string
	Told     map[string]bool

	// Included has a sum of each file that was copied from the person's checkout.
	Included map[string]string
	Modules  map[string]module
	Setup    setupRecord
	// HandedIn is set from when the worker says done until the board has heard the verdict.
	HandedIn *HandedIn
}

// HandedIn is work that needs no further run of its worker.
type HandedIn struct {
	// Asked sums up what the card asked for at the time.
	Asked, Result string
}

// Cards lists those that have a workspace.
func (r *Repo) Cards() []string { return cardsIn(filepath.Join(r.Dir, "cards")) }

func cardsIn(dir string) (cards []string) {
	entries, _ := os.ReadDir(dir) // Then there is none.
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), "t_") {
			cards = append(cards, entry.Name())
		}
	}
	return cards
}

func (r *Repo) recordFile(card string) string {
	return filepath.Join(r.Dir, "records", filepath.Base(card)+".json")
}

func (r *Repo) readRecord(card string) (known record, found bool) {
	err := json.Unmarshal([]byte(readText(r.recordFile(card))), &known)
	return known, err == nil
}

// folder is where a card's workspace really is. One that must have an ordinary path is moved to one, and leaves a link.
func (r *Repo) folder(card string, ordinary bool) (string, error) {
	dir := filepath.Join(r.Dir, "cards", filepath.Base(card))
	if target, err := os.Readlink(dir); err == nil {
		return target, nil
	}
	target := Ordinary(dir, r.variable("HOME"))
	if !ordinary && (exists(dir) || !exists(target)) || target == dir {
		return dir, nil
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
		return "", err
	}
	if err := os.Rename(dir, target); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return dir, nil // It is on another disk, and is of more use where it is than not at all.
	}
	return target, os.Symlink(target, dir)
}

// Open takes up a card's workspace, or makes it. A new one starts from the card's pushed branch, or else from base.
// earlier is the base that the board last heard of for the card's change, if any.
func (r *Repo) Open(ctx context.Context, card Card, base, earlier string) (*Workspace, error) {
	pushed := r.Pushed(ctx, card.ID)
	fresh := record{Base: base, Head: base}
	if pushed != "" {
		fresh = record{Base: r.BaseOf(ctx, card.ID, pushed, earlier, base), Head: pushed, Pushed: pushed}
	}
	return r.open(ctx, card, fresh)
}

// Borrow makes a workspace afresh at a commit, for a card that only looks. Discard it afterwards.
func (r *Repo) Borrow(ctx context.Context, card Card, commit, base string) (*Workspace, error) {
	if own, recorded := r.readRecord(card.ID); recorded && !own.Borrowed { // The card was once of another kind, and this is its work.
		return r.open(ctx, card, own)
	}
	if err := r.Discard(ctx, card.ID); err != nil {
		return nil, err
	}
	w, err := r.open(ctx, card, record{Base: base, Head: commit, Borrowed: true})
	if err != nil {
		return nil, err
	}
	if err := w.furnish(ctx); err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}

func (r *Repo) open(ctx context.Context, card Card, fresh record) (*Workspace, error) {
	mounted := !card.Unconfined && r.site(r.Dir, workHome).Mounts()
	dir, err := r.folder(card.ID, !mounted)
	if err != nil {
		return nil, RepoError{err}
	}
	site := r.site(dir, workHome)
	if !mounted {
		site.Checkout = dir // The setup must see the path that the worker does.
	}
	w := &Workspace{card: card}
	if w.clone, err = r.openClone(ctx, site, card.Lock); err != nil {
		return nil, err
	}
	w.git = w.git.As(card.Agent, card.Agent+AgentDomain)
	if err := w.load(ctx, fresh); err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}

// load reads the record, and leaves the workspace's git fit for use.
func (w *Workspace) load(ctx context.Context, fresh record) error {
	known, recorded := w.repo.readRecord(w.card.ID)
	recorded = recorded && w.repo.Store.Commit(ctx, known.Head) != ""
	if w.record = fresh; recorded {
		w.record = known
	}
	if w.record.Modules == nil {
		w.record.Modules, w.record.Included, w.record.Told = map[string]module{}, map[string]string{}, map[string]bool{}
	}
	if entries, _ := readDir(w.root, "."); len(entries) == 0 { // One that cannot be read fails below.
		return w.create(ctx)
	} else if !recorded {
		return w.adopt(ctx)
	}
	return w.tidyGit(ctx)
}

func (w *Workspace) create(ctx context.Context) error {
	w.isNew, w.record.Setup, w.record.Conflicts = true, setupRecord{}, nil
	return w.busy(ctx, func() error {
		if err := w.startGit(ctx); err != nil {
			return err
		}
		return w.checkOut(ctx, w.record.Head)
	})
}

// adopt writes the record of a workspace that has none, such as one of version 2, from what its git says.
func (w *Workspace) adopt(ctx context.Context) error {
	w.record.Setup.Made = madeByVersion2(w.root)
	if saved := w.repo.Store.Commit(ctx, savedRefs+w.card.ID); saved != "" {
		w.record.Head = saved
	}
	if err := w.tidyGit(ctx); err != nil {
		return err
	}
	head := w.git.Commit(ctx, "HEAD")
	if own := w.git.Commit(ctx, "refs/heads/"+w.repo.Base); w.repo.Store.Commit(ctx, own) != "" {
		w.record.Base = own
	}
	if !w.git.Contains(ctx, head, w.record.Pushed) {
		w.record.Pushed = "" // It is then merged in.
	}
	if merging := w.git.Commit(ctx, "MERGE_HEAD"); merging != "" {
		conflicts, err := w.unmerged(ctx)
		if err != nil {
			return err
		}
		w.record.Conflicting, w.record.Conflicts = merging, conflicts
	}
	return w.remember(ctx)
}

// BaseOf is the commit that a card's pushed head is measured from. If the card has ever been stacked, that is its floor.
func (r *Repo) BaseOf(ctx context.Context, card, head, known, present string) string {
	if floor := r.latestFloor(ctx, card, head, present); floor != "" {
		return floor
	}
	return r.plainBaseOf(ctx, head, known, present)
}

// plainBaseOf is the base that is known, unless the head has lost that, or has taken in a later part of the present base.
func (r *Repo) plainBaseOf(ctx context.Context, head, known, present string) string {
	shared := r.Store.MergeBase(ctx, head, present)
	switch {
	case known != "" && r.Store.Contains(ctx, head, known) && (shared == "" || r.Store.Contains(ctx, known, shared)):
		return known
	case shared != "":
		return shared
	}
	return present
}

// remember writes the record. Once ctx has ended it does not, since git then answers no to every question.
func (w *Workspace) remember(ctx context.Context) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	text, err := json.Marshal(w.record)
	if err == nil {
		err = WriteFile(w.repo.recordFile(w.card.ID), text)
	}
	if err != nil {
		return RepoError{err}
	}
	return nil
}

// busy does something to the files while all the work is saved. If it fails, the next use puts them back.
func (w *Workspace) busy(ctx context.Context, change func() error) error {
	w.record.Busy = true
	if err := w.remember(ctx); err != nil {
		return err
	}
	if err := change(); err != nil {
		return err
	}
	w.record.Busy = false
	return w.remember(ctx)
}

// Site is where the worker runs.
func (w *Workspace) Site() sandbox.Site { return w.site }

// Base is the commit that the work starts from.
func (w *Workspace) Base() string { return w.record.Base }

// Head is the work as it was last saved. It is in the store.
func (w *Workspace) Head() string { return w.record.Head }

// IsBorrowed reports whether it was made for a card that only looks.
func (w *Workspace) IsBorrowed() bool { return w.record.Borrowed }

// HandedIn returns what SetHandedIn was last given.
func (w *Workspace) HandedIn() *HandedIn { return w.record.HandedIn }

// SetHandedIn notes that the worker has done its part, or with nil that the board has heard what came of it.
func (w *Workspace) SetHandedIn(ctx context.Context, h *HandedIn) error {
	w.record.HandedIn = h
	return w.remember(ctx)
}

// Close leaves the workspace as it is.
func (w *Workspace) Close() error { return w.root.Close() }

// Discard removes a card's workspace, with whatever it holds. It leaves at once, or not at all.
func (r *Repo) Discard(ctx context.Context, card string) error {
	link := filepath.Join(r.Dir, "cards", filepath.Base(card))
	dir, err := r.folder(card, false)
	if err != nil {
		return err
	}
	gone := filepath.Join(filepath.Dir(dir), "old-"+filepath.Base(dir))
	if err := removeAll(gone); err != nil {
		return err
	}
	if err := os.Rename(dir, gone); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return errors.Join(os.RemoveAll(r.recordFile(card)), os.RemoveAll(link), removeAll(gone),
		r.writeStore(ctx, r.Store, "update-ref", "-d", savedRefs+card))
}

// Tidy removes what a lane that was killed has left behind, and the caches that version 2 kept. It packs the store.
func (r *Repo) Tidy(ctx context.Context) {
	r.Pack(ctx)
	cards, checks := filepath.Join(r.Dir, "cards"), filepath.Join(r.Dir, "checks")
	for _, dir := range slices.Compact([]string{cards, filepath.Dir(Ordinary(filepath.Join(cards, "card"), r.variable("HOME")))}) {
		entries, _ := os.ReadDir(dir) // Then there is nothing to tidy.
		for _, entry := range entries {
			if strings.HasPrefix(entry.Name(), "old-") || strings.HasPrefix(entry.Name(), "new-") {
				_ = removeAll(filepath.Join(dir, entry.Name())) // The next start tries again, here and below.
			}
		}
	}
	for slot := 0; exists(filepath.Join(checks, fmt.Sprint(slot, ".lock"))); slot++ {
		dir := filepath.Join(checks, fmt.Sprint(slot))
		if lock, err := TryLock(dir + ".lock"); err == nil {
			_ = errors.Join(removeAll(dir), removeAll(Ordinary(dir, r.variable("HOME"))), lock.Close())
		}
	}
	_ = removeAll(filepath.Join(r.Dir, "cache"))
}
