package lane

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"agentboard/cmd/internal/cli/display"
	"agentboard/cmd/internal/client"
	"agentboard/cmd/internal/work/driver"
	"agentboard/cmd/internal/work/repo"
)

// publishTime bounds the pushing of work that is not finished.
const publishTime = 30 * time.Second

// inItsFolder does a run in the folder that its card calls for.
func (l launch) inItsFolder(ctx context.Context) *verdict {
	onlyLooks := l.won.Card.Kind == client.CardKindReview || l.won.Card.Kind == client.CardKindVerify
	if own := l.repoNamed(l.won.Card.Repo); own != nil && (l.won.Run.Gated || onlyLooks) {
		return l.inRepo(ctx, own)
	}
	return l.doWork(ctx)
}

// inRepo does a run in its card's own checkout. If the run is gated and its worker says done, the checks follow.
func (l launch) inRepo(ctx context.Context, r *repo.Repo) *verdict {
	card, agent := l.won.Card, l.won.Run.Agent.Name
	space := r.Workspace(l.shell(), card.Id, display.Line(card.Title), agent, l.cardLock)
	known, err := client.CardChanges(ctx, l.own, card.Id)
	if err != nil {
		return failure(fmt.Sprintf("The card could not be read: %v", err))
	}
	previous := client.Value(client.Value(known.Card.Change).CheckedHead)
	if l.finished != nil {
		return l.conclude(ctx, r, space, previous)
	}
	var linked []client.ChangeRef
	for _, dependency := range known.Card.DependsOn.Nodes {
		if change := dependency.Change; change != nil && change.Repo == r.Name && change.State != client.ChangeStateLanded {
			linked = append(linked, *change)
		}
	}
	news, err := l.enter(ctx, r, space, linked)
	if err != nil {
		return l.repoTrouble(err)
	}
	if !l.won.Run.Gated {
		defer func() { _ = space.Discard() }() // The card's next run, or the tidying, tries again.
	}
	l.site, l.dir, l.brief = new(r.Site(space.Dir, "work")), space.Dir, l.brief+workspaceBrief(r, l.won.Run.Gated, news)

	v := l.untilHandedIn(ctx)
	if !l.won.Run.Gated || ctx.Err() != nil {
		return v
	}
	l.output.Rest()
	if v.outcome == client.RunOutcomeDone {
		l.finished = v
	}
	l.deliver(ctx)
	now, err := client.RunGet(ctx, l.own.WithToken(l.Token), l.won.Run.Id)
	if err != nil || now.Run.Outcome != nil || !now.Run.HandedIn && v.outcome != client.RunOutcomeDone {
		ctx, cancel := context.WithTimeout(ctx, publishTime)
		defer cancel()
		if err := space.Publish(ctx); err != nil {
			l.say("Its work so far stays on this machine alone: %s", display.Line(err.Error()))
		}
		return v
	}
	return l.conclude(ctx, r, space, previous)
}

func (l launch) conclude(ctx context.Context, r *repo.Repo, space *repo.Workspace, previous string) *verdict {
	result := client.Optional(l.output.secrets.MaskText(client.Value(l.finished).text))
	if err := l.submit(ctx, r, space, previous, result); err != nil {
		return l.repoTrouble(err)
	}
	return nil
}

// enter gives a gated card its own branch, with the kept branches of its dependencies. A review gets its subject's commit.
func (l launch) enter(ctx context.Context, r *repo.Repo, space *repo.Workspace, linked []client.ChangeRef) ([]string, error) {
	var heads []string
	for _, change := range linked {
		if l.won.Card.Kind != client.CardKindReview && (change.State != client.ChangeStateKept || change.Note != nil) {
			continue
		}
		if found, err := r.Obtain(ctx, change.Card.Id, change.Head); err != nil {
			return nil, err
		} else if !found {
			return nil, repo.UnsavedError(fmt.Sprintf("The commit %s of %s is not on its branch.", change.Head, change.Card.Id))
		}
		heads = append(heads, change.Head)
	}
	if l.won.Run.Gated {
		return space.Enter(ctx, heads)
	}
	return space.Borrow(ctx, append(heads, "")[0])
}

