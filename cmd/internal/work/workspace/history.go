package workspace

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"agentboard/cmd/internal/work/git"
)

// ReplacesTrailer marks a bridge. A branch that has one holds commits whose work is no longer in its files.
const ReplacesTrailer = "Board-Replaces"

// Bridge returns a commit that has the files of to, and descends from both from and to. Merging it into something
// that has from applies exactly the difference between the two. It is how a history that was rewritten is followed,
// with no commit dropped and none brought back.
func Bridge(ctx context.Context, g git.Git, from, to string) (string, error) {
	if from == "" || g.Contains(ctx, to, from) {
		return to, nil
	}
	return g.NewCommit(ctx, to, fmt.Sprintf("Follow a rewritten history\n\n%s: %s", ReplacesTrailer, from), to, from)
}

// NewBlobs lists the files of every version that is in a commit's history and in that of none of the known commits.
func (r *Repo) NewBlobs(ctx context.Context, commit string, known ...string) (blobs []git.Entry, err error) {
	revisions := []string{commit}
	for _, other := range known {
		if other != "" {
			revisions = append(revisions, "^"+other)
		}
	}
	commits, err := r.Store.Lines("\n", revisions).Run(ctx, "rev-list", "--stdin")
	if err != nil || commits == "" {
		return nil, err
	}
	// A merge lists only what differs from every parent, with a mode and an id for each parent before its own.
	fields, err := r.Store.Input(strings.NewReader(commits+"\n")).List(ctx, "diff-tree", "--stdin", "--root", "--no-commit-id", "-r", "-c", "-z", "--raw", "--no-renames")
	for pair := range slices.Chunk(fields, 2) {
		columns := strings.Fields(pair[0])
		if half := len(columns) / 2; len(pair) == 2 && half >= 2 {
			if blob := (git.Entry{Path: pair[1], Mode: columns[half-1], ID: columns[2*half-1]}); blob.IsFile() || blob.Mode == git.ModeLink {
				blobs = append(blobs, blob)
			}
		}
	}
	return blobs, err
}

// Flatten replaces the commits that have not been pushed by one with the same files. That drops from the
// history whatever was added and taken out again.
func (w *Workspace) Flatten(ctx context.Context, others []string) error {
	wanted := slices.DeleteFunc(slices.Concat([]string{w.record.Pushed, w.record.Base}, others), func(commit string) bool {
		return commit == "" || !w.repo.Store.Contains(ctx, w.record.Head, commit)
	})
	parents, err := w.git.Run(ctx, append([]string{"merge-base", "--independent"}, wanted...)...)
	if err != nil {
		return err
	}
	message := strings.TrimSpace(w.message())
	if subject := w.repo.Subject(ctx, w.record.Base, w.record.Head); subject != "" {
		message = subject
	}
	if w.record.Pushed != "" && w.repo.HasBridge(ctx, w.record.Pushed, w.record.Head) {
		message += fmt.Sprintf("\n\n%s: %s", ReplacesTrailer, w.record.Pushed)
	}
	flat, err := w.git.NewCommit(ctx, w.record.Head, message, strings.Fields(parents)...)
	if err == nil {
		err = w.pointAt(ctx, flat)
	}
	if err != nil {
		return err
	}
	return w.checkpoint(ctx)
}

// Subject is that of the last commit that a worker made itself between two commits, or "" if it made none.
func (r *Repo) Subject(ctx context.Context, base, head string) string {
	commits, _ := r.Store.List(ctx, "log", "-z", "--first-parent", "--no-merges", "--format=%ae%n%s%n%(trailers:key="+CardTrailer+")", base+".."+head) // There is then none.
	for _, commit := range commits {
		if parts := strings.SplitN(commit, "\n", 3); len(parts) == 3 && strings.HasSuffix(parts[0], AgentDomain) && parts[2] == "" {
			return parts[1]
		}
	}
	return ""
}

// HasBridge reports whether the history between two commits has been rewritten. In doubt, it says so.
func (r *Repo) HasBridge(ctx context.Context, base, head string) bool {
	found, err := r.Store.Run(ctx, "rev-list", "--max-count=1", "--grep=^"+ReplacesTrailer+": ", base+".."+head)
	return found != "" || err != nil
}

// Push moves the card's branch at the repo's home to the saved work. It is ErrMoved if someone else has pushed since the last Save.
func (w *Workspace) Push(ctx context.Context) error {
	pushed := w.repo.Pushed(ctx, w.card.ID)
	if pushed != "" && !w.repo.Store.Contains(ctx, w.record.Head, pushed) {
		return ErrMoved
	}
	if err := w.repo.PushBranch(ctx, w.card.ID, pushed, w.record.Head); err != nil {
		return err
	}
	w.record.Pushed = w.record.Head
	return w.remember(ctx)
}
