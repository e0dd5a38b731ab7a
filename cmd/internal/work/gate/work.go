package gate

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/work/sandbox"
	"agentboard/cmd/internal/work/workspace"
)

// Job is one run of a card in the repo.
type Job struct {
	workspace.Card
	// Claim is the run, and Board speaks for its lane.
	Claim *client.Claim
	Board *client.Client
	// Note tells the operator, and whoever follows the run.
	Note func(format string, args ...any)
	// Finished says that this run's worker has already done its part.
	Finished bool
	// Secrets are the run's own, by name, beside the machine's.
	Secrets map[string]string
}

// Work is a job in its workspace. Close it afterwards.
type Work struct {
	// Finished says that no worker is needed: an earlier one did its part, and only the verdict is missing.
	Finished bool

	gate  *Gate
	job   Job
	space *workspace.Workspace
	// change is the card's as the board had it when the run began, if it had one.
	change client.ChangeRef
	// below are the cards whose changes are in its floor.
	below []string
	// others are the kept changes that the card builds on.
	others []string
	// allowed is the key of the objection that a person has overruled, and landed a commit with which the card has landed already.
	allowed, landed string
}

// Begin readies the workspace. A gated run gets the card's own, and any other a checkout that is thrown away.
func (g *Gate) Begin(ctx context.Context, job Job) (_ *Work, err error) {
	known, err := client.CardChanges(ctx, job.Board, job.ID)
	if err != nil {
		return nil, fmt.Errorf("the card could not be read: %w", err)
	}
	repo := g.Repo()
	base, err := repo.Sync(ctx)
	if err != nil {
		return nil, err
	}
	w := &Work{gate: g, job: job, change: client.Value(known.Card.Change), allowed: client.Value(known.Card.AllowedObjection)}
	for _, dependency := range known.Card.DependsOn.Nodes {
		if err := w.buildOn(ctx, dependency.Change); err != nil {
			return nil, err
		}
	}
	if job.Claim.Run.Gated {
		err = w.enter(ctx, base, *known.Card)
	} else {
		err = w.borrow(ctx, base)
	}
	if err == nil && w.space.SetupFailure != "" {
		err = g.setupFailsOnBase(ctx, base)
	}
	if err != nil {
		w.Close(ctx)
		return nil, err
	}
	return w, nil
}

// buildOn takes the change of a dependency, if it was kept on its branch or is the subject of this review.
func (w *Work) buildOn(ctx context.Context, change *client.ChangeRef) error {
	if change == nil || change.Repo != w.gate.Name || change.State == client.ChangeStateLanded {
		return nil
	}
	if w.job.Claim.Card.Kind == client.CardKindReview {
		w.change = *change
	} else if change.State != client.ChangeStateKept || change.Note != nil {
		return nil
	}
	if w.gate.Repo().Store.Commit(ctx, change.Head) == "" {
		return workspace.WorkError(fmt.Sprintf("The commit %s of %s is not on its branch.", change.Head, change.Card.Id))
	}
	w.others = append(w.others, change.Head)
	return nil
}

func (w *Work) borrow(ctx context.Context, base string) (err error) {
	commit := base
	if len(w.others) > 0 {
		commit = w.others[0]
		base = w.gate.Repo().BaseOf(ctx, w.change.Card.Id, commit, w.change.Base, base)
	}
	w.space, err = w.gate.Repo().Borrow(ctx, w.job.Card, commit, base)
	return err
}