func workspaceBrief(r *repo.Repo, gated bool, news []string) string {
	text := fmt.Sprintf("\n## Your checkout\n\nYou are in a checkout of %s at the commit to be judged, and the branch %s is its base. "+
		"It is thrown away afterwards.\n", r.Name, r.Base)
	if gated {
		text = fmt.Sprintf("\n## Your workspace\n\nYou are in this card's own checkout of %s, on its own branch from %s. When you report "+
			"done, what you have left is committed and checked. Do not push, and do not merge into %[2]s.\n", r.Name, r.Base)
	}
	for _, check := range r.Checks {
		text += fmt.Sprintf("\nThis must pass: `%s`\n", check.Command)
	}
	for _, item := range news {
		text += "\n> " + strings.ReplaceAll(item, "\n", "\n> ") + "\n"
	}
	return text
}

// untilHandedIn does the work, and stops a worker that lingers after it has said done.
func (l launch) untilHandedIn(ctx context.Context) *verdict {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		select {
		case <-l.handedIn:
			if client.Sleep(ctx, l.Linger) == nil {
				l.say("Stopping the worker, which reported and did not exit.")
				stop()
			}
		case <-ctx.Done():
		}
	}()
	return l.doWork(ctx)
}

// submit commits what the worker left, checks that commit, and closes the run with it.
func (l launch) submit(ctx context.Context, r *repo.Repo, space *repo.Workspace, previous string, result *string) error {
	head, err := space.Save(ctx)
	if err != nil {
		return err
	}
	base, err := r.FetchBase(ctx)
	if err != nil {
		return err
	}
	change, err := r.Describe(ctx, base, head, previous)
	if err != nil {
		return err
	}
	if *change.FileCount > 0 {
		if err := r.Push(ctx, l.won.Card.Id, head, true); err != nil {
			return err
		}
		l.note("Checking %.12s.", head)
		if change.Checks, err = r.RunChecks(ctx, l.shell(), head); err != nil {
			return err
		}
	}
	for i, check := range change.Checks {
		change.Checks[i].Output = l.output.secrets.MaskText(check.Output)
		l.note("The check %q %s in %.0f s.", check.Name, map[bool]string{true: "passed", false: "failed"}[check.Passed], check.Seconds)
	}
	for _, patch := range []*string{change.Patch, change.RoundPatch} {
		if patch != nil {
			*patch = l.output.secrets.MaskText(*patch)
		}
	}
	change.Card, change.Run, change.Result = l.won.Card.Id, l.won.Run.Id, result
	change.Tokens, change.Turns, change.CostUsd = l.output.totals().Fields()
	_, err = client.ChangeSubmit(ctx, l.own.WithToken(l.Token), change)
	return err
}

// note tells the operator, and whoever follows the run.
func (l launch) note(format string, args ...any) {
	l.say(format, args...)
	if text := fmt.Sprintf(format, args...); l.driver != nil {
		l.output.Step(driver.Step{Kind: driver.Note, Text: text})
	} else {
		l.output.read(strings.NewReader("["+text+"]\n"), false)
	}
	l.output.Rest()
}

// repoTrouble tells what the worker must mend from what would meet every card of the repo.
func (r *run) repoTrouble(err error) *verdict {
	where := fmt.Sprintf("In the repo %s on %s", client.Value(r.won.Card.Repo), client.Value(r.Claim.Host))
	if unsaved, ok := errors.AsType[repo.UnsavedError](err); ok {
		return failure("The work could not be taken up.", string(unsaved))
	} else if errors.Is(err, repo.ErrUnreachable) {
		return troubled(client.TroubleOutage, fmt.Sprintf("%s, %v", where, err))
	}
	return troubled(client.TroubleProgram, fmt.Sprintf("%s: %v", where, err))
}
