package workspace

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// FloorTrailer marks a floor: the commit that a stacked card's change is measured from. It has the files of the base
// with the changes below the card, which its message names, and it descends from the card's earlier floors. So the
// card's branch alone tells what is its own work, on any machine and after any crash.
const FloorTrailer = "Board-Stack"

const belowTrailer = "Board-On"

// Below is a change that is in a floor.
type Below struct{ Card, Head string }

// floor is a commit that a card may be built on. If it is not marked, it is a plain commit of the base.
type floor struct {
	commit, tree string
	marked       bool
	// parents are what a later floor must descend from, to stand for this one.
	parents []string
	below   []Below
}

var floorMessage = regexp.MustCompile(`\A.*\n\n` + FloorTrailer + `: (\S+)((?:\n` + belowTrailer + `: \S+ [0-9a-f]+)*)\n\z`)

// readFloors reads the commits that git log lists, as floors of a card.
func (r *Repo) readFloors(ctx context.Context, card string, revisions ...string) (floors []floor, err error) {
	commits, err := r.Store.List(ctx, slices.Concat([]string{"log", "-z", "--format=%H%n%T%n%P%n%B"}, revisions, []string{"--"})...)
	for _, commit := range commits {
		lines := strings.SplitN(commit, "\n", 4)
		if len(lines) < 4 {
			continue
		}
		f := floor{commit: lines[0], tree: lines[1], parents: []string{lines[0]}}
		if match := floorMessage.FindStringSubmatch(lines[3]); match != nil && match[1] == card {
			f.marked, f.parents = true, strings.Fields(lines[2])
			for words := range slices.Chunk(strings.Fields(match[2]), 3) {
				f.below = append(f.below, Below{words[1], words[2]})
			}
		}
		floors = append(floors, f)
	}
	return floors, err
}

func (r *Repo) floorAt(ctx context.Context, card, commit string) (floor, error) {
	floors, err := r.readFloors(ctx, card, "--max-count=1", commit)
	return append(floors, floor{})[0], err
}

// latestFloor is a card's floor in a head's history and not in the base's, or "" if there is none.
func (r *Repo) latestFloor(ctx context.Context, card, head, base string) string {
	floors, _ := r.readFloors(ctx, card, "--date-order", "--fixed-strings", "--grep="+FloorTrailer+": "+card, head, "^"+base) // There is then none.
	if at := slices.IndexFunc(floors, func(f floor) bool { return f.marked }); at >= 0 {
		return floors[at].commit
	}
	return ""
}

// StandsOn lists the changes that are in the base of a card's change, the lowest first.
func (r *Repo) StandsOn(ctx context.Context, card, base string) ([]Below, error) {
	f, err := r.floorAt(ctx, card, base)
	return f.below, err
}

// SyncedBase is the commit of the base branch as of the last Sync.
func (r *Repo) SyncedBase(ctx context.Context) string { return r.Store.Commit(ctx, baseRef) }

// EverBelow lists the cards of all the floors that are in a commit's history, and not in the base branch's.
func (r *Repo) EverBelow(ctx context.Context, commit string) (cards []string, err error) {
	lines, err := r.Store.Run(ctx, "log", "--format=%(trailers:valueonly,key="+belowTrailer+")", baseRef+".."+commit, "--")
	for line := range strings.Lines(lines) {
		if card, _, found := strings.Cut(line, " "); found && !slices.Contains(cards, card) {
			cards = append(cards, card)
		}
	}
	return cards, err
}

// NewFloor makes a card's floor with the files of a commit, which are those of the base and the changes below it.
func (r *Repo) NewFloor(ctx context.Context, card, files string, below []Below, ancestors ...string) (string, error) {
	parents, err := r.Store.Run(ctx, append([]string{"merge-base", "--independent"}, ancestors...)...)
	if err != nil {
		return "", err
	}
	on, trailers := r.Base, ""
	for _, change := range below {
		on, trailers = change.Card, fmt.Sprintf("%s\n%s: %s %s", trailers, belowTrailer, change.Card, change.Head)
	}
	return r.Store.NewCommit(ctx, files, fmt.Sprintf("Build %s on %s\n\n%s: %[1]s%[4]s", card, on, FloorTrailer, trailers), strings.Fields(parents)...)
}

// MoveBase returns the base that a card's change has once it has moved from one commit to another, either of which may
// be a floor. Merging the bridge into its head makes that move.
func (r *Repo) MoveBase(ctx context.Context, card, from, to string) (base, bridge string, err error) {
	if from == to {
		return to, to, nil
	}
	was, err := r.floorAt(ctx, card, from)
	if err != nil {
		return "", "", err
	}
	now, err := r.floorAt(ctx, card, to)
	switch {
	case err != nil:
		return "", "", err
	case !was.marked && !now.marked:
		bridge, err = Bridge(ctx, r.Store, from, to)
		return to, bridge, err
	case was.tree == now.tree && slices.Equal(was.below, now.below):
		return from, from, nil
	}
	base, err = r.NewFloor(ctx, card, now.tree, now.below, append(now.parents, from)...)
	return base, base, err
}

// BringsBack reports whether merging a change with this base would bring commits that onto lacks, other than floors.
// In doubt, it says so.
func (r *Repo) BringsBack(ctx context.Context, onto, base string) bool {
	found, err := r.Store.Run(ctx, "rev-list", "--max-count=1", "--invert-grep", "--grep=^"+FloorTrailer+": ", onto+".."+base)
	return found != "" || err != nil
}

// followFloor takes the pushed branch's floor, if that is later than the workspace's base. A worker's own commits are
// never searched for one. If the two have parted, it keeps the workspace's files in a floor that descends from both, so
// that what only the other holds does not pass for the card's own work.
func (w *Workspace) followFloor(ctx context.Context, pushed string) error {
	theirs := w.repo.latestFloor(ctx, w.card.ID, pushed, w.record.Base)
	if theirs == "" {
		return nil
	} else if w.repo.Store.Contains(ctx, theirs, w.record.Base) {
		w.record.Base = theirs
		return nil
	}
	ours, err := w.repo.floorAt(ctx, w.card.ID, w.record.Base)
	if err != nil {
		return err
	}
	joined, err := w.repo.NewFloor(ctx, w.card.ID, ours.tree, ours.below, ours.commit, theirs)
	if err == nil {
		w.record.Base, w.record.Wanted = joined, append(w.record.Wanted, joined)
	}
	return err
}