func (w *Work) enter(ctx context.Context, base string, card client.CardInRepo) error {
	floor, err := w.gate.floor(ctx, w.job.Board, card, base)
	if err != nil {
		return err
	}
	w.below, w.others = floor.cards, append(w.others, floor.loose...)
	if w.space, err = w.gate.Repo().Open(ctx, w.job.Card, floor.commit, w.change.Base); err != nil {
		return err
	}
	const clockSkew = 48 * time.Hour
	inItsLife := "--since=" + w.job.Claim.Card.CreatedAt.Add(-clockSkew).Format(time.RFC3339)
	if w.landed, err = w.gate.Landed(ctx, w.job.ID, w.change, base, inItsLife); err != nil {
		return err
	}
	waiting, objection := client.Value(w.space.HandedIn()).Asked, client.Value(card.Objection)
	if w.Finished = w.job.Finished || w.landed != "" || waiting == w.asked(client.Value(w.job.Claim.Run.LastComment)) || objection.Allowed && waiting == objection.Key; w.Finished {
		return nil
	}
	if err := w.space.SetHandedIn(ctx, nil); err != nil {
		return err
	}
	return w.space.Update(ctx, floor.commit, w.others)
}

// asked sums up what the card asks for. Work that was handed in needs its worker again if any of this has changed.
func (w *Work) asked(lastComment string) string {
	card := w.job.Claim.Card
	return sum(fmt.Sprintf("%q %q %s %s", card.Title, client.Value(card.Body), cmp.Or(lastComment, "0"), w.change.Head))
}

// Site is where the worker runs.
func (w *Work) Site() sandbox.Site { return w.space.Site() }

// Brief is what the worker must know of its workspace.
func (w *Work) Brief(ctx context.Context) string {
	g := w.gate
	text := fmt.Sprintf("\n## Your checkout\n\nYou are in a checkout of %s at the commit to be judged, and the branch %s is its base. "+
		"It is thrown away afterwards.\n", g.Name, g.Base)
	if w.job.Claim.Card.Kind == client.CardKindGoal {
		text = fmt.Sprintf("\n## Your checkout\n\nYou are in a checkout of %s, to read and to try things in. It is thrown away afterwards, "+
			"with whatever you write in it. The checks are those that each card of your plan will meet.\n", g.Name)
	} else if w.job.Claim.Run.Gated {
		text = fmt.Sprintf("\n## Your workspace\n\nYou are in this card's own checkout of %s, on its own branch from %s. When you report "+
			"done, what you have left is committed and checked. Do not push, and do not merge into %[2]s. If you commit, the subject of your "+
			"last commit becomes that of the whole change, so write it for the whole. Otherwise the card's title does.\n", g.Name, g.Base)
		if len(w.below) > 0 {
			text += fmt.Sprintf("\nHere, %s also has the work of %s, which has not landed yet. Build on it; it is not part of your change.\n",
				g.Base, strings.Join(w.below, ", "))
		}
		if len(g.Protect) > 0 && len(g.Checks) > 0 {
			text += fmt.Sprintf("\nThe checks also run with these files as %s has them: `%s`. Add tests freely. If your change passes only "+
				"with its own versions of them, a person must review it, so say why in your result.\n", g.Base, strings.Join(g.Protect, " "))
		}
		if paths := w.space.LeftOut(ctx); len(paths) > 0 {
			text += "\nWhat the setup did to these is left out of your change:" + workspace.Listed(paths) + "\n"
		}
	}
	for _, check := range g.Checks {
		text += fmt.Sprintf("\nThis must pass: `%s`\n", check.Command)
	}
	news := w.space.News
	if w.space.SetupFailure != "" {
		news = append(news, fmt.Sprintf("The setup, `%s`, failed here, though it passes on the base. Its output ends:\n%s", g.Setup, w.space.SetupFailure))
	}
	for _, item := range news {
		text += "\n> " + strings.ReplaceAll(item, "\n", "\n> ") + "\n"
	}
	return text
}

// Close leaves a card's own workspace as it is, and throws a borrowed one away.
func (w *Work) Close(ctx context.Context) {
	if w.space == nil {
		return
	}
	_ = w.space.Close() // It was only a handle.
	if w.space.IsBorrowed() {
		_ = w.gate.Repo().Discard(context.WithoutCancel(ctx), w.job.ID) // The card's next run, or the tidying, tries again.
	}
}

func sum(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }
